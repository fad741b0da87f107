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

// Halves is a series dealt to two sets, each of which can test what the other gave.
type Halves struct {
	Views      [2]*mrcio.Volume // in the order of [projection.Geometry.Halves]
	Correctors [2]*Corrector
}

// NewHalves splits a series of at least two views. For a large volume, pass a band of y.
func NewHalves(pool *parallel.Pool, g Geometry, views *mrcio.Volume) *Halves {
	h := &Halves{}
	for i, indices := range g.Halves() {
		h.Views[i], h.Correctors[i] = SelectViews(views, indices), NewCorrector(pool, g.Select(indices))
	}
	return h
}

// Choose returns the prior under which each half's start, once fitted to that half
// in the given number of steps, best predicts the other half. A nil start is zeros.
func (h *Halves) Choose(ctx context.Context, starts [2]*mrcio.Volume, steps int) (Prior, error) {
	prior, _, err := h.search(ctx, starts, trials{blurs, dampings, steps, h.Correctors[0].geometry.Rays == Slab})
	return prior, err
}

// trials are the priors to try, and how.
type trials struct {
	blurs, dampings []float64 // the dampings rise
	steps           int
	freeOffsets     bool // a constant in a view is no error
}

// search returns the best prior of the trials, and its squared error.
func (h *Halves) search(ctx context.Context, starts [2]*mrcio.Volume, g trials) (best Prior, least float64, err error) {
	errors := make([]float64, len(g.blurs)*len(g.dampings))
	for half, start := range starts {
		if err := h.addErrors(ctx, errors, half, start, g); err != nil {
			return best, math.NaN(), err
		}
	}
	index := floats.MinIdx(errors)
	return Prior{Blur: g.blurs[index/len(g.dampings)], Damping: g.dampings[index%len(g.dampings)]}, errors[index], nil
}

// addErrors adds, for each [blur][damping], the error with which one half predicts the other.
func (h *Halves) addErrors(ctx context.Context, errors []float64, half int, start *mrcio.Volume, g trials) error {
	var spectra [2]*mrcio.Volume
	for i, f := range h.Correctors {
		var err error
		spectra[i], err = f.Residual(ctx, start, h.Views[i])
		if err != nil {
			return err
		}
		if err := fft.CosineAlongY(ctx, f.pool, spectra[i], false); err != nil {
			return err
		}
	}
	pool, ny := h.Correctors[half].pool, spectra[0].NY
	return sideBySide(ctx, pool, len(g.blurs), nil, func(slot int) problemSolver {
		own, other := h.Correctors[half].forSlot(slot), h.Correctors[1-half].forSlot(slot)
		s := newSolver(own, newBlur(pool, own.geometry, 0), len(g.dampings))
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
				s.solve(ctx, shifts, g.steps)
				for d := 0; d < len(shifts) && ctx.Err() == nil; d++ {
					other.projector.Forward(miss, s.correction(s.solutions[d]))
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
