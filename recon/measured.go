package recon

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

// MeasuredPart returns the part of a volume that lies in measured Fourier space,
// for the range of tilts in [Record.Measured]. The rest of the volume was inferred.
// Each XZ slice is treated by itself, so a volume may be a single one.
func MeasuredPart(volume *mrcio.Volume, low, high float64) *mrcio.Volume {
	pool := parallel.New(0)
	defer pool.Close()
	part := ddw.MeasuredPart(pool, volume, wbp.Range{Low: low, High: high})
	part.VoxelSize, part.Origin = volume.VoxelSize, volume.Origin
	return part
}
