package align

import (
	"errors"
	"math"
)

// axesApart is how many degrees two axes must differ by for each to deserve a start of its own.
const axesApart = 10

// seemsRound reports whether a start as a slab has found a specimen that may be round.
func (a *aligner) seemsRound() bool { return a.roundness > 1 && a.filling < 0.7 }

// isOfFewObjects reports whether the specimen hardly narrows with tilt. Its foreshortening then shows neither the axis nor
// the angles, and distortions of the views can't be told from the objects' shapes.
func (a *aligner) isOfFewObjects() bool {
	return a.model.isRound || a.roundness > 0.9 && a.filling < 0.45
}

// start matches the coarsest level as a slab. If that fails or the specimen seems round, it starts again as a round object.
func (a *aligner) start(axis Axis) error {
	round := a.clone()
	round.model.isRound = true
	isTooSteep := func(i int) bool { return a.model.isTooSteep(a.model.views[i]) }
	_, err := a.leaveOut(isTooSteep)
	if err == nil {
		err = a.startSlab(axis)
	}
	if !errors.Is(err, ErrNoMatch) && (err != nil || !a.seemsRound()) {
		return err
	}
	roundErr := round.startRound(axis)
	if errors.Is(roundErr, ErrNoMatch) {
		return err
	}
	*a = *round
	return roundErr
}

// startSlab starts as a slab. If the search overrules a given axis, it starts from that axis too and keeps the better
// result, since a few strong features can mislead the search.
func (a *aligner) startSlab(axis Axis) error {
	rival := a.clone()
	err := a.startFrom(axis)
	isOverruled := axis.mayBeOverruled() && math.Abs(a.model.shared[termAxis]-axis.Degrees) >= axesApart
	if !isOverruled || a.seemsRound() || err != nil && !errors.Is(err, ErrNoMatch) {
		return err
	}
	rivalErr := rival.startFrom(Axis{axis.Degrees, Certain})
	switch {
	case errors.Is(rivalErr, ErrNoMatch):
		return err
	case rivalErr != nil || err != nil || rival.measured.support() > a.measured.support():
		*a = *rival
		return rivalErr
	}
	return nil
}

// startRound starts as a round object. It finds the axis last, since the neighbouring views of such an object match about any axis.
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
	*a = *again
	return a.startFrom(Axis{found, Certain})
}

// sharpestAxis returns the axis about which a round specimen is sharpest, and reports whether the specimen is clearly less
// sharp about the perpendicular axis. A bare ball is equally sharp about all axes.
func (a *aligner) sharpestAxis(axis Axis) (degrees float64, isShown bool) {
	const clearly = 1.15
	model := a.model.clone()
	model.moveAll(a.comparison.measure(model).centroid())
	focus := a.comparison.newFocus(a.model)
	sharpness := func(degrees float64) float64 {
		model.shared[termAxis] = degrees
		return focus.fineMatch(model)
	}
	degrees = bestAxis(axis, sharpness)
	return degrees, sharpness(degrees) > clearly*sharpness(degrees+90)+leastSharpness
}

// startFrom matches the coarsest level from one axis, as a slab or as a round object, whichever the model is.
func (a *aligner) startFrom(axis Axis) error {
	if err := a.joinPairs(axis); err != nil {
		return err
	}
	field := &a.model.field
	if t := a.model.transform(&a.model.views[0]); math.Abs(t.A[0][1]) > math.Abs(t.A[0][0]) {
		field[0], field[1] = field[1], field[0]
	}
	a.freedom = termFreedom{}
	a.freedom.view[termShiftX], a.freedom.view[termShiftY] = 1e3*field[0], 1e3*field[0]
	if !a.model.isRound {
		a.freedom = a.freedom.withSlopes()
		a.freedom.shared[termAxis] = 1e4
	}
	if err := a.matchOnce(); err != nil {
		return err
	}
	a.filling = a.measured.filling()
	if a.model.isRound {
		// Matching has brought the centre of mass to one place in all views. With the origin there, any axis runs through it.
		a.model.moveAll(a.measured.centroid())
		a.model.centreAlongAxis()
	} else if a.seemsRound() {
		return nil
	}
	if err := a.undoFalseMatches(); err != nil {
		return err
	}
	if err := a.matchWithoutStrays(); err != nil {
		return err
	}
	a.spread = a.measureSpread()
	return nil
}

// measureSpread returns the factor by which the angles would best be multiplied to suit a slab's foreshortening.
// Other shapes narrow differently, so a large factor is returned only if it also makes the volume sharper. The model is not changed.
func (a *aligner) measureSpread() float64 {
	const slight = 0.05
	if a.isOfFewObjects() {
		return 1
	}
	model := a.model.clone()
	freedom := a.freedom
	freedom.shared[termSpread] = 20
	for range 4 {
		a.comparison.measure(model).equations(model, freedom).apply(freedom, 1)
	}
	spread := 1 + model.shared[termSpread]/spreadAt
	if math.Abs(spread-1) < slight {
		return spread
	}
	given, other := a.comparison.newFocus(a.model).sharpness(a.model), a.comparison.newFocus(model).sharpness(model)
	if given.sum() > max(leastSharpness, other.sum()) {
		return 1
	}
	return spread
}

// undoFalseMatches moves views that their neighbours have drawn to a wrong position, from which no small step leads back.
func (a *aligner) undoFalseMatches() error {
	focus := a.comparison.newFocus(a.model)
	jumps := focus.jumps(a.model)
	if slid := a.slidAlongFilaments(focus.stiffness()); slid != nil {
		*a = *slid
		return a.matchOnce()
	}
	hasMoved := false
	for i, jump := range jumps {
		if jump != [2]float64{} {
			a.model.move(&a.model.views[i], jump[0], jump[1])
			hasMoved = true
		}
	}
	if hasMoved {
		return a.matchOnce()
	}
	return nil
}

// slidAlongFilaments returns nil unless the specimen looks alike all along one direction.
// Neighbours then match at any shift in that direction, and wander off.
// The microscope's own tracking is the better guess, so the returned copy has no shifts in that direction.
func (a *aligner) slidAlongFilaments(stiffnesses [][3]float64) *aligner {
	const flat = 0.05 // the stiffness along the filaments, as a share of that across them
	slid := a.clone()
	slid.isFilamentous = true
	var softest, stiffest float64
	for i, stiffness := range stiffnesses {
		across, along, mixed := stiffness[0], stiffness[1], stiffness[2]
		spread := math.Hypot(across-along, 2*mixed)
		softest += across + along - spread
		stiffest += across + along + spread
		sin, cos := math.Sincos(math.Atan2(2*mixed, across-along)/2 + math.Pi/2)
		view := &slid.model.views[i]
		tracked := tiltView{base: view.base}
		now, before := slid.model.transform(view).D, slid.model.transform(&tracked).D
		distance := (now[0]-before[0])*cos + (now[1]-before[1])*sin
		slid.model.move(view, distance*cos, distance*sin)
	}
	if !(math.Abs(softest) < flat*stiffest) {
		return nil
	}
	return slid
}

// slide returns how far the views may be off along filaments.
// It takes the microscope's tracking to be as good along them as across them.
func (a *aligner) slide() float64 {
	if !a.isFilamentous {
		return 0
	}
	// The steps between neighbours don't depend on where the origin lies.
	var steps []float64
	for i, view := range a.model.views[1:] {
		now, before := view.terms, a.model.views[i].terms
		steps = append(steps, math.Hypot(now[termShiftX]-before[termShiftX], now[termShiftY]-before[termShiftY]))
	}
	return rootMeanSquare(steps) / math.Sqrt2
}
