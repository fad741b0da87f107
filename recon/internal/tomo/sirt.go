package tomo

import (
	"context"
	"math"
	"runtime/debug"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// This file is the simultaneous iterative reconstruction technique, the baseline that users know.

const (
	maxIterations = 200
	// heldOutEvery is how sparse the views are that judge the iterations.
	heldOutEvery = 5
	chunk        = 64 // rows that are weighed at a time
)

// SIRT iterates for as long as that helps to predict views that are left out. It returns the volume and that count.
func SIRT(ctx context.Context, pool *parallel.Pool, views Views, progress parallel.Progress) (*mrcio.Volume, int, error) {
	centred, mean, err := Centre(ctx, pool, views.Geometry, views.Stack)
	if err != nil {
		return nil, 0, err
	}
	// Finding the count costs about as much as two bands of the volume.
	chosen := 2 * imageops.BandHeight / float64(2*imageops.BandHeight+centred.NY)
	iterations, err := chooseIterations(ctx, pool, views.Geometry, centred, progress.Part(0, chosen))
	if err != nil {
		return nil, 0, err
	}
	debug.FreeOSMemory() // The search's bands would otherwise stay beside the new ones.
	volume, err := reconstruct(ctx, pool, views.Geometry, centred, iterations, progress.Part(chosen, 1))
	imageops.Rescale(volume, 1, mean)
	return volume, iterations, err
}

// reconstruct runs the iterations from a volume of zeros, and reports the share done to progress.
func reconstruct(ctx context.Context, pool *parallel.Pool, g Geometry, views *mrcio.Volume, iterations int, progress parallel.Progress) (*mrcio.Volume, error) {
	volume, s := mrcio.NewVolume(g.NX, views.NY, g.NZ), newState(pool, g.Support(0))
	width := s.projector.Geometry().NX
	return volume, imageops.EachBand(ctx, views.NY, nil, func(y int) {
		s.start(views, y)
		for done := 1; done <= iterations && ctx.Err() == nil; done++ {
			s.iterate()
			progress.Report((float64(y) + float64(min(imageops.BandHeight, views.NY-y)*done)/float64(iterations)) / float64(views.NY))
		}
		pool.For(g.NZ, func(_, z int) { imageops.StoreBandSection(volume, y, z, s.volume[z*width+(width-g.NX)/2:]) })
	})
}

// chooseIterations leaves some views out, and returns the count after which the
// rest predict them best, in the middle band of y. It needs two views or more.
func chooseIterations(ctx context.Context, pool *parallel.Pool, g Geometry, views *mrcio.Volume, progress parallel.Progress) (int, error) {
	var seen, heldOut []int
	for rank, view := range ByAngle(g.Angles) {
		if rank%heldOutEvery == min(heldOutEvery/2, len(g.Angles)-1) {
			heldOut = append(heldOut, view)
		} else {
			seen = append(seen, view)
		}
	}
	y := max(0, views.NY-imageops.BandHeight) / 2
	s, judge := newState(pool, g.Support(0).Select(seen)), NewProjector(pool, g.Support(0).Select(heldOut))
	s.start(SelectViews(views, seen), y)
	target, miss := imageops.NewBand(len(heldOut)*g.Width), imageops.NewBand(len(heldOut)*g.Width)
	imageops.LoadBand(pool, target, SelectViews(views, heldOut), y)

	meter := NewMeter(pool, g.Width)
	best, least := 1, math.Inf(1)
	for done := 1; done <= min(maxIterations, best+5) && ctx.Err() == nil; done++ {
		s.iterate()
		judge.Forward(miss, s.volume)
		simd.CombineRows(miss, imageops.UniformBand(1), target, imageops.UniformBand(-1), miss)
		if energy := meter.Energy(miss); energy < least {
			best, least = done, energy
		}
		progress.Report(1 - math.Exp(-float64(done)/30)) // the end isn't known
	}
	return best, ctx.Err()
}

// state is the iteration on one band.
type state struct {
	pool                      *parallel.Pool
	projector                 *Projector
	perPath, perCoverage      []simd.Tap
	volume, update            []simd.Row
	views, residual, weighted []simd.Row
	scratch                   []simd.Row // a chunk for each worker
}

func newState(pool *parallel.Pool, g Geometry) *state {
	s := &state{pool: pool, projector: NewProjector(pool, g), scratch: imageops.NewBand(pool.Workers() * chunk)}
	s.perPath, s.perCoverage = reciprocals(s.projector.PathLengths()), reciprocals(s.projector.Coverage())
	s.volume, s.views = s.projector.NewBands()
	s.update, s.residual = s.projector.NewBands()
	s.weighted = imageops.NewBand(len(s.views))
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
	imageops.LoadBand(s.pool, s.views, views, y)
	clear(s.volume)
}

func (s *state) iterate() {
	one := imageops.UniformBand(1)
	s.projector.Forward(s.residual, s.volume)
	simd.CombineRows(s.residual, one, s.views, imageops.UniformBand(-1), s.residual)
	simd.GatherRows(s.weighted, 1, imageops.NewBandWithSpare(s.residual), s.perPath, 1)
	s.projector.Backward(s.update, s.weighted)
	s.pool.Ranges(len(s.volume), chunk, func(worker, start, end int) {
		scratch := s.scratch[worker*chunk:]
		simd.GatherRows(scratch, 1, imageops.NewBandWithSpare(s.update), s.perCoverage[start:end], 1)
		simd.CombineRows(s.volume[start:end], one, s.volume[start:], one, scratch)
	})
}
