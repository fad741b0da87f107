package prepare

import (
	"cmp"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/locate"
)

// LoadTomograms reads the halves, and tests them against each other and against their wedge. Odd is nil for a single tomogram.
func (r Runner) LoadTomograms(t *discover.Tomograms) (even, odd *mrcio.Volume, err error) {
	even, err = r.loadTomogram(t, t.EvenPath)
	if err == nil && t.OddPath != "" {
		odd, err = r.loadTomogram(t, t.OddPath)
	}
	if err != nil {
		return nil, nil, err
	}
	if even.VoxelSize == 0 {
		t.Warn(t.EvenPath, "the pixel size is unknown, since the header says 0 or 1 Å; give it, or the result will have no scale")
	}
	if t.Options.Insist {
		return even, odd, nil
	}
	if doubt := DoubtWedge(even, t.WedgeLow, t.WedgeHigh, !locate.IsTomogram(t.EvenPath)); doubt != "" {
		return nil, nil, discover.Contradiction("%s: %s", t.EvenPath, doubt)
	}
	if odd == nil {
		return even, nil, nil
	}
	kinship, err := r.CompareTomograms(even, odd)
	return even, odd, cmp.Or(err, checkKinship(kinship, t.EvenPath, t.OddPath))
}

func (r Runner) loadTomogram(t *discover.Tomograms, path string) (*mrcio.Volume, error) {
	volume, err := mrcio.Read(path)
	if err := cmp.Or(err, r.interruption()); err != nil {
		return nil, err
	}
	switch repaired := RepairNonFinite(volume); {
	case 2*repaired > len(volume.Data):
		return nil, fmt.Errorf("%s: most voxels are NaN or infinite; make the tomogram again", path)
	case repaired > 0:
		t.Warn(path, "%d NaN or infinite voxels were replaced by their neighbours' median", repaired)
	}
	if isBlank(volume.Data) {
		return nil, fmt.Errorf("%s: the tomogram is blank, all its voxels being equal; check that it is the right file", path)
	}
	if t.Options.PixelSize > 0 || !discover.IsKnownSize(volume.VoxelSize) {
		volume.VoxelSize = t.Options.PixelSize
	}
	t.Took(path, "a tomogram of %d x %d x %d", volume.NX, volume.NY, volume.NZ)
	return volume, nil
}
