package prepare

import (
	"cmp"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/locate"
)

// LoadTomograms reads the halves, and tests them against each other and against their wedge. Odd is nil for a single tomogram.
func (r Runner) LoadTomograms(t *discover.Tomograms, report *discover.Report) (even, odd *mrcio.Volume, err error) {
	even, err = r.loadTomogram(t.EvenPath, t.Options.PixelSize, report)
	if err == nil && t.OddPath != "" {
		odd, err = r.loadTomogram(t.OddPath, t.Options.PixelSize, report)
	}
	if err != nil {
		return nil, nil, err
	}
	if even.VoxelSize == 0 {
		report.Warn(t.EvenPath, "the pixel size is unknown, since the header says 0 or 1 Å; "+
			"give it (--pixel-size), or the result will have no scale")
	}
	if t.Options.Insist {
		return even, odd, nil
	}
	if doubt := wedgeFault(even, t.WedgeLow, t.WedgeHigh, !locate.IsTomogram(t.EvenPath)); doubt != "" {
		return nil, nil, discover.Contradiction("%s: %s", t.EvenPath, doubt)
	}
	if odd == nil {
		return even, nil, nil
	}
	k, err := r.compareTomograms(even, odd)
	return even, odd, cmp.Or(err, k.fault(t.EvenPath, t.OddPath))
}

// loadTomogram reads and repairs a tomogram. A voxel size other than 0 overrules the header's.
func (r Runner) loadTomogram(path string, voxelSize float64, report *discover.Report) (*mrcio.Volume, error) {
	volume, err := mrcio.Read(path)
	if err := cmp.Or(err, r.interruption()); err != nil {
		return nil, err
	}
	switch repaired := repairNonFinite(volume); {
	case 2*repaired > len(volume.Data):
		return nil, fmt.Errorf("%s: most voxels are NaN or infinite; make the tomogram again", path)
	case repaired > 0:
		report.Warn(path, "%d NaN or infinite voxels were replaced by their neighbours' median", repaired)
	}
	if isBlank(volume.Data) {
		return nil, fmt.Errorf("%s: the tomogram is blank, all its voxels being equal; check that it is the right file", path)
	}
	if voxelSize > 0 || !discover.IsKnownSize(volume.VoxelSize) {
		volume.VoxelSize = voxelSize
	}
	report.Took(path, "a tomogram of %d x %d x %d", volume.NX, volume.NY, volume.NZ)
	return volume, nil
}
