package tomo

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

var (
	blurs    = []float64{0.6, 1, 1.5}
	dampings = []float64{0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 4096, 65536}
)

// CrossValidation judges the settings of [Operator.Fit]: it fits a volume to each half of the views, and tests it on the other half.
type CrossValidation struct {
	views     [2]*mrcio.Volume
	operators [2]*Operator
}

// NewCrossValidation takes two halves that show the same volume. For a large volume, pass the views of a band of y.
func NewCrossValidation(pool *parallel.Pool, halves [2]Views) *CrossValidation {
	c := &CrossValidation{}
	for i, half := range halves {
		c.views[i] = half.Stack
		c.operators[i] = NewOperator(pool, half.Geometry)
	}
	return c
}

// Choose returns the prior under which each half's start, once fitted to that half
// in the given number of steps, best predicts the other half. A nil start is zeros.
func (c *CrossValidation) Choose(ctx context.Context, starts [2]*mrcio.Volume, steps int) (Prior, error) {
	prior, _, err := c.search(ctx, starts, trials{blurs, dampings, steps, c.operators[0].geometry.Rays == Slab})
	return prior, err
}

// trials are the priors to try, and how.
type trials struct {
	blurs, dampings []float64 // the dampings rise
	steps           int
	freeOffsets     bool // a constant in a view is no error
}

// search returns the best prior of the trials, and its squared error.
func (c *CrossValidation) search(ctx context.Context, starts [2]*mrcio.Volume, g trials) (best Prior, least float64, err error) {
	errors := make([]float64, len(g.blurs)*len(g.dampings))
	for half, start := range starts {
		if err := c.addErrors(ctx, errors, half, start, g); err != nil {
			return best, math.NaN(), err
		}
	}
	index := floats.MinIdx(errors)
	return Prior{Blur: g.blurs[index/len(g.dampings)], Damping: g.dampings[index%len(g.dampings)]}, errors[index], nil
}

// addErrors adds, for each [blur][damping], the error with which one half predicts the other.
func (c *CrossValidation) addErrors(ctx context.Context, errors []float64, half int, start *mrcio.Volume, g trials) error {
	var spectra [2]*mrcio.Volume
	for i, f := range c.operators {
		var err error
		spectra[i], err = f.residual(ctx, start, c.views[i])
		if err != nil {
			return err
		}
		if err := fft.CosineAlongY(ctx, f.pool, spectra[i], false); err != nil {
			return err
		}
	}
	pool, ny := c.operators[half].pool, spectra[0].NY
	return sideBySide(ctx, pool, len(g.blurs), nil, func(slot int) problemSolver {
		own, other := c.operators[half].forSlot(slot), c.operators[1-half].forSlot(slot)
		s := newBandFit(own, 0, len(g.dampings))
		target, miss := imageops.NewBand(len(other.views)), other.views
		return func(b int) error {
			s.blur.setSigma(g.blurs[b])
			for first := 0; first < ny && ctx.Err() == nil; first += imageops.BandHeight {
				var shifts []lanes
				for _, damping := range g.dampings {
					shifts = append(shifts, s.blur.dampings(damping, first, ny))
				}
				imageops.LoadBand(pool, target, spectra[1-half], first)
				imageops.LoadBand(pool, s.residual, spectra[half], first)
				if err := s.solve(ctx, shifts, g.steps); err != nil {
					return err
				}
				for d := 0; d < len(shifts) && ctx.Err() == nil; d++ {
					other.Forward(miss, s.correction(s.shifted[d].solution))
					simd.CombineRows(miss, imageops.UniformBand(1), target, imageops.UniformBand(-1), miss)
					energies := imageops.BandDot(miss, miss)
					if g.freeOffsets && first == 0 {
						energies[0] -= offsetEnergy(other.geometry, miss)
					}
					errors[b*len(shifts)+d] += floats.Sum(energies[:])
				}
			}
			return nil
		}
	})
}

// offsetEnergy is what a constant in each view explains. It lies in the first lane, at frequency 0.
func offsetEnergy(g Geometry, views []simd.Row) (energy float64) {
	for view := range g.Angles {
		start, end := g.Used(view)
		sum := 0.0
		for u := start; u < end; u++ {
			sum += float64(views[view*g.Width+u][0])
		}
		energy += sum * sum / float64(max(1, end-start))
	}
	return energy
}
