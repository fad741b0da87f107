package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/internal/matching"
)

// leastSharpness is the skewness below which a volume says nothing of its focus. Noise stays under a third of it.
const leastSharpness = 0.1

// newFocus makes a volume that holds the specimen as the model sees it, with room to spare.
func (a *aligner) newFocus() *matching.Focus {
	field := a.model.Field
	bottom, top := a.comparison.Profile.Faces()
	rise := field[1] * math.Abs(math.Tan(a.model.Shared[matching.XAxisTilt]*math.Pi/180))
	thickness := min(max(1.3*(top-bottom)+rise, field[0]/4), field[0])
	if a.model.IsRound {
		thickness = 0.8 * field[0]
	}
	return a.views.NewFocus(a.model, thickness)
}

// bringIntoFocus corrects the drift as far as the strips of the field agree on what makes a volume sharper.
func (a *aligner) bringIntoFocus(d *drift) error {
	// A specimen's shape changes its views slowly with the angle, and passes for any term that does so too.
	focused, smoothParts := a.model.Clone(), a.smoothParts()
	for _, part := range smoothParts {
		add(focused, -1, part)
	}
	fit := newFocusFit(focused, a.modesInFocus(d.modes), a.newFocus())
	if !(fit.start.Sum() > leastSharpness) {
		return nil
	}
	if err := a.solve(fit); err != nil {
		return err
	}
	found := estimate{fit.amounts, fit.variances()}
	d.correct(focused, found)
	if fit.hasCentres() && !a.isFilamentous {
		a.boundMisfits(fit.modes, found)
	}
	for _, part := range slices.DeleteFunc(smoothParts, func(part []float64) bool { return !fit.supports(part) }) {
		add(focused, 1, part)
	}
	*a.model = *focused
	return nil
}

// boundMisfits goes by the centres of round things. Each view sees another part of a membrane edge-on, which passes
// for a misfit among neighbours. The centres tell how far single views really lie off, across the axis.
func (a *aligner) boundMisfits(modes []mode, found estimate) {
	const allowance = 2 // for the other axis, and for parts of a view that lie further off than the whole
	offsets, noise := make([]float64, len(a.misfits)), 0.0
	for m, mode := range modes {
		if mode.isAcross() && !mode.isSoft {
			floats.AddScaled(offsets, found.amounts[m], mode.shifts)
			noise += found.variances[m]
		}
	}
	for i, offset := range offsets {
		a.misfits[i] = min(a.misfits[i], allowance*max(math.Abs(offset), math.Sqrt(noise)))
	}
}

// modesInFocus returns the first modes, which a focus can tell.
func (a *aligner) modesInFocus(modes []mode) []mode {
	// Rougher modes would bring the left wall of a tube in some views onto its right wall in others.
	const smoothest = 4
	across := slices.IndexFunc(modes, func(m mode) bool { return !m.isAcross() })
	switch {
	case a.isFilamentous:
		return modes[:min(across, smoothest)]
	case a.isOfFewObjects():
		return modes
	}
	// No shape passes for a shift along the axis. And where the specimen fills the field, the views' slanted edges would turn the axis.
	return modes[:across]
}

// solve takes the centres of round things as evidence too, where there are any.
func (a *aligner) solve(fit *focusFit) error {
	const chance = 0.65                       // the skewness that the centres of a crowded slab stay under
	const usualReach, wholeReach = 0.18, 0.45 // radii, as shares of the field; the time goes with their squares
	goOn := func() error { return a.advance(0.1) }
	if !a.isFilamentous {
		fit.addCentres(usualReach, chance)
		if !fit.hasCentres() && a.model.IsRound {
			fit.addCentres(wholeReach, chance)
		}
		return fit.solve(goOn)
	}
	// Any two parallel walls have a centre between them, so the true centres stand out only once the walls are in focus.
	if err := fit.climb(goOn); err != nil {
		return err
	}
	fit.addCentres(usualReach, 0)
	return fit.solve(goOn)
}
