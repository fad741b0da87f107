package align

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// chooseFreedom frees each kind of term, and ever further, for as long as values that were fitted to
// half of the field improve the match in the other half. It then applies them.
func (a *aligner) chooseFreedom(evidence *Evidence) {
	const leastGain = 4 // in log-likelihood; chance seldom gives as much
	edge := max(a.model.Field[0], a.model.Field[1]) / 2
	kinds := []struct {
		from, to   int
		deviations []float64
	}{
		{Rotation, Rotation + 1, []float64{0.04, 0.12, 0.4, 1.2}},
		{Bend, ViewTerms, []float64{0.001 * edge, 0.003 * edge, 0.009 * edge}},
		{Magnification, Magnification + 1, []float64{0.0007, 0.002, 0.006}},
		{Tilt, Tilt + 1, []float64{0.1}},
		{Stretch, Bend, []float64{0.001 * edge, 0.003 * edge}},
	}
	// The shapes of a few objects would pass for distortions, and filaments fix no term that moves them along themselves.
	switch {
	case a.isFilamentous:
		kinds = nil
	case a.isOfFewObjects():
		kinds = kinds[:1]
	}
	// A curved specimen must be free to be so, or it would pass for distortions of the views.
	for term := Curve; term < SharedTerms && !a.model.IsRound; term++ {
		a.freedom.Shared[term] = edge / 10
	}
	all := a.freedom
	for term := Rotation; term < ViewTerms; term++ {
		all.View[term], a.freedom.View[term] = 1, 0
	}
	equations := evidence.Equations(a.model, all)
	best := equations.HeldOutGain(a.freedom)
	for _, kind := range kinds {
		trial, needed := a.freedom, best+leastGain
		for _, deviation := range kind.deviations {
			for term := kind.from; term < kind.to; term++ {
				trial.View[term] = deviation
			}
			gain := equations.HeldOutGain(trial)
			if gain < best {
				break
			}
			if gain > needed {
				a.freedom, best, needed = trial, gain, gain
			}
		}
	}
	equations.Apply(a.freedom, 1)
}

// returnToBase moves the origin so that the views shift least from where their Base has them.
func (a *aligner) returnToBase() {
	views := a.model.Views
	directions, shifts, y := mat.NewDense(len(views), 2, nil), mat.NewVecDense(len(views), nil), 0.0
	for i := range views {
		sin, cos := math.Sincos(a.model.AngleOf(&views[i]) * math.Pi / 180)
		directions.SetRow(i, []float64{cos, sin})
		shifts.SetVec(i, -views[i].Terms[ShiftX])
		y -= views[i].Terms[ShiftY] / float64(len(views))
	}
	var origin mat.VecDense
	if origin.SolveVec(directions, shifts) == nil {
		a.model.MoveOrigin(origin.AtVec(0), y, origin.AtVec(1))
	}
}

// holdToBase draws the shifts back to the given alignment as far as unseen parts of the field bear out, so that noise can't spoil a good one.
func (a *aligner) holdToBase(evidence *Evidence) {
	equations := evidence.Equations(a.model, a.freedom)
	chosen, best := a.freedom, equations.HeldOutGain(a.freedom)
	for _, pixels := range []float64{1, 0.3, 0.1, 0.03} {
		trial := a.freedom
		trial.View[ShiftX], trial.View[ShiftY] = pixels*evidence.Binning(), pixels*evidence.Binning()
		if gain := equations.HeldOutGain(trial); gain > best {
			chosen, best = trial, gain
		}
	}
	equations.Apply(chosen, 1)
}
