package discover

import (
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
	EvenPath, OddPath   string       // the latter is empty for a single tomogram
	Header              mrcio.Header // of the first
	WedgeLow, WedgeHigh float64      // the ends of the measured range of tilts, in degrees
	Imaging             Imaging
}

// OpenTomograms takes the wedge from the options' Wedge, or else from their AnglesPath.
func OpenTomograms(even, odd string, options Options) (*Tomograms, error) {
	t := &Tomograms{Options: options, EvenPath: even, OddPath: odd}
	if err := t.checkHeaders(); err != nil {
		return nil, err
	}
	if err := t.chooseDefocus(); err != nil {
		return nil, err
	}
	return t, t.setWedge()
}

// checkHeaders refuses a pair that can't be halves, before either is loaded.
func (t *Tomograms) checkHeaders() error {
	even, err := mrcio.ReadHeader(t.EvenPath)
	if err != nil {
		return err
	}
	if min(even.NX, even.NY, even.NZ) < 2 || max(even.NX, even.NY, even.NZ) > tomo.MaxSide {
		return fmt.Errorf("%s: its size of %d x %d x %d is not a tomogram's; each side must be 2 to %d", t.EvenPath, even.NX, even.NY, even.NZ, tomo.MaxSide)
	}
	if sign := locate.WhySeries(t.EvenPath); sign != "" && !t.Options.Insist {
		return Contradiction("%s: it is a tilt series and not a tomogram, since %s; reconstruct it", t.EvenPath, sign)
	}
	t.Header, t.Warnings = even, slices.Clone(even.Warnings)
	if t.OddPath == "" {
		return nil
	}
	odd, err := mrcio.ReadHeader(t.OddPath)
	if err != nil {
		return err
	}
	t.Warnings = append(t.Warnings, odd.Warnings...)
	return checkSameGrid(t.EvenPath, even, t.OddPath, odd, t.Options)
}

func (t *Tomograms) setWedge() error {
	path := t.Options.AnglesPath
	switch {
	case path != "" && t.Options.Wedge != 0:
		return errors.New("both a wedge and an angle file are given; give one of them")
	case path == "" && t.Options.Wedge == 0:
		return fmt.Errorf("%s: %w; give its width or the tilt angles", t.EvenPath, ErrNoWedge)
	case path == "":
		t.WedgeLow, t.WedgeHigh = t.Options.Wedge/2-90, 90-t.Options.Wedge/2
		return nil
	}
	angles, err := readAnyAngles(path, 0)
	if err != nil {
		return err
	}
	angles, err = toDegrees(angles, t.Options.AngleUnit, 0)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// Each view stands for the directions up to half a step from it.
	slices.Sort(angles)
	angles = slices.Compact(angles)
	last := len(angles) - 1
	t.WedgeLow = max(-90, angles[0]-(angles[1]-angles[0])/2)
	t.WedgeHigh = min(90, angles[last]+(angles[last]-angles[last-1])/2)
	t.Took(path, "the measured range, %.1f° to %.1f°", t.WedgeLow, t.WedgeHigh)
	return nil
}
