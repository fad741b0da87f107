package align

import (
	"slices"
)

// finish goes on to the finest binning that holds any signal.
func (a *aligner) finish() error {
	for !a.isFinest() {
		a.level++
		if err := a.matchLevel(); err != nil {
			return err
		}
	}
	return nil
}

func (a *aligner) isFinest() bool {
	const leastSignal = 0.04
	return a.level == a.views.Levels()-1 || a.level > 0 && a.comparison.FinestSignal() < leastSignal
}

// matchLevel fits the model at one binning, without the views that stray.
func (a *aligner) matchLevel() error {
	if err := a.matchOnce(); err != nil {
		return err
	}
	return a.matchWithoutStrays()
}

// matchOnce fits the model at one binning.
func (a *aligner) matchOnce() error {
	var profile Profile
	if a.comparison != nil {
		profile, a.comparison = a.comparison.Profile, nil // Its arrays may go before the next ones come.
	}
	a.comparison = a.views.NewComparison(a.level, a.model, profile)
	if err := a.fit(a.comparison, a.level); err != nil {
		return err
	}
	a.evidence = a.comparison.Measure(a.model)
	return nil
}

// matchWithoutStrays fits the model again for as long as views stray.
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

// fit takes some of Newton's steps at one binning. Terms beyond the shifts and the axis wait until those have settled.
func (a *aligner) fit(c *Comparison, level int) error {
	for round := range max(3, 6-2*level) {
		if round%2 == 0 && (level < 2 || round == 0) {
			if level == 0 && round < 4 {
				a.model.Centre()
			}
			c.Calibrate(a.model)
		}
		evidence := c.Measure(a.model)
		if level > 0 && round == 0 || a.views.Levels() == 1 && round == 3 {
			a.chooseFreedom(evidence)
		} else {
			evidence.Equations(a.model, a.freedom).Apply(a.freedom, SafeShare)
		}
		if err := a.advance(0.04 * float64(1+3*level)); err != nil {
			return err
		}
	}
	return nil
}

// leaveOutStrays drops views that don't match their predictions. A stray spoils its neighbours'
// too, so only the worst of a run goes.
func (a *aligner) leaveOutStrays() (bool, error) {
	const leastShare = 0.3
	shares, significances := make([]float64, len(a.model.Views)), make([]float64, len(a.model.Views))
	for i := range shares {
		shares[i], significances[i] = a.evidence.Agreement(i)
	}
	return a.leaveOut(func(i int) bool {
		isWorst := shares[i] <= slices.Min(shares[max(0, i-1):min(i+2, len(shares))])
		return isWorst && shares[i] < leastShare || a.isFinest() && significances[i] < LeastSignificance
	})
}
