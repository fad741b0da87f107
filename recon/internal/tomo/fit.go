package tomo

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// SolverSteps is enough steps of conjugate gradients for a final [Operator.Fit].
const SolverSteps = 25

// Prior says which corrections to a volume are likely.
type Prior struct {
	Blur    float64 // the Gaussian's σ, in voxels
	Damping float64 // the noise's variance over that of the correction before its blur; above 0
	// Withheld is the share of the correction that is not made.
	Withheld float64
}

// residual returns the views minus the volume's projection. A nil volume counts as zeros. For a slab, the residual
// is 0 on the rays that leave through the sides, and each view's mean is removed from it.
func (o *Operator) residual(ctx context.Context, volume, views *mrcio.Volume) (residual *mrcio.Volume, err error) {
	g := o.geometry
	if views.NX != g.Width || views.NZ != len(g.Angles) || volume != nil && imageops.BoxOf(volume) != (Views{g, views}).Box() {
		panic("tomo: the data don't have the geometry's shape")
	}
	if volume == nil {
		residual = mrcio.NewVolume(views.NX, views.NY, views.NZ)
	} else {
		residual, err = o.Project(ctx, volume)
		if err != nil {
			return nil, err
		}
	}
	o.pool.For(views.NZ, func(_, view int) {
		section := residual.Section(view)
		for i, value := range views.Section(view) {
			section[i] = value - section[i]
		}
		if g.Rays == Slab {
			start, end := g.Used(view)
			centreColumns(section, g.Width, start, end)
		}
	})
	return residual, nil
}

// centreColumns removes the mean of an image's columns from start to before end, and clears the rest.
func centreColumns(image []float32, width, start, end int) {
	sum := 0.0
	for line := 0; line < len(image); line += width {
		for _, value := range image[line+start : line+end] {
			sum += float64(value)
		}
	}
	mean := sum / float64(max(1, len(image)/width*(end-start)))
	for line := 0; line < len(image); line += width {
		clear(image[line : line+start])
		clear(image[line+end : line+width])
		for i := line + start; i < line+end; i++ {
			image[i] = float32(float64(image[i]) - mean)
		}
	}
}

// Fit makes a volume agree with its views by damped least squares, in place.
//
// The correction to the volume is G d, where G is a Gaussian blur and d minimises |P(volume + G d) - views|² + damping |d|².
// A cosine transform along y turns G into a gain for each frequency, and commutes with P. So each frequency is a 2D problem
// of its own, and a volume of any height is fitted a band at a time, with no overlap and no seam.
func (o *Operator) Fit(ctx context.Context, volume, views *mrcio.Volume, prior Prior, steps int, progress parallel.Progress) error {
	// The same stack holds the residual, then its spectrum, and then the solution.
	stack, err := o.residual(ctx, volume, views)
	if err != nil {
		return err
	}
	if err := fft.CosineAlongY(ctx, o.pool, stack, false); err != nil {
		return err
	}
	first := newBandFit(o, prior.Blur, 1)
	err = sideBySide(ctx, o.pool, imageops.BandCount(stack.NY), progress, func(slot int) problemSolver {
		fit := first
		if slot > 0 {
			fit = newBandFit(o.newOperator(), prior.Blur, 1)
		}
		return func(band int) error {
			y := band * imageops.BandHeight
			imageops.LoadBand(o.pool, fit.residual, stack, y)
			err := fit.solve(ctx, []lanes{fit.blur.dampings(prior.Damping, y, stack.NY)}, steps)
			imageops.StoreBand(o.pool, stack, y, fit.shifted[0].solution)
			return err
		}
	})
	if err != nil {
		return err
	}
	if err := fft.CosineAlongY(ctx, o.pool, stack, true); err != nil {
		return err
	}
	return imageops.EachBand(ctx, stack.NY, nil, func(y int) {
		o.backProjectBand(stack, y)
		first.blur.apply(o.volume)
		o.addBand(volume, y, float32(1-prior.Withheld))
	})
}

// bandFit solves (K + damping) x = residual for a band, where K = P G G' P'. The correction to the volume is then G G' P' x.
// With K as the preconditioner it takes the same steps as least squares on the volume would, but with vectors the size of the views.
//
// The solver's shifted solutions are x for each damping, and its own solution is K x for the least one.
type bandFit struct {
	solver[[]simd.Row]
	operator *Operator
	blur     *blur
}

// newBandFit returns a fit with room for the given number of dampings. It uses the operator's bands as scratch memory.
func newBandFit(o *Operator, sigma float64, dampings int) *bandFit {
	newBand := func() []simd.Row { return imageops.NewBand(len(o.views)) }
	f := &bandFit{operator: o, blur: newBlur(o.pool, o.geometry, sigma)}
	f.solver = solver[[]simd.Row]{
		pool: o.pool, solution: newBand(), residual: newBand(), direction: newBand(), scratch: o.views,
		precondition: func(dst, src []simd.Row) error {
			o.Forward(dst, f.correction(src))
			return nil
		},
		dot: func(a, b []simd.Row) lanes { return imageops.BandDot(a, b) },
		combine: func(dst []simd.Row, kept, added lanes, src []simd.Row) {
			simd.CombineRows(dst, added.row(), src, kept.row(), dst)
		},
	}
	for range dampings {
		f.shifted = append(f.shifted, shiftedSolution[[]simd.Row]{solution: newBand(), direction: newBand()})
	}
	return f
}

// correction returns G G' P' x, which it writes to the operator's band of the volume.
func (f *bandFit) correction(x []simd.Row) []simd.Row {
	f.operator.Backward(f.operator.volume, x)
	f.blur.apply(f.operator.volume)
	return f.operator.volume
}

// solve starts from zeros and overwrites the residual. The least damping must come first.
func (f *bandFit) solve(ctx context.Context, dampings []lanes, steps int) error {
	clear(f.solution)
	clear(f.direction)
	for i, damping := range dampings {
		floats.SubTo(f.shifted[i].shift[:], damping[:], dampings[0][:])
		clear(f.shifted[i].solution)
		clear(f.shifted[i].direction)
	}
	// The matrix is 1 + damping K⁻¹. It needs no inverse, since the solver's direction is K times the first shifted one.
	one := imageops.UniformBand(1)
	least := dampings[0].row()
	f.matrix = func(dst, direction []simd.Row) error {
		simd.CombineRows(dst, one, direction, least, f.shifted[0].direction)
		return nil
	}
	return f.run(ctx, steps)
}

// problemSolver solves the problem with an index, in memory of its own.
type problemSolver func(problem int) error

// sideBySide solves count problems, several at a time if one can't keep the pool busy. Each slot for a
// concurrent problem gets its solver from one call of start.
func sideBySide(ctx context.Context, pool *parallel.Pool, count int, progress parallel.Progress, start func(slot int) problemSolver) error {
	const busy = 12 // the workers that one solver keeps busy, since it has a task for each view and serial steps between
	slots := make([]problemSolver, min(count, (pool.Workers()+busy-1)/busy))
	for done := 0; done < count; {
		round := min(len(slots), count-done)
		err := pool.Branch(round, func(slot int) error {
			if slots[slot] == nil {
				slots[slot] = start(slot)
			}
			return cmp.Or(slots[slot](done+slot), ctx.Err())
		})
		if err != nil {
			return err
		}
		done += round
		progress.Report(float64(done) / float64(count))
	}
	return nil
}

// forSlot returns the operator itself for the first slot. Any other slot gets bands of its own.
func (o *Operator) forSlot(slot int) *Operator {
	if slot == 0 {
		return o
	}
	return o.newOperator()
}
