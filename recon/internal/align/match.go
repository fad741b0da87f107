package align

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// match fits the model from the coarsest binning to the finest that holds any signal.
// The views are raw if they lie as the camera recorded them.
func (a *aligner) match(pool *parallel.Pool, axis Axis, isRaw bool) error {
	stack := a.series.Stack
	if err := Check(stack.NX, stack.NY, len(a.model.views)); err != nil {
		return err
	}
	a.views = newPyramid(pool, stack, a.model, math.MaxInt, isRaw)
	if err := a.advance(0.05); err != nil {
		return err
	}
	err := a.start(axis)
	for err == nil && !a.isFinest() {
		a.level++
		if err = a.matchOnce(); err == nil {
			err = a.matchWithoutStrays()
		}
	}
	return err
}

// isFinest reports whether the current level is the last one, or the last that is worth matching.
func (a *aligner) isFinest() bool {
	const leastSignal = 0.04
	return a.level == len(a.views.levels)-1 || a.level > 0 && a.comparison.finestSignal() < leastSignal
}

// matchOnce fits the model at the current level, and measures the result.
func (a *aligner) matchOnce() error {
	var profile depthProfile
	if a.comparison != nil {
		profile = a.comparison.profile
		a.comparison = nil // Its memory may be freed before the next one is allocated.
	}
	a.comparison = a.views.newComparison(a.level, a.model, profile)
	if err := a.fit(); err != nil {
		return err
	}
	a.measured = a.comparison.measure(a.model)
	return nil
}

// matchWithoutStrays leaves out the views that don't match and fits the model again, until all views match.
func (a *aligner) matchWithoutStrays() error {
	for {
		if hadStrays, err := a.leaveOutStrays(); err != nil || !hadStrays {
			return err
		}
		if err := a.matchOnce(); err != nil {
			return err
		}
	}
}

// fit takes a few Newton steps at the current level. Terms other than the shifts and the axis are freed once those have settled.
func (a *aligner) fit() error {
	for round := range max(3, 6-2*a.level) {
		if round%2 == 0 && (a.level < 2 || round == 0) {
			if a.level == 0 && round < 4 {
				a.model.centre()
			}
			a.comparison.calibrate(a.model)
		}
		measured := a.comparison.measure(a.model)
		if a.level > 0 && round == 0 || len(a.views.levels) == 1 && round == 3 {
			a.chooseFreedom(measured)
		} else {
			measured.equations(a.model, a.freedom).apply(a.freedom, safeShare)
		}
		if err := a.advance(0.04 * float64(1+3*a.level)); err != nil {
			return err
		}
	}
	return nil
}

// leaveOutStrays drops views that don't match their predictions, and reports whether there were any.
// Such a view spoils the predictions of its neighbours too, so only the worst of a run is dropped.
func (a *aligner) leaveOutStrays() (bool, error) {
	const leastShare = 0.3
	shares, significances := make([]float64, len(a.model.views)), make([]float64, len(a.model.views))
	for i := range shares {
		shares[i], significances[i] = a.measured.agreement(i)
	}
	return a.leaveOut(func(i int) bool {
		isWorst := shares[i] <= slices.Min(shares[max(0, i-1):min(i+2, len(shares))])
		return isWorst && shares[i] < leastShare || a.isFinest() && significances[i] < leastSignificance
	})
}

// leaveOut drops the views that are chosen by their index in the model, and reports whether there were any.
// It returns [ErrNoMatch] if too few views remain, or fewer than have been dropped.
func (a *aligner) leaveOut(chosen func(i int) bool) (bool, error) {
	var kept []tiltView
	before := len(a.leftOut)
	for i, view := range a.model.views {
		if chosen(i) {
			a.leftOut = append(a.leftOut, view.index)
		} else {
			kept = append(kept, view)
		}
	}
	a.model.views = kept
	if len(kept) < max(leastViews, len(a.leftOut)) {
		return true, ErrNoMatch
	}
	return len(a.leftOut) > before, nil
}

// chooseFreedom widens the prior of each kind of term for as long as values that were fitted to half of the field improve
// the match in the other half. It then fits the terms.
func (a *aligner) chooseFreedom(measured *measurement) {
	const leastGain = 4 // in log-likelihood; chance seldom gives as much
	edge := max(a.model.field[0], a.model.field[1]) / 2
	kinds := []struct {
		from, to   int
		deviations []float64
	}{
		{termRotation, termRotation + 1, []float64{0.04, 0.12, 0.4, 1.2}},
		{termBend, viewTermCount, []float64{0.001 * edge, 0.003 * edge, 0.009 * edge}},
		{termMagnification, termMagnification + 1, []float64{0.0007, 0.002, 0.006}},
		{termTilt, termTilt + 1, []float64{0.1}},
		{termStretch, termBend, []float64{0.001 * edge, 0.003 * edge}},
	}
	// Filaments can't fix a term that moves them along themselves, and the shapes of a few objects would be mistaken for distortions.
	switch {
	case a.isFilamentous:
		kinds = nil
	case a.isOfFewObjects():
		kinds = kinds[:1]
	}
	// The slab must be free to curve, or its curvature would be mistaken for distortions of the views.
	for term := termCurve; term < sharedTermCount && !a.model.isRound; term++ {
		a.freedom.shared[term] = edge / 10
	}
	all := a.freedom
	for term := termRotation; term < viewTermCount; term++ {
		all.view[term] = 1
		a.freedom.view[term] = 0
	}
	equations := measured.equations(a.model, all)
	best := equations.heldOutGain(a.freedom)
	for _, kind := range kinds {
		trial := a.freedom
		needed := best + leastGain
		for _, deviation := range kind.deviations {
			for term := kind.from; term < kind.to; term++ {
				trial.view[term] = deviation
			}
			gain := equations.heldOutGain(trial)
			if gain < best {
				break
			}
			if gain > needed {
				a.freedom = trial
				best = gain
				needed = gain
			}
		}
	}
	equations.apply(a.freedom, 1)
}

// holdToBase draws the shifts back towards the given alignment as far as cross-validation supports that, so that noise can't
// spoil a good alignment.
func (a *aligner) holdToBase() {
	equations := a.comparison.measure(a.model).equations(a.model, a.freedom)
	chosen := a.freedom
	best := equations.heldOutGain(a.freedom)
	for _, pixels := range []float64{1, 0.3, 0.1, 0.03} {
		trial := a.freedom
		trial.view[termShiftX], trial.view[termShiftY] = pixels*a.comparison.pixel(), pixels*a.comparison.pixel()
		if gain := equations.heldOutGain(trial); gain > best {
			chosen, best = trial, gain
		}
	}
	equations.apply(chosen, 1)
	a.measured = a.comparison.measure(a.model)
}
