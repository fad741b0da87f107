package align

import (
	"math"
	"slices"
)

// leastSharpness is the skewness below which a volume says nothing of its focus. Noise stays under a third of it.
const leastSharpness = 0.1

// newFocus makes a volume that holds the specimen as the model sees it, with room to spare.
func (a *aligner) newFocus() *Focus {
	field := a.model.Field
	bottom, top := a.comparison.Profile.Faces()
	rise := field[1] * math.Abs(math.Tan(a.model.Shared[XAxisTilt]*math.Pi/180))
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
	trial := d.clone()
	trial.correct(focused, found)
	for _, part := range slices.DeleteFunc(smoothParts, func(part []float64) bool { return !fit.supports(part) }) {
		add(focused, 1, part)
	}
	// A solid with no features has edges that a false alignment makes sharper, but then neighbours no longer match.
	const leastShare = 0.75
	if a.comparison.Measure(focused).Support() > leastShare*a.evidence.Support() {
		*a.model, d.doubts = *focused, trial.doubts
		if fit.hasCentres() && !a.isFilamentous {
			a.boundMisfits(fit.modes, found)
		}
	}
	return nil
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
