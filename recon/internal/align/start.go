package align

import (
	"errors"
	"math"
	"slices"
)

// axesApart is how many degrees two axes must differ by for each to be worth a start of its own.
const axesApart = 10

// seemsRound reports whether a start as a slab has found a specimen that may be round.
func (a *aligner) seemsRound() bool { return a.roundness > 1 && a.filling < 0.7 }

// isOfFewObjects reports whether the specimen hardly narrows with tilt. A slab's stretch then tells
// neither the axis nor the angles, and nothing tells a distortion of the views from the objects' shapes.
func (a *aligner) isOfFewObjects() bool {
	return a.model.IsRound || a.roundness > 0.9 && a.filling < 0.45
}

// start matches the coarsest binning, as a slab or as a round object.
func (a *aligner) start(axis Axis) error {
	round := a.clone()
	round.model.IsRound = true
	isTooSteep := func(i int) bool { return a.model.IsTooSteep(a.model.Views[i]) }
	_, err := a.leaveOut(isTooSteep)
	if err == nil {
		err = a.startSlab(axis)
	}
	if !errors.Is(err, ErrNoMatch) && (err != nil || !a.seemsRound()) {
		return err
	}
	round.done = a.done
	roundErr := round.startRound(axis)
	a.done = round.done
	if errors.Is(roundErr, ErrNoMatch) {
		return err
	}
	*a = *round
	return roundErr
}

// startSlab tries both axes where the search overrules a likely one, since a few strong features may mislead the search.
func (a *aligner) startSlab(axis Axis) error {
	rival := a.clone()
	err := a.startFrom(axis)
	isOverruled := axis.isHint() && math.Abs(a.model.Shared[AxisTerm]-axis.Degrees) >= axesApart
	if !isOverruled || a.seemsRound() || err != nil && !errors.Is(err, ErrNoMatch) {
		return err
	}
	rival.done = a.done
	rivalErr := rival.startFrom(Axis{axis.Degrees, Certain})
	a.done = rival.done
	switch {
	case errors.Is(rivalErr, ErrNoMatch):
		return err
	case rivalErr != nil || err != nil || rival.evidence.Support() > a.evidence.Support():
		*a = *rival
		return rivalErr
	}
	return nil
}

// startRound finds the axis last, since the neighbours of a round specimen match about any axis.
func (a *aligner) startRound(axis Axis) error {
	again := a.clone()
	if err := a.startFrom(axis); err != nil || axis.Trust == Certain {
		return err
	}
	found, isShown := a.sharpestAxis(axis)
	if !isShown && axis.Trust == Unknown {
		return ErrNoAxis
	}
	if !isShown || math.Abs(found-axis.Degrees) < axesApart/2 {
		return nil
	}
	again.done = a.done
	*a = *again
	return a.startFrom(Axis{found, Certain})
}

// sharpestAxis returns the axis about which a round specimen is sharpest, and reports whether it is plainly
// less sharp about the one square to that. A bare ball is as sharp about any axis.
func (a *aligner) sharpestAxis(axis Axis) (degrees float64, isShown bool) {
	const plainly = 1.15
	centred := a.clone()
	centred.evidence = a.comparison.Measure(a.model)
	centred.centreRound()
	model, focus := centred.model, a.newFocus()
	sharpness := func(degrees float64) float64 {
		model.Shared[AxisTerm] = degrees
		return focus.Crispness(model)
	}
	degrees = bestAxis(axis, sharpness)
	best, square := sharpness(degrees), sharpness(degrees+90)
	return degrees, best > plainly*square+leastSharpness
}

// startFrom matches the coarsest binning, for the model's shape of specimen.
func (a *aligner) startFrom(axis Axis) error {
	if err := a.chain(axis); err != nil {
		return err
	}
	field := &a.model.Field
	if t := a.model.Transform(&a.model.Views[0]); math.Abs(t.A[0][1]) > math.Abs(t.A[0][0]) {
		field[0], field[1] = field[1], field[0]
	}
	a.freedom = Freedom{}
	a.freedom.View[ShiftX], a.freedom.View[ShiftY] = 1e3*field[0], 1e3*field[0]
	if !a.model.IsRound {
		a.freedom = a.freedom.Level()
		a.freedom.Shared[AxisTerm] = 1e4
	}
	if err := a.matchOnce(); err != nil {
		return err
	}
	a.filling = a.evidence.Filling()
	if a.model.IsRound {
		a.centreRound()
		a.centreAlongAxis()
	} else if a.seemsRound() {
		return nil
	}
	if err := a.leaveFalseMatches(); err != nil {
		return err
	}
	if err := a.matchWithoutStrays(); err != nil {
		return err
	}
	a.spread = a.measureSpread()
	return nil
}

// centreRound puts the origin on a round specimen's centre of mass, so that an axis in any direction runs through that.
// Matching neighbours has already brought that point to one place in all views.
func (a *aligner) centreRound() {
	x, y := a.evidence.Centroid()
	for i := range a.model.Views {
		a.model.Move(&a.model.Views[i], x, y)
	}
}

// centreAlongAxis leaves most views' centres at the same y as they were taken with.
func (a *aligner) centreAlongAxis() {
	var ys []float64
	for i := range a.model.Views {
		ys = append(ys, a.model.Transform(&a.model.Views[i]).D[1])
	}
	slices.Sort(ys)
	a.model.MoveOrigin(0, ys[len(ys)/2], 0)
}

// measureSpread returns the factor by which the angles would best be multiplied, to suit how a slab narrows with tilt.
// Other shapes narrow otherwise, so it is 1 unless that factor also makes the volume sharper. The model stays as it is.
func (a *aligner) measureSpread() float64 {
	const slight = 0.05
	if a.isOfFewObjects() {
		return 1
	}
	respread := a.clone()
	model, freedom := respread.model, a.freedom
	freedom.Shared[Spread] = 20
	for range 4 {
		a.comparison.Measure(model).Equations(model, freedom).Apply(freedom, 1)
	}
	spread := 1 + model.Shared[Spread]/SpreadAt
	if math.Abs(spread-1) < slight {
		return spread
	}
	given, other := a.newFocus().Sharpness(a.model), respread.newFocus().Sharpness(model)
	if given.Sum() > max(leastSharpness, other.Sum()) {
		return 1
	}
	return spread
}
