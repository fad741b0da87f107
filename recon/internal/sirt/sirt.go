// Package sirt is the simultaneous iterative reconstruction technique, the baseline that users know.
package sirt

import (
	"context"
	"math"
	"runtime/debug"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/simd"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

const (
	maxIterations = 200
	// heldOutEvery is how sparse the views are that judge the iterations.
	heldOutEvery = 5
	chunk        = 64 // rows that are weighed at a time
)

// Run iterates for as long as that helps to predict views that are left out. It returns the volume and that count.
func Run(ctx context.Context, pool *parallel.Pool, views projection.Views, progress cost.Progress) (*mrcio.Volume, int, error) {
	centred, mean, err := leastsquares.Centre(ctx, pool, views.Geometry, views.Stack)
	if err != nil {
		return nil, 0, err
	}
	// Finding the count costs about as much as two bands of the volume.
	chosen := 2 * band.Height / float64(2*band.Height+centred.NY)
	iterations, err := chooseIterations(ctx, pool, views.Geometry, centred, progress.Part(0, chosen))
	if err != nil {
		return nil, 0, err
	}
	debug.FreeOSMemory() // The search's bands would otherwise stay beside the new ones.
	volume, err := reconstruct(ctx, pool, views.Geometry, centred, iterations, progress.Part(chosen, 1))
	grid.Rescale(volume, 1, mean)
	return volume, iterations, err
}

// reconstruct runs the iterations from a volume of zeros, and reports the share done to progress.
func reconstruct(ctx context.Context, pool *parallel.Pool, g projection.Geometry, views *mrcio.Volume, iterations int, progress func(float64)) (*mrcio.Volume, error) {
	volume, s := mrcio.NewVolume(g.NX, views.NY, g.NZ), newState(pool, enclosing(g))
	width := s.projector.Geometry().NX
	return volume, band.Each(ctx, views.NY, nil, func(y int) {
		s.start(views, y)
		for done := 1; done <= iterations && ctx.Err() == nil; done++ {
			s.iterate()
			progress((float64(y) + float64(min(band.Height, views.NY-y)*done)/float64(iterations)) / float64(views.NY))
		}
		pool.For(g.NZ, func(_, z int) { band.StoreSection(volume, y, z, s.volume[z*width+(width-g.NX)/2:]) })
	})
}

// chooseIterations leaves some views out, and returns the count after which the
// rest predict them best, in the middle band of y. It needs two views or more.
func chooseIterations(ctx context.Context, pool *parallel.Pool, g projection.Geometry, views *mrcio.Volume, progress func(float64)) (int, error) {
	var seen, heldOut []int
	for rank, view := range projection.ByAngle(g.Angles) {
		if rank%heldOutEvery == min(heldOutEvery/2, len(g.Angles)-1) {
			heldOut = append(heldOut, view)
		} else {
			seen = append(seen, view)
		}
	}
	y := max(0, views.NY-band.Height) / 2
	s, judge := newState(pool, enclosing(g).Select(seen)), projection.New(pool, enclosing(g).Select(heldOut))
	s.start(projection.SelectViews(views, seen), y)
	target, miss := band.New(len(heldOut)*g.Width), band.New(len(heldOut)*g.Width)
	band.Load(pool, target, projection.SelectViews(views, heldOut), y)

	meter := wbp.NewMeter(pool, g.Width)
	best, least := 1, math.Inf(1)
	for done := 1; done <= min(maxIterations, best+5) && ctx.Err() == nil; done++ {
		s.iterate()
		judge.Forward(miss, s.volume)
		simd.CombineRows(miss, band.Uniform(1), target, band.Uniform(-1), miss)
		if energy := meter.Energy(miss); energy < least {
			best, least = done, energy
		}
		progress(1 - math.Exp(-float64(done)/30)) // the end isn't known
	}
	return best, ctx.Err()
}

// enclosing is the geometry that is iterated. A slab is made wide enough to hold what every ray meets.
func enclosing(g projection.Geometry) projection.Geometry {
	if g.Rays == projection.Slab {
		return g.Widened()
	}
	return g
}

// state is the iteration on one band.
type state struct {
	pool                      *parallel.Pool
	projector                 *projection.Projector
	perPath, perCoverage      []simd.Tap
	volume, update            []simd.Row
	views, residual, weighted []simd.Row
	scratch                   []simd.Row // a chunk for each worker
}

func newState(pool *parallel.Pool, g projection.Geometry) *state {
	s := &state{pool: pool, projector: projection.New(pool, g), scratch: band.New(pool.Workers() * chunk)}
	s.perPath, s.perCoverage = reciprocals(s.projector.PathLengths()), reciprocals(s.projector.Coverage())
	s.volume, s.views = s.projector.NewBands()
	s.update, s.residual = s.projector.NewBands()
	s.weighted = band.New(len(s.views))
	return s
}

// reciprocals divides each row by its sum. A ray that only grazes the volume counts as one voxel long.
func reciprocals(sums []float64) []simd.Tap {
	taps := make([]simd.Tap, len(sums))
	for i, sum := range sums {
		taps[i] = simd.Tap{Index: int32(i), First: float32(1 / max(sum, 1))}
	}
	return taps
}

func (s *state) start(views *mrcio.Volume, y int) {
	band.Load(s.pool, s.views, views, y)
	clear(s.volume)
}

func (s *state) iterate() {
	one := band.Uniform(1)
	s.projector.Forward(s.residual, s.volume)
	simd.CombineRows(s.residual, one, s.views, band.Uniform(-1), s.residual)
	simd.GatherRows(s.weighted, 1, band.WithSpare(s.residual), s.perPath, 1)
	s.projector.Backward(s.update, s.weighted)
	s.pool.Ranges(len(s.volume), chunk, func(worker, start, end int) {
		scratch := s.scratch[worker*chunk:]
		simd.GatherRows(scratch, 1, band.WithSpare(s.update), s.perCoverage[start:end], 1)
		simd.CombineRows(s.volume[start:end], one, s.volume[start:], one, scratch)
	})
}
