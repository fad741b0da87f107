package recon

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
)

// finish turns a working volume into one for the user: in the views' own units,
// cut at the X-axis tilt, and with its voxel size and origin. It uses up its argument.
func (t *task) finish(ctx context.Context, volume *mrcio.Volume) (*mrcio.Volume, error) {
	if t.slant.Degrees != 0 {
		var err error
		if volume, err = t.slant.Cut(ctx, t.pool, volume); err != nil {
			return nil, err
		}
	}
	if t.exponent != 0 {
		scaleByPowerOfTwo(volume.Data, volume.Data, t.exponent)
	}
	volume.VoxelSize, volume.Origin = t.input().VoxelSize, t.input().Origin
	offsets := [3]float64{float64(t.region.X), float64(t.region.Y)}
	if series := t.job.Series; series != nil {
		if offsets[2] = series.ZShift; t.job.Settings.FlipAngles {
			offsets[2] = -series.ZShift
		}
	}
	for axis, offset := range offsets {
		volume.Origin[axis] += offset * volume.VoxelSize
	}
	return volume, nil
}
