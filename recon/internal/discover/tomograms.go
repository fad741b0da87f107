package discover

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/locate"
)

// Tomograms is a pair of half-set tomograms, or a single one, as its headers and the options describe it.
type Tomograms struct {
	Report
	Options             Options
	EvenPath, OddPath   string       // OddPath is empty for a single tomogram
	Header              mrcio.Header // of the even one
	WedgeLow, WedgeHigh float64      // the ends of the measured range of tilts, in degrees
	Imaging             Imaging
}

// OpenTomograms describes two half-set tomograms, or one if odd is empty. It refuses a pair whose headers can't be those of halves.
func OpenTomograms(even, odd string, options Options) (*Tomograms, error) {
	header, err := mrcio.ReadHeader(even)
	if err != nil {
		return nil, err
	}
	if min(header.NX, header.NY, header.NZ) < 2 || max(header.NX, header.NY, header.NZ) > tomo.MaxSide {
		return nil, fmt.Errorf("%s: its size of %d x %d x %d is not a tomogram's; each side must be 2 to %d",
			even, header.NX, header.NY, header.NZ, tomo.MaxSide)
	}
	if sign := locate.WhySeries(even); sign != "" && !options.Insist {
		return nil, Contradiction("%s: it is a tilt series and not a tomogram, since %s; reconstruct it", even, sign)
	}
	t := &Tomograms{Options: options, EvenPath: even, OddPath: odd, Header: header}
	t.Warnings = slices.Clone(header.Warnings)
	if odd != "" {
		oddHeader, err := mrcio.ReadHeader(odd)
		if err := cmp.Or(err, checkSameGrid(even, header, odd, oddHeader, options)); err != nil {
			return nil, err
		}
		t.Warnings = append(t.Warnings, oddHeader.Warnings...)
	}
	if t.Imaging, err = options.givenImaging(even, header.Labels, 0, 1, tomogramDoubt); err != nil {
		return nil, err
	}
	t.WedgeLow, t.WedgeHigh, err = measuredRange(even, options, &t.Report)
	return t, err
}

// measuredRange returns the ends of the range of tilts in degrees, from the options' wedge or from their file of angles.
func measuredRange(tomogram string, options Options, report *Report) (low, high float64, err error) {
	path := options.AnglesPath
	switch {
	case path != "" && options.Wedge != 0:
		return 0, 0, errors.New("both a wedge and an angle file are given; give one of them")
	case path == "" && options.Wedge == 0:
		return 0, 0, fmt.Errorf("%s: %w; give its width or the tilt angles", tomogram, ErrNoWedge)
	case path == "":
		return options.Wedge/2 - 90, 90 - options.Wedge/2, nil
	}
	angles, err := readAnyAngles(path, 0)
	if err != nil {
		return 0, 0, err
	}
	if angles, err = toDegrees(angles, options.AngleUnit, 0); err != nil {
		return 0, 0, fmt.Errorf("%s: %w", path, err)
	}
	// Each view stands for the directions up to half a step from it.
	angles = slices.Compact(Sorted(angles))
	last := len(angles) - 1
	low = max(-90, angles[0]-(angles[1]-angles[0])/2)
	high = min(90, angles[last]+(angles[last]-angles[last-1])/2)
	report.Took(path, "the measured range, %.1f° to %.1f°", low, high)
	return low, high, nil
}
