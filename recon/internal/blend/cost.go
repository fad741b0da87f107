package blend

import (
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/grid"
)

// Cost is that of [Weights.Apply] over so many voxels in all, of which the largest box is given. Besides
// its volumes it holds the blocks' spectra, and one layer of their sums.
func Cost(box grid.Box, voxels int) cost.Cost {
	const coreSeconds = 0.25e-6 // for a voxel
	return cost.Cost{Seconds: float64(voxels) * coreSeconds / cost.NominalCores, Bytes: 50<<20 + 4*mostSide*int64(box.Size[0])*int64(box.Size[2])}
}
