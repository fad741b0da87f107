package tomo

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// Operator applies a projector P and its transpose P' to whole volumes and stacks, a band at a time.
// It keeps its bands from one call to the next, which suits an iteration, and so serves one call at a time.
type Operator struct {
	*Projector
	volume, views []simd.Row
}

// NewOperator returns the operator of [NewProjector].
func NewOperator(pool *parallel.Pool, g Geometry) *Operator {
	return NewProjector(pool, g).newOperator()
}

func (p *Projector) newOperator() *Operator {
	volume, views := p.NewBands()
	return &Operator{p, volume, views}
}

// Project returns the views of a volume.
func (o *Operator) Project(ctx context.Context, volume *mrcio.Volume) (*mrcio.Volume, error) {
	views := mrcio.NewVolume(o.geometry.Width, volume.NY, len(o.geometry.Angles))
	views.VoxelSize = volume.VoxelSize
	return views, imageops.EachBand(ctx, volume.NY, nil, func(y int) {
		imageops.LoadBand(o.pool, o.volume, volume, y)
		o.Forward(o.views, o.volume)
		imageops.StoreBand(o.pool, views, y, o.views)
	})
}

// AddBackProjection adds P' views to a volume. A volume that is smaller than the geometry's lies at its centre.
func (o *Operator) AddBackProjection(ctx context.Context, volume, views *mrcio.Volume) error {
	return imageops.EachBand(ctx, views.NY, nil, func(y int) {
		o.backProjectBand(views, y)
		o.addBand(volume, y, 1)
	})
}

// Reproject returns the back-projection of the views as an operator of the same volume projects it.
func (o *Operator) Reproject(ctx context.Context, views *mrcio.Volume, to *Operator) (*mrcio.Volume, error) {
	projected := mrcio.NewVolume(views.NX, views.NY, len(to.geometry.Angles))
	return projected, imageops.EachBand(ctx, views.NY, nil, func(y int) {
		o.backProjectBand(views, y)
		to.Forward(to.views, o.volume)
		imageops.StoreBand(o.pool, projected, y, to.views)
	})
}

func (o *Operator) backProjectBand(views *mrcio.Volume, y int) {
	imageops.LoadBand(o.pool, o.views, views, y)
	o.Backward(o.volume, o.views)
}

// addBand adds the middle of the operator's band, times a factor, to a volume from line y on.
func (o *Operator) addBand(volume *mrcio.Volume, y int, factor float32) {
	g := o.geometry
	one, factors := imageops.UniformBand(1), imageops.UniformBand(factor)
	lines := imageops.NewBand(o.pool.Workers() * volume.NX)
	o.pool.For(volume.NZ, func(worker, z int) {
		line := lines[worker*volume.NX:][:volume.NX]
		imageops.LoadBandSection(line, volume, y, z)
		simd.CombineRows(line, one, line, factors, o.volume[(z+(g.NZ-volume.NZ)/2)*g.NX+(g.NX-volume.NX)/2:])
		imageops.StoreBandSection(volume, y, z, line)
	})
}
