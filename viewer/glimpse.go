package viewer

import (
	"context"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// A glimpse's XY slab has up to glimpseVoxels, which a disk delivers in about a tenth of a second.
const glimpseVoxels, maxGlimpseSlab = 1 << 23, 16

// ReadLayer reads a tomogram's file. Unless the whole is asked for, it returns only a glimpse of a large one: the XY and the XZ slab
// through its middle. A YZ slice has a voxel in every row, so that would take the whole file.
func ReadLayer(ctx context.Context, id, path string, whole bool) (Layer, error) {
	excerpt, err := render.NewExcerpt(path)
	if err != nil {
		return Layer{}, err
	}
	shape := excerpt.Shape()
	slab := glimpseVoxels / (shape[0] * shape[1])
	if whole || slab >= shape[2] {
		volume := excerpt.Whole()
		if err := recon.CheckVolume(path, 4); err != nil {
			return Layer{}, err
		}
		if err := excerpt.Read(ctx); err != nil {
			return Layer{}, err
		}
		return NewLayer(id, volume, render.TiltRange{}), nil
	}
	xy, xz := excerpt.Central(within(slab, 1, maxGlimpseSlab))
	if err := excerpt.Read(ctx); err != nil {
		return Layer{}, err
	}
	return Layer{
		ID: id, Volume: excerpt.Hollow(), Blocks: &render.Blocks{xy, xz}, Glimpse: true,
		Histogram: render.NewHistogram(xz.Volume.Data), Spectrum: render.Spectrum(xz.Volume), FirstLook: render.FirstLook(xy.Volume),
	}, nil
}
