package discover

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Geometry holds the views' directions and the tomogram's box. The files give a first one, and alignment and positioning
// each return a better one. Its slices are shared between copies, and are never changed in place.
type Geometry struct {
	Angles     []float64 // degrees, with the tilt offset
	TiltOffset float64   // degrees
	Excluded   []int     // views that no job uses, counted from 0

	Thickness int     // voxels; 0 if unknown
	ZShift    float64 // voxels from the tilt axis up to the volume's centre
	XAxisTilt float64 // degrees
}

// ListedAngles returns the angles without the tilt offset. They are rounded so as to be the same at any offset.
// An offset that was found therefore makes the same tomogram when it is given as an option.
func (g Geometry) ListedAngles() []float64 {
	angles := slices.Clone(g.Angles)
	for view, angle := range angles {
		angles[view] = math.Round(1e6*(angle-g.TiltOffset)) / 1e6
	}
	return angles
}

// WithTiltOffset returns the geometry with another tilt offset.
func (g Geometry) WithTiltOffset(degrees float64) Geometry {
	g.Angles = g.ListedAngles()
	g.TiltOffset = degrees
	floats.AddConst(degrees, g.Angles)
	return g
}

// Without returns the geometry with more views excluded.
func (g Geometry) Without(views []int) Geometry {
	g.Excluded = slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.Excluded, views))))
	return g
}

// NotExcluded returns those of the given views that are in use.
func (g Geometry) NotExcluded(views []int) []int {
	return slices.DeleteFunc(slices.Clone(views), func(view int) bool { return slices.Contains(g.Excluded, view) })
}

// IsThicknessFromAreTomo reports whether an .aln gives the specimen's thickness, and no tilt.com overrules it.
func (m *Metadata) IsThicknessFromAreTomo() bool {
	return m.AreTomo != nil && m.AreTomo.Thickness > 0 && (m.TiltCom == nil || m.TiltCom.Thickness == 0)
}

// IsPositionedByTiltCom reports whether tilt.com gives a thickness that somebody chose. Slopes and shifts that it lacks are then 0.
// The thickness of eTomo's template, with no slope and no shift, shows that the series was never positioned.
func (m *Metadata) IsPositionedByTiltCom() bool {
	const templateThickness = 100
	com := m.TiltCom
	return com != nil && com.Thickness > 0 &&
		(com.Thickness != templateThickness || com.XAxisTilt != 0 || com.Offset != 0 || com.ZShift != 0)
}

// chooseBox returns the series' geometry with the thickness, z shift and X-axis tilt of the options or the files.
func chooseBox(s *Series, report *Report) (Geometry, error) {
	// AreTomo adds 300 raw pixels to the specimen's thickness, which is too much for a thin one.
	const areTomoMargin = 300
	g := s.Geometry
	if aln := s.AreTomo; s.IsThicknessFromAreTomo() {
		voxels := (aln.Thickness + min(areTomoMargin, aln.Thickness/2)) / s.binnedFrom(aln.RawSize) / float64(s.Bin)
		if voxels > tomo.MaxSide {
			return g, fmt.Errorf("%s: its Thickness is past %d voxels; correct it", s.Files.AreTomo, tomo.MaxSide)
		}
		g.Thickness = max(1, int(math.Round(voxels)))
		report.Took(s.Files.AreTomo, "a thickness of %d voxels, with a margin", g.Thickness)
	}
	if s.Options.ZShift != nil {
		g.ZShift = *s.Options.ZShift
	}
	if s.Options.XAxisTilt != nil {
		g.XAxisTilt = *s.Options.XAxisTilt
	}
	com := s.TiltCom
	path := s.Files.TiltCom
	if com == nil && s.UsesProjectAlignment() {
		return projectBox(s, g, report)
	}
	if com == nil {
		return g, nil
	}
	frame, err := newIMODFrame(s)
	if err != nil {
		return g, err
	}
	if com.Thickness > 0 {
		g.Thickness = frame.voxels(com.Thickness)
		report.Took(path, "a thickness of %d voxels", g.Thickness)
	}
	if com.ZShift != 0 && s.Options.ZShift == nil {
		g.ZShift = com.ZShift / frame.voxel
		report.Took(path, "a z shift of %.4g voxels", g.ZShift)
	}
	if len(com.Unread) > 0 {
		report.Took(path, "not its filter (%s)", strings.Join(com.Unread, ", "))
	}
	if com.XAxisTilt != 0 && s.Options.XAxisTilt == nil {
		g.XAxisTilt = -com.XAxisTilt // IMOD counts it the other way round.
		report.Took(path, "an X-axis tilt of %g° (XAXISTILT %g)", g.XAxisTilt, com.XAxisTilt)
	}
	switch {
	case g.Thickness > tomo.MaxSide || math.Abs(g.ZShift) > tomo.MaxSide:
		return g, fmt.Errorf("%s: THICKNESS or SHIFT is past %d voxels; correct it", path, tomo.MaxSide)
	case s.Options.XAxisTilt == nil && math.Abs(g.XAxisTilt) > tomo.MaxXAxisTilt:
		return g, fmt.Errorf("%s: its XAXISTILT of %g° is past %d°; correct it", path, com.XAxisTilt, tomo.MaxXAxisTilt)
	case len(com.Unsupported) > 0:
		return g, fmt.Errorf("%s: Unwedge can't apply %.80q, which may move the tomogram's voxels; to do without it, start its line with #",
			path, com.Unsupported[0])
	case s.Aligned || s.Transforms != nil && s.AreTomo == nil:
		return g, checkCorrectionFiles(&s.Metadata)
	}
	return g, nil
}

// excludeViews returns the series' geometry without the views whose own files are unusable,
// and those that the .xf, the .aln, the project or tilt.com leave out.
func excludeViews(s *Series, report *Report) (Geometry, error) {
	g := s.Without(unusableViews(&s.Metadata))
	leaveOut := func(views []int, path, format string) {
		if len(views) > 0 {
			g = g.Without(views)
			report.Took(path, format, ViewNumbers(views))
		}
	}
	// In an .xf, AreTomo gives the dark views no rotation.
	identity := s.Revision.Refit.Apply(Identity(1))[0]
	unturned := ViewsWhere(len(s.Transforms), func(view int) bool { return s.Transforms[view] == identity })
	if !s.UsesProjectAlignment() && 2*len(unturned) < len(s.Transforms) && math.Abs(tomo.AxisOf(s.Transforms)) > UprightAxis {
		leaveOut(unturned, s.TransformsPath, "leaving out %s, which it doesn't align")
	}
	if s.Project != nil {
		leaveOut(s.Project.Excluded, s.Project.Path, "leaving out %s")
	}
	if aln := s.AreTomo; aln != nil && len(aln.Angles) == s.Header.NZ {
		leaveOut(aln.Dark, s.Files.AreTomo, "leaving out dark %s")
	}
	com := s.TiltCom
	if com == nil {
		return g, nil
	}
	if last := slices.Max(slices.Concat([]int{0}, com.Excluded, com.Included)); last >= s.Header.NZ {
		return g, fmt.Errorf("%s: it lists view %d, and %s has only %d; correct the list",
			s.Files.TiltCom, last+1, s.Files.Stack, s.Header.NZ)
	}
	isLeftOut := func(view int) bool {
		return slices.Contains(com.Excluded, view) || com.Included != nil && !slices.Contains(com.Included, view)
	}
	leaveOut(ViewsWhere(s.Header.NZ, isLeftOut), s.Files.TiltCom, "leaving out %s")
	return g, nil
}

// ViewsWhere returns the views from 0 to count-1 that pass a test.
func ViewsWhere(count int, test func(view int) bool) (views []int) {
	for view := range count {
		if test(view) {
			views = append(views, view)
		}
	}
	return views
}

// Identity returns transforms that leave a count of views as they are.
func Identity(count int) []mrcio.Transform {
	return slices.Repeat([]mrcio.Transform{mrcio.AxisTransform(0)}, count)
}
