package tomo

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/machine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Layered reconstructs views whose lines of y differ in their geometry. Like IMOD,
// it filters them as they are. Then it resamples them anew for each layer of the
// volume in z, which makes the middle of every layer exact.
type Layered struct {
	Rectifier
	Top, NY  int     // the volume's lines, among the resampled views'
	Drift    float64 // about the most pixels by which resampling moves a voxel
	Layers   int     // from 1 to the thickness
	Filter   Filter
	Measured TiltRange
	Offsets  []float64 // as in [Plan]
}

// Reconstruct takes the whole stack, as the mapping counts its views. It reports the share done to progress.
func (l Layered) Reconstruct(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, progress parallel.Progress) (*mrcio.Volume, error) {
	filtered, top, err := l.filter(ctx, pool, stack)
	if err != nil {
		return nil, err
	}
	g, shares := l.Geometry, weights(l.Geometry.Angles, l.Measured)
	volume := mrcio.NewVolume(g.NX, l.NY, g.NZ)
	machine.PreferHugePages(volume.Data)
	volumeBand, viewsBand := imageops.NewBand(g.NX*(g.NZ/l.Layers+1)), imageops.NewBand(filtered.NZ*filtered.NX)
	resamplers, strips := make([]Resampler, pool.Workers()), mrcio.NewVolume(filtered.NX, imageops.BandHeight, pool.Workers())
	for index := 0; index < l.Layers && err == nil; index++ {
		part, start := l.layer(index)
		part.Width = filtered.NX
		projector := NewInterpolator(pool, part, shares)
		layer := &mrcio.Volume{NX: g.NX, NY: l.NY, NZ: part.NZ, Data: volume.Data[start*g.NX*l.NY:][:part.NZ*g.NX*l.NY]}
		err = imageops.EachBand(ctx, l.NY, nil, func(y int) {
			pool.For(filtered.NZ, func(worker, view int) {
				// Only the pixels that the layer lands on are needed.
				low, high := part.Shadow(view)
				centre := float64(part.Width-1) / 2
				left, right := int(centre+low), min(part.Width, int(centre+high)+2)
				strip := mrcio.Volume{NX: right - left, NY: min(imageops.BandHeight, l.NY-y), NZ: 1}
				strip.Data = strips.Section(worker)[:strip.NX*strip.NY]
				resampled := l.Lines(strip.Data, strip.NX, l.Top+y)
				resampled.U = float64(left) - centre
				l.ResampleImage(&resamplers[worker], resampled, l.Lines(filtered.Section(view), filtered.NX, top), view, Plane{Z: part.ShiftZ})
				imageops.LoadBandSection(viewsBand[view*part.Width+left:], &strip, 0, 0)
			})
			projector.Backward(volumeBand, viewsBand)
			imageops.StoreBand(pool, layer, y, volumeBand)
			progress.Report((float64(index) + min(1, float64(y+imageops.BandHeight)/float64(l.NY))) / float64(l.Layers))
		})
	}
	return volume, err
}

// layer gives a layer's geometry, and its first section in the volume.
func (l Layered) layer(index int) (part Geometry, start int) {
	start = index * l.Geometry.NZ / l.Layers
	return l.Geometry.Layer(start, (index+1)*l.Geometry.NZ/l.Layers), start
}

// filter returns all that the volume can land on of the filtered views, and the line where that starts.
func (l Layered) filter(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume) (filtered *mrcio.Volume, top int, err error) {
	spare := int(math.Ceil(min(1.25*l.Drift, float64(max(stack.NX, stack.NY))))) + 4
	plan, wide := newFiltering(pool, l.Geometry, l.Filter, l.Geometry.Reach()+float64(spare))
	plan.Offsets = l.Offsets
	top = min(max(l.Top-spare, 0), stack.NY-1)
	filtered = mrcio.NewVolume(wide.Width, max(1, min(l.Top+l.NY+spare, stack.NY)-top), len(l.Views))
	machine.PreferHugePages(filtered.Data)
	return filtered, top, imageops.EachBand(ctx, filtered.NY, nil, func(y int) {
		pool.For(filtered.NZ, func(worker, view int) {
			imageops.StoreBandSection(filtered, y, view, plan.filterBand(worker, view, stack, top+y, l.Views[view]))
		})
	})
}
