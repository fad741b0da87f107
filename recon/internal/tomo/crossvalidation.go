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

// priorGrid lists the priors to try.
type priorGrid struct {
	blurs, dampings []float64 // the dampings must rise
	steps           int
	freeOffsets     bool // a constant in a view doesn't count as an error
}

// Choose returns the prior under which each half's start, once fitted to that half in
// the given number of steps, best predicts the other half. A nil start counts as zeros.
func (c *CrossValidation) Choose(ctx context.Context, starts [2]*mrcio.Volume, steps int) (Prior, error) {
	prior, _, err := c.search(ctx, starts, priorGrid{
		blurs:       []float64{0.6, 1, 1.5},
		dampings:    []float64{0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 4096, 65536},
		steps:       steps,
		freeOffsets: c.operators[0].geometry.Rays == Slab,
	})
	return prior, err
}

// search returns the best prior of a grid, and its squared error.
func (c *CrossValidation) search(ctx context.Context, starts [2]*mrcio.Volume, grid priorGrid) (Prior, float64, error) {
	errors := make([]float64, len(grid.blurs)*len(grid.dampings))
	for half, start := range starts {
		if err := c.addErrors(ctx, errors, half, start, grid); err != nil {
			return Prior{}, math.NaN(), err
		}
	}
	best := floats.MinIdx(errors)
	return Prior{Blur: grid.blurs[best/len(grid.dampings)], Damping: grid.dampings[best%len(grid.dampings)]}, errors[best], nil
}

// addErrors adds, for each [blur][damping], the squared error with which one half predicts the other.
func (c *CrossValidation) addErrors(ctx context.Context, errors []float64, half int, start *mrcio.Volume, grid priorGrid) (err error) {
	var spectra [2]*mrcio.Volume
	pool := c.operators[half].pool
	for i, operator := range c.operators {
		spectra[i], err = operator.residual(ctx, start, c.views[i])
		if err != nil {
			return err
		}
		if err := fft.CosineAlongY(ctx, pool, spectra[i], false); err != nil {
			return err
		}
	}
	return sideBySide(ctx, pool, len(grid.blurs), nil, func(slot int) problemSolver {
		own, other := c.operators[half].forSlot(slot), c.operators[1-half].forSlot(slot)
		fit := newBandFit(own, 0, len(grid.dampings))
		target := imageops.NewBand(len(other.views))
		residual := other.views
		return func(blur int) error {
			fit.blur.setSigma(grid.blurs[blur])
			for y := 0; y < spectra[half].NY; y += imageops.BandHeight {
				var dampings []lanes
				for _, damping := range grid.dampings {
					dampings = append(dampings, fit.blur.dampings(damping, y, spectra[half].NY))
				}
				imageops.LoadBand(pool, target, spectra[1-half], y)
				imageops.LoadBand(pool, fit.residual, spectra[half], y)
				if err := fit.solve(ctx, dampings, grid.steps); err != nil {
					return err
				}
				for i := 0; i < len(dampings) && ctx.Err() == nil; i++ {
					other.Forward(residual, fit.correction(fit.shifted[i].solution))
					simd.CombineRows(residual, imageops.UniformBand(1), target, imageops.UniformBand(-1), residual)
					energies := imageops.BandDot(residual, residual)
					if grid.freeOffsets && y == 0 {
						energies[0] -= offsetEnergy(other.geometry, residual)
					}
					errors[blur*len(dampings)+i] += floats.Sum(energies[:])
				}
			}
			return nil
		}
	})
}

// offsetEnergy returns the energy that a constant in each view explains. That lies in the first lane, which is frequency 0 along y.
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

// Preference returns how far, from 0 to 1, each half's start should move towards its alternative, counting only a gain that is clearly
// more than noise. Both volumes are fitted to their own half and tested on the other. It overwrites the alternatives.
func (c *CrossValidation) Preference(ctx context.Context, starts, alternatives [2]*mrcio.Volume,
	prior Prior, steps int) (float64, error) {
	const standardErrors = 3
	var residuals [2][2]*mrcio.Volume // of each half's start and alternative
	err := sideBySide(ctx, c.operators[0].pool, len(starts), nil, func(slot int) problemSolver {
		return func(half int) (err error) {
			own, other := c.operators[half].forSlot(slot), c.operators[1-half].forSlot(slot)
			for i, volume := range []*mrcio.Volume{imageops.Copy(starts[half]), alternatives[half]} {
				if err := own.Fit(ctx, volume, c.views[half], prior, steps, nil); err != nil {
					return err
				}
				residuals[half][i], err = other.residual(ctx, volume, c.views[1-half])
				if err != nil {
					return err
				}
			}
			return nil
		}
	})
	if err != nil {
		return 0, err
	}
	var gain, changeEnergy, residualEnergy, count float64
	for _, pair := range residuals {
		// The fit is linear, so the residual changes in proportion to the move.
		residual, change := pair[0].Data, pair[1].Data
		imageops.AddScaled(change, -1, residual)
		gain -= imageops.Dot(residual, change)
		changeEnergy += imageops.Energy(change)
		residualEnergy += imageops.Energy(residual)
		count += float64(len(residual))
	}
	if changeEnergy == 0 {
		return 0, nil
	}
	return Clamp(gain/changeEnergy-standardErrors*math.Sqrt(residualEnergy/count/changeEnergy), 0, 1), nil
}
