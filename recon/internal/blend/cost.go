package blend

import "github.com/unwedge/unwedge/recon/internal/grid"

// CPUSecondsAVoxel is the time of [Weights.Apply], on a core with AVX2.
const CPUSecondsAVoxel = 0.25e-6

// Bytes is what [Weights.Apply] holds besides its volumes: the blocks' spectra, and one layer of their sums.
func Bytes(box grid.Box) int64 { return 50<<20 + 4*mostSide*int64(box.Size[0])*int64(box.Size[2]) }
