package discover

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ctf"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// sameXTilt is the most that two tilts about x may differ, in degrees, and count as equal.
const sameXTilt = 0.005

// withProject returns the metadata with its series of RELION or Warp, if it names one. The series' file then stands for the stack
// and for the alignment's file, and the first image of each half stands for that half's stack.
func withProject(m Metadata) (_ Metadata, err error) {
	if !mrcio.NamedProjectSeries(m.Files.Stack) {
		return m, nil
	}
	if m.Project, err = mrcio.ReadProjectSeries(m.Files.Stack); err != nil {
		return m, err
	}
	if m.Project.Transforms != nil && m.Options.AlignmentPath == "" {
		m.Files.Transforms = m.Project.Path
	}
	if m.Project.Even != nil && m.Options.OddPath == "" {
		m.Files.Even, m.Files.Odd = firstPath(m.Project.Even), firstPath(m.Project.Odd)
	}
	return m, nil
}

func firstPath(images []mrcio.Image) (path string) {
	for _, image := range images {
		path = cmp.Or(path, image.Path)
	}
	return path
}

// openImages opens the stack or one of its halves.
func (m *Metadata) openImages(path string) (*mrcio.Reader, error) {
	switch p := m.Project; {
	case p == nil:
	case path == p.Path:
		return p.Open(p.Images), nil
	case path == firstPath(p.Even):
		return p.Open(p.Even), nil
	case path == firstPath(p.Odd):
		return p.Open(p.Odd), nil
	}
	return mrcio.Open(path)
}

// ImageFiles returns the MRC files that hold the views, in the views' order.
func (s *Series) ImageFiles() (paths []string) {
	if s.Project == nil {
		return s.StackPaths()[:1]
	}
	for _, image := range s.Project.Images {
		paths = append(paths, cmp.Or(image.Path, firstPath(s.Project.Images))) // Any image can stand for a missing, excluded view.
	}
	if len(slices.Compact(slices.Clone(paths))) == 1 {
		return paths[:1]
	}
	return paths
}

// UsesProjectAlignment reports whether the series' given alignment is that of its RELION or Warp project.
func (s *Series) UsesProjectAlignment() bool {
	return s.Project != nil && s.TransformsPath == s.Project.Path
}

// projectBox returns a geometry with the project's thickness, and the median of its views' tilts about x.
func projectBox(s *Series, g Geometry, report *Report) (Geometry, error) {
	p := s.Project
	if p.Thickness > tomo.MaxSide*float64(s.Bin) || max(slices.Max(p.XTilts), -slices.Min(p.XTilts)) > tomo.MaxXAxisTilt {
		return g, fmt.Errorf("%s: its thickness is past %d voxels, or its tilt about x is past %d°; correct it",
			p.Path, tomo.MaxSide, tomo.MaxXAxisTilt)
	}
	if p.Thickness > 0 {
		g.Thickness = max(1, int(math.Round(p.Thickness/float64(s.Bin))))
		report.Took(cmp.Or(p.List, p.Path), "a thickness of %d voxels", g.Thickness)
	}
	if tilt := medianXTilt(p); s.Options.XAxisTilt == nil && math.Abs(tilt) > sameXTilt {
		g.XAxisTilt = tilt
		report.Took(p.Path, "an X-axis tilt of %.4g°", tilt)
	}
	return g, nil
}

func medianXTilt(p *mrcio.ProjectSeries) float64 { return Sorted(p.XTilts)[len(p.XTilts)/2] }

// projectXTilts returns how far each view's tilt about x lies from the median, in degrees, or nil if all are equal.
func projectXTilts(p *mrcio.ProjectSeries, report *Report) (tilts []float64) {
	low, high := slices.Min(p.XTilts), slices.Max(p.XTilts)
	if high-low <= sameXTilt {
		return nil
	}
	median := medianXTilt(p)
	for _, tilt := range p.XTilts {
		tilts = append(tilts, tilt-median)
	}
	report.Took(p.Path, "each view's X-axis tilt, %.4g° to %.4g°", low, high)
	return tilts
}

// projectLocalShift returns the project's local alignment in binned pixels, or nil if it has none or isn't applied.
func projectLocalShift(s *Series) func(view int, x, y float64) (dx, dy float64) {
	if !s.UsesProjectAlignment() || s.Project.LocalShift == nil {
		return nil
	}
	shift := s.Project.LocalShift
	bin := float64(s.Bin)
	return func(view int, x, y float64) (dx, dy float64) {
		dx, dy = shift(view, x*bin, y*bin)
		return dx / bin, dy / bin
	}
}

// projectImaging returns the CTF that the project measured. Its hand holds only with the project's own tilt axis.
func projectImaging(s *Series, report *Report) Imaging {
	p := s.Project
	imaging := s.Options.imaging(&mrcio.DefocusFile{Cs: &p.Cs, AmplitudeContrast: &p.AmplitudeContrast}, s.Voltage)
	imaging.Transfer = &ctf.Transfer{Optics: imaging.Optics, Defoci: p.Defoci, Source: filepath.Base(p.Path)}
	if s.UsesProjectAlignment() {
		imaging.Transfer.Hand = p.Hand
	}
	report.Took(p.Path, "the defocus, about %.2f µm", imaging.Transfer.Median().Mean/1e4)
	return imaging
}
