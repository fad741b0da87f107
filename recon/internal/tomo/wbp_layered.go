package tomo

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/machine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// backProjectLayers returns the WBP of views whose geometry differs between lines of y. Like IMOD, it filters the views as they
// were recorded. It then resamples them for each layer of the volume in z, which makes the middle of every layer exact.
func (l Layout) backProjectLayers(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, filter Filter, offsets []float64,
	progress parallel.Progress) (*mrcio.Volume, error) {
	filtered, top, err := l.filterViews(ctx, pool, stack, filter, offsets)
	if err != nil {
		return nil, err
	}
	g := l.Geometry
	layers := min(l.layers, g.NZ)
	r := l.rectifier(stack.NY)
	volume := l.Working().NewVolume()
	volumeBand, viewsBand := imageops.NewBand(g.NX*(g.NZ/layers+1)), imageops.NewBand(filtered.NZ*filtered.NX)
	resamplers := make([]Resampler, pool.Workers())
	strips := mrcio.NewVolume(filtered.NX, imageops.BandHeight, pool.Workers())
	for index := 0; index < layers && err == nil; index++ {
		from, to := index*g.NZ/layers, (index+1)*g.NZ/layers
		part := g.Layer(from, to)
		part.Width = filtered.NX
		projector := NewInterpolator(pool, part, weights(g.Angles, l.Measured))
		layer := &mrcio.Volume{NX: g.NX, NY: l.Height, NZ: part.NZ, Data: volume.Data[from*g.NX*l.Height : to*g.NX*l.Height]}
		err = imageops.EachBand(ctx, l.Height, progress.Step(index, layers), func(y int) {
			pool.For(filtered.NZ, func(worker, view int) {
				// Only the pixels that the layer lands on are needed.
				low, high := part.shadow(view)
				centre := float64(part.Width-1) / 2
				left, right := int(centre+low), min(part.Width, int(centre+high)+2)
				strip := mrcio.Volume{NX: right - left, NY: min(imageops.BandHeight, l.Height-y), NZ: 1}
				strip.Data = strips.Section(worker)[:strip.NX*strip.NY]
				resampled := r.Lines(strip.Data, strip.NX, l.Top+y)
				resampled.U = float64(left) - centre
				recorded := r.Lines(filtered.Section(view), filtered.NX, top)
				r.ResampleImage(&resamplers[worker], resampled, recorded, view, focusPlane{Z: part.ShiftZ})
				imageops.LoadBandSection(viewsBand[view*part.Width+left:], &strip, 0, 0)
			})
			projector.Backward(volumeBand, viewsBand)
			imageops.StoreBand(pool, layer, y, volumeBand)
		})
	}
	return volume, err
}

// filterViews returns the part of the filtered views that the volume can land on, and the line at which that part starts.
func (l Layout) filterViews(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, filter Filter,
	offsets []float64) (filtered *mrcio.Volume, top int, err error) {
	spare := int(math.Ceil(min(1.25*l.drift, float64(max(stack.NX, stack.NY))))) + 4
	wbp, wide := newFiltering(pool, l.Geometry, filter, l.Geometry.Reach()+float64(spare))
	wbp.offsets = offsets
	top = min(max(l.Top-spare, 0), stack.NY-1)
	filtered = mrcio.NewVolume(wide.Width, max(1, min(l.Top+l.Height+spare, stack.NY)-top), len(l.Kept))
	machine.PreferHugePages(filtered.Data)
	return filtered, top, imageops.EachBand(ctx, filtered.NY, nil, func(y int) {
		pool.For(filtered.NZ, func(worker, view int) {
			imageops.StoreBandSection(filtered, y, view, wbp.filterBand(worker, view, stack, top+y, l.Kept[view]))
		})
	})
}
