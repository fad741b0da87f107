package recon

import (
	"cmp"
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
	offsets := [3]float64{float64(t.region.X), float64(t.region.Y)} // in voxels
	unit := volume.VoxelSize
	if series := t.job.Series; series != nil {
		field := series.field()
		offsets = [3]float64{offsets[0] + field.x, offsets[1] + float64(field.y), t.box.Centre[2]}
		if t.job.Settings.Origin == OriginIMOD { // It counts z from the tilt axis, and takes an unknown pixel size as 1.
			volume.Origin = [3]float64{volume.Origin[0] + series.toIMODOrigin[0], volume.Origin[1] + series.toIMODOrigin[1]}
			offsets[2] -= float64(t.thickness) / 2
			unit = cmp.Or(unit, 1)
		}
	}
	for axis, offset := range offsets {
		volume.Origin[axis] += offset * unit
	}
	return volume, nil
}
