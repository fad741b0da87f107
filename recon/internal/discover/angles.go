package discover

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/locate"
)

// AngleSource is a file's tilt angles, one for each view.
type AngleSource struct {
	Path   string
	Angles []float64
}

// AngleSources says where a series' angles come from.
type AngleSources struct {
	AnglesPath   string
	StoredAngles []float64     // as in that file: in its unit, and with no offset
	OtherAngles  []AngleSource // the sources that weren't chosen, the stack's header first

	// NegatedAngles says that the angles are the microscope's negated, as Warp writes them. They are left so, because an alignment
	// that was made with them holds only with them. The tomogram is mirrored instead, which gives it the hand of Warp's own.
	NegatedAngles bool
}

// chooseAngles picks the source of the angles, and lists the others.
func chooseAngles(s *Series, report *Report) (AngleSources, error) {
	path, angles, err := findAngles(s)
	if err != nil {
		return AngleSources{}, err
	}
	if len(angles) != s.Header.NZ {
		remedy := "give one angle a view"
		switch isShortMdoc := path == s.Files.Mdoc && len(angles) < s.Header.NZ; {
		case isShortMdoc && s.Mdoc != nil && s.Mdoc.HasGaps:
			remedy = "it has gaps in ZValue, so views were removed from it and not from this stack; " +
				"open the stack that was thinned with it, or " + remedy
		case isShortMdoc:
			remedy = "it may be cut off, so copy it again or " + remedy
		}
		return AngleSources{}, fmt.Errorf("%s: %w: %d angles for the %d views of %s; %s",
			path, ErrAngleCount, len(angles), s.Header.NZ, s.Files.Stack, remedy)
	}
	if s.Revision.Sorted {
		angles = Sorted(angles)
		report.Warn(path, "its angles were sorted, as the stack has been since it was written")
	}
	areNegated := areWarpsAngles(s.Files.Stack, angles)
	if areNegated {
		report.Did("took the angles as negated, as they are in Warp's tiltstack folder, so that the tomogram has the hand of Warp's")
	}
	return AngleSources{path, angles, otherAngles(&s.Metadata, path), areNegated}, nil
}

// findAngles prefers the angles that go with the alignment, and then refined angles to nominal ones.
func findAngles(s *Series) (path string, angles []float64, err error) {
	switch files := s.Files; {
	case s.Options.AnglesPath != "":
		path = s.Options.AnglesPath
	case files.Views != nil && files.Views.Angles != nil: // They are in the views' order, which no other file knows.
		return files.Stack, files.Views.Angles, nil
	case s.Revision.AnglesPath == files.Stack:
		return files.Stack, s.Header.TiltAngles, nil
	case s.Revision.AnglesPath != "":
		path = s.Revision.AnglesPath
	case s.AreTomo != nil && len(s.AreTomo.Angles) == s.Header.NZ:
		return files.AreTomo, s.AreTomo.Angles, nil
	case len(files.Angles) > 0:
		path = files.Angles[0]
	case s.TiltCom != nil && s.besideTiltCom(s.TiltCom.TiltFile) != "":
		path = s.besideTiltCom(s.TiltCom.TiltFile)
	case s.Mdoc != nil && (len(s.Mdoc.Angles) == s.Header.NZ || s.Header.TiltAngles == nil):
		return files.Mdoc, s.Mdoc.Angles, nil
	case s.Header.TiltAngles != nil && tomo.CheckAngles(s.Header.TiltAngles) == nil:
		return files.Stack, s.Header.TiltAngles, nil
	case s.AreTomo != nil:
		return files.AreTomo, s.AreTomo.Angles, nil
	default:
		return "", nil, fmt.Errorf("%s: %w in its header, or in a .tlt, .rawtlt, _TLT.txt, .mdoc or .aln of its name "+
			"or a tilt_angles.txt beside it", files.Stack, ErrNoAngles)
	}
	angles, err = readAnyAngles(path, s.Header.NZ)
	return path, angles, err
}

// readAnyAngles reads the angles of a list, an .mdoc or an .aln. An .aln loses its dark views if that leaves the wanted count.
func readAnyAngles(path string, wanted int) ([]float64, error) {
	switch locate.KindOf(path) {
	case locate.Mdoc:
		mdoc, err := mrcio.ReadMdoc(path)
		if err != nil {
			return nil, err
		}
		return mdoc.Angles, nil
	case locate.AreTomo:
		aln, err := mrcio.ReadAreTomo(path)
		if err != nil {
			return nil, err
		}
		return aln.WithoutDark(wanted).Angles, nil
	}
	return mrcio.ReadAngles(path)
}

// otherAngles returns the sources, besides the chosen one, that have a plausible angle in degrees for each view.
func otherAngles(m *Metadata, chosen string) []AngleSource {
	sources := []AngleSource{{m.Files.Stack, m.Header.TiltAngles}}
	if m.AreTomo != nil {
		sources = append(sources, AngleSource{m.Files.AreTomo, m.AreTomo.Angles})
	}
	for _, path := range m.Files.Angles {
		if angles, err := mrcio.ReadAngles(path); err == nil && !locate.IsSharedList(path) {
			sources = append(sources, AngleSource{path, angles})
		}
	}
	if m.Mdoc != nil {
		sources = append(sources, AngleSource{m.Files.Mdoc, m.Mdoc.Angles})
	}
	return slices.DeleteFunc(sources, func(source AngleSource) bool {
		if source.Path == chosen || len(source.Angles) != m.Header.NZ {
			return true
		}
		_, err := toDegrees(source.Angles, "", 0)
		return err != nil
	})
}

// areWarpsAngles reports whether a stack is Warp's, and the angles have Warp's sign.
func areWarpsAngles(stack string, angles []float64) bool {
	list, isWarps := locate.WarpAngles(stack)
	if !isWarps {
		return false
	}
	// The user may have given the microscope's own angles, which run against Warp's.
	warps, err := mrcio.ReadAngles(list)
	return err != nil || len(warps) != len(angles) || stat.Covariance(warps, angles, nil) >= 0
}

// offsetAngles returns a geometry with the stored angles in degrees, plus the tilt offset of the options, tilt.com or the project.
func offsetAngles(s *Series, report *Report) (g Geometry, err error) {
	switch {
	case s.Options.TiltOffset != nil:
		g.TiltOffset = *s.Options.TiltOffset
	case s.TiltCom != nil && s.TiltCom.Offset != 0:
		g.TiltOffset = s.TiltCom.Offset
		report.Took(s.Files.TiltCom, "a tilt offset of %g°", g.TiltOffset)
	case s.Project != nil && s.Project.TiltOffset != 0:
		g.TiltOffset = s.Project.TiltOffset
		report.Took(s.Project.Path, "a tilt offset of %.4g°", g.TiltOffset)
	}
	if g.Angles, err = toDegrees(s.StoredAngles, s.Options.AngleUnit, g.TiltOffset); err != nil {
		return g, fmt.Errorf("%s: %w", s.AnglesPath, err)
	}
	report.Took(s.AnglesPath, "%d tilt angles, %.1f° to %.1f°", len(g.Angles), slices.Min(g.Angles), slices.Max(g.Angles))
	return g, nil
}

// toDegrees converts stored angles to degrees, and adds an offset.
// Unless the unit is stated, it refuses angles that seem to be radians or to count from another zero.
func toDegrees(stored []float64, unit AngleUnit, offset float64) ([]float64, error) {
	angles := slices.Clone(stored)
	if unit == Radians {
		floats.Scale(180/math.Pi, angles)
	}
	floats.AddConst(offset, angles)
	if err := tomo.CheckAngles(angles); err != nil {
		return nil, err
	}
	low, high := slices.Min(angles), slices.Max(angles)
	switch {
	case unit != "":
	case len(stored) > 3 && max(slices.Max(stored), -slices.Min(stored), high-low) < math.Pi+0.01:
		return nil, fmt.Errorf("%w: they run from only %.4g to %.4g; say which unit they have",
			ErrRadians, slices.Min(stored), slices.Max(stored))
	case max(high, -low) > 90.5:
		return nil, fmt.Errorf("%w: they run from %.4g° to %.4g°, and 0° must be the untilted view; "+
			"give a tilt offset (-90 if 90° is untilted), or say that they are degrees as written", ErrAngleRange, low, high)
	}
	return angles, nil
}

// AnglesAgree reports whether two lists differ only by an offset that levels a specimen, and by as much as an alignment refines.
func AnglesAgree(a, b []float64) bool {
	const mostRefinement, mostOffset = 5, 40 // degrees
	gaps := Sorted(differences(a, b))
	offset := gaps[len(gaps)/2]
	return max(offset-gaps[0], gaps[len(gaps)-1]-offset) <= mostRefinement && math.Abs(offset) <= mostOffset
}

// Sorted returns a copy of the values in rising order.
func Sorted(values []float64) []float64 { return slices.Sorted(slices.Values(values)) }

func differences(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }
