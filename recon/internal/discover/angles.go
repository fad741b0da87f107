package discover

import (
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/locate"
)

func (s *Series) chooseAngles() error {
	if s.AreTomo != nil {
		s.AreTomo = s.AreTomo.WithoutDark(s.Header.NZ)
	}
	path, angles, err := s.findAngles()
	if err != nil {
		return err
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
		return fmt.Errorf("%s: %w: %d angles for the %d views of %s; %s", path, ErrAngleCount, len(angles), s.Header.NZ, s.Files.Stack, remedy)
	}
	if s.Revision.Sorted {
		angles = sortedAngles(angles)
		s.Warn(path, "its angles were sorted, as the stack has been since it was written")
	}
	s.listed = angles
	s.noteWarpsAngles()
	offset := 0.0
	if s.Options.TiltOffset != nil {
		offset = *s.Options.TiltOffset
	} else if s.TiltCom != nil && s.TiltCom.Offset != 0 {
		offset = s.TiltCom.Offset
		s.Took(s.Files.TiltCom, "a tilt offset of %g°", offset)
	}
	s.TiltOffset = offset
	angles, err = toDegrees(angles, s.Options.AngleUnit, offset)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	s.Angles, s.AnglesPath = angles, path
	s.Took(path, "%d tilt angles, %.1f° to %.1f°", len(angles), slices.Min(angles), slices.Max(angles))
	if aln := s.AreTomo; aln != nil && len(aln.Dark) > 0 && len(aln.Angles) == len(angles) {
		s.Exclude(aln.Dark)
		s.Took(s.Files.AreTomo, "leaving out dark %s", ViewNumbers(aln.Dark))
	}
	return nil
}

// findAngles prefers refined angles to nominal ones, and those that go with the alignment to all.
func (s *Series) findAngles() (path string, angles []float64, err error) {
	files := s.Files
	if s.TiltCom != nil && len(files.Angles) == 0 {
		if named := s.namedByTiltCom(s.TiltCom.TiltFile); named != "" {
			files.Angles = []string{named}
		}
	}
	switch {
	case s.Options.AnglesPath != "":
		path = s.Options.AnglesPath
	case s.Revision.AnglesPath == files.Stack:
		return files.Stack, s.Header.TiltAngles, nil
	case s.Revision.AnglesPath != "":
		path = s.Revision.AnglesPath
	case s.AreTomo != nil && len(s.AreTomo.Angles) == s.Header.NZ:
		return files.AreTomo, s.AreTomo.Angles, nil
	case len(files.Angles) > 0:
		path = files.Angles[0]
	case s.Mdoc != nil && (len(s.Mdoc.Angles) == s.Header.NZ || s.Header.TiltAngles == nil):
		return files.Mdoc, s.Mdoc.Angles, nil
	case s.Header.TiltAngles != nil && tomo.CheckAngles(s.Header.TiltAngles) == nil:
		return files.Stack, s.Header.TiltAngles, nil
	case s.AreTomo != nil:
		return files.AreTomo, s.AreTomo.Angles, nil
	default:
		return "", nil, fmt.Errorf("%s: %w in its header, or in a .tlt, .rawtlt, _TLT.txt, .mdoc or .aln of its name or a tilt_angles.txt beside it",
			files.Stack, ErrNoAngles)
	}
	angles, err = readAnyAngles(path, s.Header.NZ)
	return path, angles, err
}

// readAnyAngles reads a list, an .mdoc or an .aln. The last loses its dark views
// if that leaves the wanted count.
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

// toDegrees adds the offset. Unless the unit is stated, it refuses angles that are
// likelier to follow another convention than to be meant as written.
func toDegrees(listed []float64, unit AngleUnit, offset float64) ([]float64, error) {
	angles := make([]float64, len(listed))
	for i, angle := range listed {
		if unit == Radians {
			angle *= 180 / math.Pi
		}
		angles[i] = angle + offset
	}
	if err := tomo.CheckAngles(angles); err != nil {
		return nil, err
	}
	low, high := slices.Min(angles), slices.Max(angles)
	switch {
	case unit != "":
	case len(listed) > 3 && max(slices.Max(listed), -slices.Min(listed)) < math.Pi+0.01 && high-low < math.Pi+0.01:
		return nil, fmt.Errorf("%w: they run from only %.4g to %.4g; say which unit they have", ErrRadians, slices.Min(listed), slices.Max(listed))
	case max(high, -low) > 90.5:
		return nil, fmt.Errorf("%w: they run from %.4g° to %.4g°, and 0° must be the untilted view; give a tilt offset (-90 if 90° is untilted), or say that they are degrees as written",
			ErrAngleRange, low, high)
	}
	return angles, nil
}
