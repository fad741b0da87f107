package measure

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// TiltRange returns the span of directions, in degrees, that views at the given
// angles measure. It reaches half a step past the outermost ones.
func TiltRange(angles []float64) (low, high float64) {
	measured := tomo.MeasuredRange(angles)
	return measured.Low, measured.High
}

// MeasuredPart returns the part of a volume that lies in measured Fourier space, for a range of tilts.
// The rest of the volume was inferred. Each XZ slice is treated by itself, so a volume may be a single one.
func MeasuredPart(volume *mrcio.Volume, low, high float64) *mrcio.Volume {
	pool := parallel.New(0)
	defer pool.Close()
	part := ddw.MeasuredPart(pool, volume, tomo.TiltRange{Low: low, High: high})
	part.VoxelSize, part.Origin = volume.VoxelSize, volume.Origin
	return part
}
