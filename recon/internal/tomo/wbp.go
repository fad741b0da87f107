package tomo

import (
	"context"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/machine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// taperShare is how far a view's edge pixels are extended, fading to 0, as a share of the view's width.
const taperShare = 0.25

// WBP reconstructs stacks of one geometry by weighted back-projection. The volume has the units of the one that was projected.
type WBP struct {
	pool      *parallel.Pool
	geometry  Geometry
	projector *Projector // of the views with their margins
	padding   []simd.Tap
	first     int // where the margin starts in a padded line
	filter    *fft.Filter
	factors   []float32       // by which each view is multiplied, or nil
	offsets   []float64       // a constant to subtract from each view, or nil
	scratch   []filterScratch // for each worker
}

// filterScratch is a worker's memory for filtering. It is made on first use, since a small stack occupies only a few of many workers.
type filterScratch struct {
	filter *fft.Filter
	line   []simd.Row // one view's band
}

// NewWBP returns a WBP whose views share the measured range between them. For half of the views, pass the whole
// series' range, so that the volume keeps its units. The geometry's ray model is ignored.
func NewWBP(pool *parallel.Pool, g Geometry, filter Filter, measured TiltRange) *WBP {
	p, wide := newFiltering(pool, g, filter, g.Reach())
	p.projector = NewInterpolator(pool, wide, weights(g.Angles, measured))
	return p
}

// WithFilter returns a WBP with another filter, which shares this one's projector.
func (p WBP) WithFilter(filter Filter) *WBP {
	p.filter = fft.NewFilter(filter.gains(len(p.padding)))
	p.scratch = make([]filterScratch, len(p.scratch))
	return &p
}

// Restrained returns a WBP in which no view weighs much more than the median. A view beside a gap then no longer
// stands in for the missing views, which would make an iteration overshoot in its direction.
func (p WBP) Restrained(measured TiltRange) *WBP {
	const mostOverMedian = 1.75
	shares := weights(p.geometry.Angles, measured)
	most := mostOverMedian * slices.Sorted(slices.Values(shares))[len(shares)/2]
	p.factors = nil
	for _, share := range shares {
		p.factors = append(p.factors, float32(most/max(share, most)))
	}
	return &p
}

// newFiltering returns a WBP that can filter but has no projector yet, and the geometry of the filtered views.
// Those extend to the given reach from their centre.
func newFiltering(pool *parallel.Pool, g Geometry, filter Filter, reach float64) (*WBP, Geometry) {
	// Filtering spreads a view beyond its edges, and corner voxels land there.
	margin := max(0, int(reach-float64(g.Width-1)/2)+2)
	wide := g
	wide.Width += 2 * margin
	taper := taperShare * float64(g.Width)
	size := fft.GoodSize(g.Width + 2*int(math.Ceil(taper)) + wide.Width) // This is long enough that nothing wraps round.
	left := (size - g.Width) / 2

	p := &WBP{pool: pool, geometry: g, first: left - margin, padding: make([]simd.Tap, size)}
	for i := range p.padding {
		pixel := min(max(i-left, 0), g.Width-1)
		outside := max(0, math.Abs(float64(i-left-pixel))-0.5)
		fade := 0.5 + 0.5*math.Cos(math.Pi*min(outside/taper, 1))
		p.padding[i] = simd.Tap{Index: int32(pixel), First: float32(fade)}
	}
	p.filter = fft.NewFilter(filter.gains(size))
	p.scratch = make([]filterScratch, pool.Workers())
	return p, wide
}

// Reconstruct returns the volume of a stack. It reports the share done to progress.
func (p *WBP) Reconstruct(ctx context.Context, views *mrcio.Volume, progress parallel.Progress) (*mrcio.Volume, error) {
	if views.NX != p.geometry.Width || views.NZ != len(p.geometry.Angles) {
		panic("tomo: the stack doesn't have the geometry's shape")
	}
	volume := mrcio.NewVolume(p.geometry.NX, views.NY, p.geometry.NZ)
	machine.PreferHugePages(volume.Data)
	volume.VoxelSize = views.VoxelSize
	volumeBand, filtered := p.projector.NewBands()
	width := p.projector.Geometry().Width
	return volume, imageops.EachBand(ctx, views.NY, progress, func(y int) {
		p.pool.For(views.NZ, func(worker, view int) {
			copy(filtered[view*width:], p.filterBand(worker, view, views, y, view)[:width])
		})
		p.projector.Backward(volumeBand, filtered)
		imageops.StoreBand(p.pool, volume, y, volumeBand)
	})
}

// filterBand filters the band of a view at line y, which it reads from the given section of a stack. The result
// starts at the left margin, and is valid until the worker's next call.
func (p *WBP) filterBand(worker, view int, stack *mrcio.Volume, y, section int) []simd.Row {
	own := &p.scratch[worker]
	if own.filter == nil {
		*own = filterScratch{p.filter.Clone(), imageops.NewBand(stack.NX)}
	}
	imageops.LoadBandSection(own.line, stack, y, section)
	factor, offset := float32(1), float32(0)
	if p.factors != nil {
		factor = p.factors[view]
	}
	if p.offsets != nil {
		offset = float32(p.offsets[view])
	}
	if factor != 1 || offset != 0 {
		factors := imageops.UniformBand(factor)
		minusOffset := []simd.Row{*imageops.UniformBand(-offset)}
		for u := range own.line {
			row := own.line[u : u+1]
			simd.CombineRows(row, factors, row, factors, minusOffset)
		}
	}
	return own.filter.Apply(imageops.NewBandWithSpare(own.line), p.padding)[p.first:]
}
