package recon

import (
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/locate"
)

func (o *opening) chooseAngles() error {
	if o.areTomo != nil {
		o.areTomo = o.areTomo.WithoutDark(o.header.NZ)
	}
	path, angles, err := o.findAngles()
	if err != nil {
		return err
	}
	if len(angles) != o.header.NZ {
		remedy := "give one angle a view"
		if path == o.files.Mdoc && len(angles) < o.header.NZ {
			remedy = "it may be cut off, so copy it again or " + remedy
		}
		return fmt.Errorf("%s: %w: %d angles for the %d views of %s; %s", path, ErrAngleCount, len(angles), o.header.NZ, o.files.Stack, remedy)
	}
	if o.learnt.sorted {
		angles = sortedAngles(angles)
		o.warn(path, "its angles were sorted, as the stack has been since it was written")
	}
	o.listed = angles
	offset := 0.0
	if o.options.TiltOffset != nil {
		offset = *o.options.TiltOffset
	} else if o.tiltCom != nil && o.tiltCom.Offset != 0 {
		offset = o.tiltCom.Offset
		o.took(o.files.TiltCom, "a tilt offset of %g°", offset)
	}
	if angles, err = toDegrees(angles, o.options.AngleUnit, offset); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	o.series.Angles, o.series.AnglesPath = angles, path
	o.took(path, "%d tilt angles, %.1f° to %.1f°", len(angles), slices.Min(angles), slices.Max(angles))
	if aln := o.areTomo; aln != nil && len(aln.Dark) > 0 && len(aln.Angles) == len(angles) {
		o.exclude(aln.Dark)
		o.took(o.files.AreTomo, "leaving out dark %s", viewNumbers(aln.Dark))
	}
	return nil
}

// findAngles prefers refined angles to nominal ones, and those that go with the alignment to all.
func (o *opening) findAngles() (path string, angles []float64, err error) {
	files := o.files
	if o.tiltCom != nil && len(files.Angles) == 0 {
		if named := o.namedByTiltCom(o.tiltCom.TiltFile); named != "" {
			files.Angles = []string{named}
		}
	}
	switch {
	case o.options.AnglesPath != "":
		path = o.options.AnglesPath
	case o.learnt.anglesPath == files.Stack:
		return files.Stack, o.header.TiltAngles, nil
	case o.learnt.anglesPath != "":
		path = o.learnt.anglesPath
	case o.areTomo != nil && len(o.areTomo.Angles) == o.header.NZ:
		return files.AreTomo, o.areTomo.Angles, nil
	case len(files.Angles) > 0:
		path = files.Angles[0]
	case o.mdoc != nil && (len(o.mdoc.Angles) == o.header.NZ || o.header.TiltAngles == nil):
		return files.Mdoc, o.mdoc.Angles, nil
	case o.header.TiltAngles != nil && checkAngles(o.header.TiltAngles) == nil:
		return files.Stack, o.header.TiltAngles, nil
	case o.areTomo != nil:
		return files.AreTomo, o.areTomo.Angles, nil
	default:
		return "", nil, fmt.Errorf("%s: %w in its header, or in a .tlt, .rawtlt, _TLT.txt, .mdoc or .aln of its name or a tilt_angles.txt beside it",
			files.Stack, ErrNoAngles)
	}
	angles, err = readAnyAngles(path, o.header.NZ)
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
	if err := checkAngles(angles); err != nil {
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
