package tomo

import (
	"context"
	"math"
	"runtime/debug"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

const sirtChunk = 64 // rows of a band that are updated at a time

// SIRT reconstructs by the simultaneous iterative reconstruction technique. It returns the volume and the number
// of iterations, which is the one that best predicts held-out views.
func SIRT(ctx context.Context, pool *parallel.Pool, views Views, progress parallel.Progress) (*mrcio.Volume, int, error) {
	centred, mean, err := Centre(ctx, pool, views.Geometry, views.Stack)
	if err != nil {
		return nil, 0, err
	}
	// Finding the count costs about as much as two bands of the volume.
	searchShare := 2 * imageops.BandHeight / float64(2*imageops.BandHeight+centred.NY)
	iterations, err := chooseIterations(ctx, pool, views.Geometry, centred, progress.Part(0, searchShare))
	if err != nil {
		return nil, 0, err
	}
	debug.FreeOSMemory() // Otherwise the search's bands would stay in memory beside the new ones.
	volume, err := runSIRT(ctx, pool, views.Geometry, centred, iterations, progress.Part(searchShare, 1))
	imageops.Rescale(volume, 1, mean)
	return volume, iterations, err
}

// runSIRT iterates from a volume of zeros, a band at a time.
func runSIRT(ctx context.Context, pool *parallel.Pool, g Geometry, views *mrcio.Volume, iterations int,
	progress parallel.Progress) (*mrcio.Volume, error) {
	volume := mrcio.NewVolume(g.NX, views.NY, g.NZ)
	s := newSIRTBand(pool, g.Support(0))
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

// chooseIterations holds out every fifth view, and returns the number of iterations after which the other views predict those best, in the
// middle band of y. It stops looking once five more iterations have brought no gain. It needs at least two views.
func chooseIterations(ctx context.Context, pool *parallel.Pool, g Geometry, views *mrcio.Volume, progress parallel.Progress) (int, error) {
	const heldOutEvery, patience, maxIterations = 5, 5, 200
	var seen, heldOut []int
	for rank, view := range ByAngle(g.Angles) {
		if rank%heldOutEvery == min(heldOutEvery/2, len(g.Angles)-1) {
			heldOut = append(heldOut, view)
		} else {
			seen = append(seen, view)
		}
	}
	y := max(0, views.NY-imageops.BandHeight) / 2
	s := newSIRTBand(pool, g.Support(0).Select(seen))
	heldProjector := NewProjector(pool, g.Support(0).Select(heldOut))
	s.start(SelectViews(views, seen), y)
	target, residual := imageops.NewBand(len(heldOut)*g.Width), imageops.NewBand(len(heldOut)*g.Width)
	imageops.LoadBand(pool, target, SelectViews(views, heldOut), y)

	rampEnergy := newRampEnergy(pool, g.Width)
	best, least := 1, math.Inf(1)
	for done := 1; done <= min(maxIterations, best+patience) && ctx.Err() == nil; done++ {
		s.iterate()
		heldProjector.Forward(residual, s.volume)
		simd.CombineRows(residual, imageops.UniformBand(1), target, imageops.UniformBand(-1), residual)
		if energy := rampEnergy(residual); energy < least {
			best, least = done, energy
		}
		progress.Report(1 - math.Exp(-float64(done)/30)) // The end isn't known in advance.
	}
	return best, ctx.Err()
}

// sirtBand is the state of SIRT on one band.
type sirtBand struct {
	pool                      *parallel.Pool
	projector                 *Projector
	perPath, perCoverage      []simd.Tap
	volume, update            []simd.Row
	views, residual, weighted []simd.Row
	scratch                   []simd.Row // a chunk for each worker
}

func newSIRTBand(pool *parallel.Pool, g Geometry) *sirtBand {
	s := &sirtBand{pool: pool, projector: NewProjector(pool, g), scratch: imageops.NewBand(pool.Workers() * sirtChunk)}
	s.perPath, s.perCoverage = reciprocals(s.projector.PathLengths()), reciprocals(s.projector.coverage())
	s.volume, s.views = s.projector.NewBands()
	s.update, s.residual = s.projector.NewBands()
	s.weighted = imageops.NewBand(len(s.views))
	return s
}

// reciprocals returns taps that divide each row by its sum. A ray that only grazes the volume counts as one voxel long.
func reciprocals(sums []float64) []simd.Tap {
	taps := make([]simd.Tap, len(sums))
	for i, sum := range sums {
		taps[i] = simd.Tap{Index: int32(i), First: float32(1 / max(sum, 1))}
	}
	return taps
}

func (s *sirtBand) start(views *mrcio.Volume, y int) {
	imageops.LoadBand(s.pool, s.views, views, y)
	clear(s.volume)
}

func (s *sirtBand) iterate() {
	one := imageops.UniformBand(1)
	s.projector.Forward(s.residual, s.volume)
	simd.CombineRows(s.residual, one, s.views, imageops.UniformBand(-1), s.residual)
	simd.GatherRows(s.weighted, 1, imageops.NewBandWithSpare(s.residual), s.perPath, 1)
	s.projector.Backward(s.update, s.weighted)
	s.pool.Ranges(len(s.volume), sirtChunk, func(worker, start, end int) {
		scratch := s.scratch[worker*sirtChunk:]
		simd.GatherRows(scratch, 1, imageops.NewBandWithSpare(s.update), s.perCoverage[start:end], 1)
		simd.CombineRows(s.volume[start:end], one, s.volume[start:], one, scratch)
	})
}

// newRampEnergy returns a function that sums the squares in a band of views, weighted by the ramp filter. That is the energy of
// the volume that they stand for. A plain sum would favour the low frequencies, which every view repeats.
func newRampEnergy(pool *parallel.Pool, width int) func(views []simd.Row) float64 {
	padding := make([]simd.Tap, fft.GoodSize(width+width/2))
	for u := range width {
		padding[u] = simd.Tap{Index: int32(u), First: 1}
	}
	filters := []*fft.Filter{fft.NewFilter(Filter(RampFilter).gains(len(padding)))}
	for len(filters) < pool.Workers() {
		filters = append(filters, filters[0].Clone())
	}
	return func(views []simd.Row) float64 {
		energies := make([]float64, len(views)/width)
		pool.For(len(energies), func(worker, view int) {
			line := views[view*width:][:width]
			sums := imageops.BandDot(line, filters[worker].Apply(imageops.NewBandWithSpare(line), padding))
			energies[view] = floats.Sum(sums[:])
		})
		return floats.Sum(energies)
	}
}
