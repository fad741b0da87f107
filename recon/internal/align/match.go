package align

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/matching"
)

// startFrom matches the coarsest binning, and tells how well the views then predict each other.
func (a *aligner) startFrom(axis Axis) (support float64, err error) {
	if err := a.chain(axis); err != nil {
		return 0, err
	}
	field := &a.model.Field
	if t := a.model.Transform(&a.model.Views[0]); math.Abs(t.A[0][1]) > math.Abs(t.A[0][0]) {
		field[0], field[1] = field[1], field[0]
	}
	a.freedom = matching.Freedom{}.Level()
	a.freedom.View[matching.ShiftX], a.freedom.View[matching.ShiftY], a.freedom.Shared[matching.Axis] = 1e3*field[0], 1e3*field[0], 1e4
	if err := a.matchLevel(); err != nil {
		return 0, err
	}
	a.spread = a.measureSpread()
	return a.evidence.Support(), nil
}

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

// matchLevel fits the model at one binning, and again for as long as views stray.
func (a *aligner) matchLevel() error {
	for {
		var profile matching.Profile
		if a.comparison != nil {
			profile, a.comparison = a.comparison.Profile, nil // Its arrays may go before the next ones come.
		}
		a.comparison = a.views.NewComparison(a.level, a.model, profile)
		if err := a.fit(a.comparison, a.level); err != nil {
			return err
		}
		a.evidence = a.comparison.Measure(a.model)
		if hadStrays, err := a.leaveOutStrays(); err != nil || !hadStrays {
			return err
		}
	}
}

// fit takes some of Newton's steps at one binning. Terms beyond the shifts and the axis wait until those have settled.
func (a *aligner) fit(c *matching.Comparison, level int) error {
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
			evidence.Equations(a.model, a.freedom).Apply(a.freedom, matching.SafeShare)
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
		return isWorst && shares[i] < leastShare || a.isFinest() && significances[i] < matching.LeastSignificance
	})
}

// measureSpread gives the factor by which the angles would best be multiplied, to suit how the slab
// narrows with tilt. It leaves the model as it is.
func (a *aligner) measureSpread() float64 {
	model, freedom := a.model.Clone(), a.freedom
	freedom.Shared[matching.Spread] = 20
	for range 4 {
		a.comparison.Measure(model).Equations(model, freedom).Apply(freedom, 1)
	}
	return 1 + model.Shared[matching.Spread]/matching.SpreadAt
}
