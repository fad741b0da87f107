package align

import (
	"math"
)

// leaveFalseMatches moves views that their neighbours have drawn to a wrong place, from which no small step leads back.
func (a *aligner) leaveFalseMatches() error {
	focus := a.newFocus()
	jumps := focus.Jumps(a.model)
	if slid := a.slidAlongFilaments(focus.Stiffness()); slid != nil {
		*a = *slid
		return a.matchOnce()
	}
	hasMoved := false
	for i, jump := range jumps {
		if jump != [2]float64{} {
			a.model.Move(&a.model.Views[i], jump[0], jump[1])
			hasMoved = true
		}
	}
	if hasMoved {
		return a.matchOnce()
	}
	return nil
}

// slidAlongFilaments returns nil unless the specimen looks alike all along one direction. Neighbours then match anywhere
// along it, and wander off. The microscope's own tracking is the better guess, so the copy has no shifts in that direction.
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
		view := &slid.model.Views[i]
		tracked := View{Base: view.Base}
		now, then := slid.model.Transform(view).D, slid.model.Transform(&tracked).D
		distance := (now[0]-then[0])*cos + (now[1]-then[1])*sin
		slid.model.Move(view, distance*cos, distance*sin)
	}
	if !(math.Abs(softest) < flat*stiffest) {
		return nil
	}
	return slid
}

// slide returns how far the views may be off along filaments. The microscope tracks as well along them as across them.
func (a *aligner) slide() float64 {
	if !a.isFilamentous {
		return 0
	}
	// The steps between neighbours leave out where the origin lies.
	var steps []float64
	for i, view := range a.model.Views[1:] {
		now, before := view.Terms, a.model.Views[i].Terms
		steps = append(steps, math.Hypot(now[ShiftX]-before[ShiftX], now[ShiftY]-before[ShiftY]))
	}
	return rootMeanSquare(steps) / math.Sqrt2
}
