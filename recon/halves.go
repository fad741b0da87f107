package recon

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/locate"
	"github.com/unwedge/unwedge/recon/internal/prepare"
)

// ErrNoWedge says that [OpenTomograms] was given neither a wedge nor angles.
var ErrNoWedge = errors.New("the missing wedge is unknown")

// Tomograms is a pair of half-set tomograms, or a single tomogram. The tilt axis
// is y, and the beam runs along z.
type Tomograms struct {
	Even, Odd *mrcio.Volume // Odd is nil for a single tomogram
	// WedgeLow and WedgeHigh are the ends of the measured range of tilts, in
	// degrees: -60 and 60 for a missing wedge of 60°.
	WedgeLow, WedgeHigh float64

	EvenPath, OddPath string
	Sources           []Source
	Warnings          []string
	Inputs            Inputs // what they were read from; empty for tomograms made in memory
}

// InputPaths lists the files that no output may overwrite.
func (t *Tomograms) InputPaths() []string { return pathsOf(t.Sources) }

// OpenTomograms loads two half-set tomograms, or one tomogram if odd is empty.
func OpenTomograms(even, odd string, options OpenOptions) (*Tomograms, error) {
	if err := Check(options, Settings{}); err != nil {
		return nil, err
	}
	t := &Tomograms{EvenPath: even, OddPath: odd, Inputs: StampTomograms(even, odd, options, Inputs{})}
	err := t.checkHeaders(options)
	if err == nil {
		err = t.setWedge(options)
	}
	if err == nil {
		err = t.checkMemory(options.For)
	}
	if err == nil {
		t.Even, err = t.load(even, options.PixelSize)
	}
	if err == nil && odd != "" {
		t.Odd, err = t.load(odd, options.PixelSize)
	}
	if err != nil {
		return nil, err
	}
	if t.Even.VoxelSize == 0 {
		t.Warnings = append(t.Warnings, even+": the pixel size is unknown, since the header says 0 or 1 Å; give it, or the result will have no scale")
	}
	if options.Insist {
		return t, nil
	}
	if err := t.checkVoxels(); err != nil {
		return nil, err
	}
	return t, nil
}

// checkVoxels tests the wedge and the halves against the data.
func (t *Tomograms) checkVoxels() error {
	if doubt := prepare.DoubtWedge(t.Even, t.WedgeLow, t.WedgeHigh, !IsTomogram(t.EvenPath)); doubt != "" {
		return contradiction("%s: %s", t.EvenPath, doubt)
	}
	if t.Odd == nil {
		return nil
	}
	kinship, err := prepare.Runner{}.CompareTomograms(t.Even, t.Odd)
	if err != nil {
		return err
	}
	return checkKinship(kinship, t.EvenPath, t.OddPath)
}

// checkKinship refuses stacks or tomograms that aren't halves of one.
func checkKinship(kinship prepare.Kinship, even, odd string) error {
	switch {
	case kinship.Identical:
		return contradiction("%s: it is identical to %s, so no noise could be removed; give halves made from different frames or views", odd, even)
	case kinship.Apart > 0:
		return contradiction("%s: it is shifted by about %.1f pixels from %s, as if each was aligned by itself; make both halves with one alignment", odd, kinship.Apart, even)
	case kinship.Unrelated:
		return contradiction("%s: it doesn't show the same field as %s; give the two halves of one series", odd, even)
	}
	return nil
}

// checkHeaders refuses a pair that can't be halves, before either is loaded.
func (t *Tomograms) checkHeaders(options OpenOptions) error {
	even, err := mrcio.ReadHeader(t.EvenPath)
	if err != nil {
		return err
	}
	if min(even.NX, even.NY, even.NZ) < 2 || max(even.NX, even.NY, even.NZ) > maxSide {
		return fmt.Errorf("%s: its size of %d x %d x %d is not a tomogram's; each side must be 2 to %d", t.EvenPath, even.NX, even.NY, even.NZ, maxSide)
	}
	if sign := locate.WhySeries(t.EvenPath); sign != "" && !options.Insist {
		return contradiction("%s: it is a tilt series and not a tomogram, since %s; reconstruct it", t.EvenPath, sign)
	}
	if t.OddPath == "" {
		return nil
	}
	odd, err := mrcio.ReadHeader(t.OddPath)
	if err != nil {
		return err
	}
	t.Warnings = slices.Concat(even.Warnings, odd.Warnings)
	if err := checkSameSize(t.EvenPath, even, t.OddPath, odd); err != nil {
		return err
	}
	if a, b := even.VoxelSize[0], odd.VoxelSize[0]; isKnownSize(a) && isKnownSize(b) && math.Abs(a-b) > 0.01*a && options.PixelSize == 0 && !options.Insist {
		return fmt.Errorf("%s: %w: its voxels are %.4g Å, and those of %s are %.4g Å; if they are halves of one tomogram, give the true one", t.OddPath, ErrPixelSize, b, t.EvenPath, a)
	}
	return nil
}

func checkSameSize(evenPath string, even mrcio.Header, oddPath string, odd mrcio.Header) error {
	if even.NX != odd.NX || even.NY != odd.NY || even.NZ != odd.NZ {
		return fmt.Errorf("%s: its size is %d x %d x %d, and that of %s is %d x %d x %d; halves must have the same size, so make both with the same settings",
			oddPath, odd.NX, odd.NY, odd.NZ, evenPath, even.NX, even.NY, even.NZ)
	}
	return nil
}

func (t *Tomograms) setWedge(options OpenOptions) error {
	path := options.AnglesPath
	switch {
	case path != "" && options.Wedge != 0:
		return errors.New("both a wedge and an angle file are given; give one of them")
	case path == "" && options.Wedge == 0:
		return fmt.Errorf("%s: %w; give its width or the tilt angles", t.EvenPath, ErrNoWedge)
	case path == "":
		t.WedgeLow, t.WedgeHigh = options.Wedge/2-90, 90-options.Wedge/2
		return nil
	}
	angles, err := readAnyAngles(path, 0)
	if err != nil {
		return err
	}
	if angles, err = toDegrees(angles, options.AngleUnit, 0); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// Each view stands for the directions up to half a step from it.
	slices.Sort(angles)
	angles = slices.Compact(angles)
	last := len(angles) - 1
	t.WedgeLow = max(-90, angles[0]-(angles[1]-angles[0])/2)
	t.WedgeHigh = min(90, angles[last]+(angles[last]-angles[last-1])/2)
	t.Sources = append(t.Sources, Source{path, fmt.Sprintf("the measured range, %.1f° to %.1f°", t.WedgeLow, t.WedgeHigh)})
	return nil
}

func (t *Tomograms) load(path string, pixelSize float64) (*mrcio.Volume, error) {
	volume, err := mrcio.Read(path)
	if err != nil {
		return nil, err
	}
	switch repaired := prepare.RepairNonFinite(volume); {
	case 2*repaired > len(volume.Data):
		return nil, fmt.Errorf("%s: most voxels are NaN or infinite; make the tomogram again", path)
	case repaired > 0:
		t.Warnings = append(t.Warnings, fmt.Sprintf("%s: %d NaN or infinite voxels were replaced by their neighbours' median", path, repaired))
	}
	if isBlank(volume.Data) {
		return nil, fmt.Errorf("%s: the tomogram is blank, all its voxels being equal; check that it is the right file", path)
	}
	if pixelSize > 0 || !isKnownSize(volume.VoxelSize) {
		volume.VoxelSize = pixelSize
	}
	t.Sources = append(t.Sources, Source{path, fmt.Sprintf("a tomogram of %d x %d x %d", volume.NX, volume.NY, volume.NZ)})
	return volume, nil
}
