package tomo

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// System is the left side of linear equations A y = b, such as the normal equations of a projector and its transpose.
// Both maps must be symmetric and positive definite. Each sets dst, which has the shape of src, and leaves src as it is.
type System struct {
	Matrix         func(dst, src *mrcio.Volume) error // A
	Preconditioner func(dst, src *mrcio.Volume) error // a cheap approximation of the inverse of A, or nil
}

// Solve takes steps of conjugate gradients from the given solution, which it improves in place.
// The residual must be b - A solution, and is overwritten.
func (s System) Solve(ctx context.Context, solution, residual *mrcio.Volume, steps int) error {
	if s.Preconditioner == nil {
		s.Preconditioner = func(dst, src *mrcio.Volume) error {
			copy(dst.Data, src.Data)
			return nil
		}
	}
	box := imageops.BoxOf(residual)
	solver := solver[*mrcio.Volume]{
		matrix: s.Matrix, precondition: s.Preconditioner,
		solution: solution, residual: residual, direction: box.NewVolume(), scratch: box.NewVolume(),
		// A volume is a single problem, so only the first lane is used.
		dot: func(a, b *mrcio.Volume) lanes { return lanes{imageops.Dot(a.Data, b.Data)} },
		combine: func(dst *mrcio.Volume, kept, added lanes, src *mrcio.Volume) {
			if kept[0] != 1 {
				blas32.Scal(float32(kept[0]), blas32.Vector{N: len(dst.Data), Data: dst.Data, Inc: 1})
			}
			imageops.AddScaled(dst.Data, float32(added[0]), src.Data)
		},
	}
	return solver.run(ctx, steps)
}

// lanes holds a number for each of the independent problems that are solved side by side, one in each lane of a band.
type lanes [simd.RowLanes]float64

func uniformLanes(value float64) lanes { return lanes(slices.Repeat([]float64{value}, simd.RowLanes)) }

func (l *lanes) row() *simd.Row {
	var row simd.Row
	for lane, value := range l {
		row[lane] = float32(value)
	}
	return &row
}

// solver is preconditioned conjugate gradients on vectors of type V. With a matrix A and a preconditioner M, it solves A y = b.
//
// That is the same as (A M) x = b with y = M x, whose Krylov space doesn't change when a multiple of the identity is added to
// A M. So the same steps also give x for any number of such shifts, with no further use of A or M.
type solver[V any] struct {
	pool                 *parallel.Pool
	matrix, precondition func(dst, src V) error
	dot                  func(a, b V) lanes
	combine              func(dst V, kept, added lanes, src V) // sets dst to kept dst + added src

	solution, residual, direction, scratch V // the direction starts as zeros
	shifted                                []shiftedSolution[V]
}

// shiftedSolution is the x of (A M + shift) x = b. Its vectors start as zeros.
type shiftedSolution[V any] struct {
	shift               lanes // not negative
	solution, direction V
	ratio, shrink       lanes // its residual over the solver's own, and the last step's factor in that ratio
}

// converged is the share of its first energy at which a residual holds only rounding errors.
const converged = 1e-9

// run takes the given number of steps, or fewer if every lane has converged.
func (s *solver[V]) run(ctx context.Context, steps int) error {
	one := uniformLanes(1)
	for i := range s.shifted {
		s.shifted[i].ratio, s.shifted[i].shrink = one, one
	}
	c := coefficients{length: one}
	for range steps {
		if err := s.precondition(s.scratch, s.residual); err != nil {
			return err
		}
		c.setBeta(s.dot(s.residual, s.scratch))
		s.combine(s.direction, c.beta, one, s.scratch)
		s.pool.For(len(s.shifted), func(_, i int) {
			x := &s.shifted[i]
			s.combine(x.direction, x.beta(&c), x.ratio, s.residual)
		})

		if err := s.matrix(s.scratch, s.direction); err != nil {
			return err
		}
		c.setLength(s.dot(s.scratch, s.direction))
		if c.length == (lanes{}) || ctx.Err() != nil {
			break
		}
		s.combine(s.solution, one, c.length, s.direction)
		s.combine(s.residual, one, c.minusLength, s.scratch)
		s.pool.For(len(s.shifted), func(_, i int) {
			x := &s.shifted[i]
			s.combine(x.solution, one, x.advance(&c), x.direction)
		})
	}
	return ctx.Err()
}

// coefficients are the scalars of a step of conjugate gradients.
type coefficients struct {
	energy, firstEnergy lanes // the residual times its preconditioned self
	beta                lanes // the share of the last direction that the next one keeps
	length, minusLength lanes // α and -α, which are 0 once a lane has converged
	carried             lanes // α β over the last step's α
}

func (c *coefficients) setBeta(energy lanes) {
	for lane, last := range c.energy {
		c.beta[lane] = 0
		if last == 0 {
			c.firstEnergy[lane] = max(energy[lane], 0)
		} else if c.length[lane] > 0 {
			c.beta[lane] = energy[lane] / last
		}
	}
	c.energy = energy
}

func (c *coefficients) setLength(curvature lanes) {
	for lane, last := range c.length {
		length := 0.0
		c.carried[lane] = 0
		if last > 0 && curvature[lane] > 0 && c.energy[lane] > converged*c.firstEnergy[lane] {
			length = c.energy[lane] / curvature[lane]
			c.carried[lane] = length * c.beta[lane] / last
		}
		c.length[lane], c.minusLength[lane] = length, -length
	}
}

func (x *shiftedSolution[V]) beta(c *coefficients) (beta lanes) {
	for lane, shrink := range x.shrink {
		if x.ratio[lane] > 0 {
			beta[lane] = c.beta[lane] * shrink * shrink
		}
	}
	return beta
}

// advance updates the ratio for the solver's latest step, and returns the length of the shifted solution's own step.
func (x *shiftedSolution[V]) advance(c *coefficients) (length lanes) {
	for lane, shift := range x.shift {
		shrink := 1 / (1 + c.length[lane]*shift + c.carried[lane]*(1-x.shrink[lane]))
		x.shrink[lane] = shrink
		x.ratio[lane] *= shrink
		if x.ratio[lane] < converged { // It stops here, before its vectors become denormal and slow.
			x.ratio[lane] = 0
		}
		length[lane] = c.length[lane] * shrink
	}
	return length
}
