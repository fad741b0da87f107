package recon

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/locate"
	"github.com/unwedge/unwedge/recon/internal/prepare"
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
		return fmt.Errorf("%s: %w: %d angles for the %d views of %s; give one angle a view",
			path, ErrAngleCount, len(angles), o.header.NZ, o.files.Stack)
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

// chooseDoses finds each view's accumulated dose, if dose weighting is asked for.
func (o *opening) chooseDoses() error {
	if !o.options.DoseWeight {
		return nil
	}
	stack := o.files.Stack
	if o.pixelSize == 0 {
		return fmt.Errorf("%s: dose weighting needs the pixel size, which is unknown; give it", stack)
	}
	path, tilts := o.findExposures()
	if o.options.DosePerView > 0 {
		tilts.Doses = slices.Repeat([]float64{o.options.DosePerView}, len(tilts.Angles))
	}
	switch {
	case tilts.Order == nil:
		return fmt.Errorf("%s: dose weighting needs the order of acquisition; give an .mdoc with DateTime, or AreTomo's _TLT.txt", stack)
	case tilts.Doses == nil:
		return fmt.Errorf("%s: %w, and dose weighting needs it", path, ErrNoDose)
	}
	// The stack may have been sorted or thinned since, so views are matched by their angles.
	accumulated, listed := prepare.AccumulatedDoses(tilts.Doses, tilts.Order), o.listed
	offset := 0.0
	if len(listed) == len(tilts.Angles) {
		offset = (slices.Min(listed) + slices.Max(listed) - slices.Min(tilts.Angles) - slices.Max(tilts.Angles)) / 2
	}
	for _, angle := range listed {
		nearest := slices.MinFunc(tilts.Angles, func(a, b float64) int {
			return cmp.Compare(math.Abs(a+offset-angle), math.Abs(b+offset-angle))
		})
		o.doses = append(o.doses, accumulated[slices.Index(tilts.Angles, nearest)])
	}
	if o.options.DosePerView > 0 {
		o.took(path, "the order of acquisition")
	} else {
		o.took(path, "the doses and their order")
	}
	return nil
}

// findExposures returns the sidecar that knows most of the order and the doses.
func (o *opening) findExposures() (path string, best mrcio.Tilts) {
	if o.mdoc != nil {
		path, best = o.files.Mdoc, o.mdoc.Tilts
	}
	for _, list := range slices.Concat([]string{o.options.AnglesPath}, o.files.Angles) {
		// A list whose second column only counts its rows has no doses.
		if tilts, err := mrcio.ReadTilts(list); err == nil && tilts.Doses != nil && (best.Order == nil || best.Doses == nil) {
			path, best = list, tilts
		}
	}
	return path, best
}
