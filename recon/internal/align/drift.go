package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// estimate holds the amounts of the first few modes that one kind of evidence finds, and their variances.
type estimate struct{ amounts, variances []float64 }

func (e *estimate) add(amount, variance float64) {
	e.amounts = append(e.amounts, amount)
	e.variances = append(e.variances, variance)
}

// drift measures and removes the errors that a model's views share with their neighbours, which matching can't see.
type drift struct {
	*pace
	model      *tiltModel
	comparison *comparison
	support    float64 // of the model as matching left it

	isOfFewObjects, isFilamentous bool

	modes     []mode
	groups    []modeGroup
	variances []float64 // the mean square drift that may be left in each group of modes

	misfits []float64   // how far the parts of each view lie from where its neighbours put them
	tracks  []beadTrack // of the beads, if there are any
}

// newDrift returns the drift of the fitted model.
// It expects about as much drift as the views have misfit, since both arise where the specimen's shape differs from the model's.
func (a *aligner) newDrift() *drift {
	d := &drift{
		pace: a.pace, model: a.model, comparison: a.comparison, support: a.measured.support(),
		isOfFewObjects: a.isOfFewObjects(), isFilamentous: a.isFilamentous, misfits: a.comparison.misfits(a.model),
	}
	d.modes, d.groups = newModes(a.model, a.filling)
	expected := rootMeanSquare(d.misfits)
	if d.isOfFewObjects { // Their views can drift without any misfit.
		expected = max(expected, a.model.field[0]/100)
	}
	for order, group := range d.groups {
		variance := 0.0
		switch first := d.modes[group.from]; {
		case first.isSoft && d.isOfFewObjects:
			variance = expected * expected
		case first.isSoft:
			variance = math.Pow(expected/float64(1+order), 2)
		}
		d.variances = append(d.variances, variance)
	}
	return d
}

// remove corrects the model by an isolated object's mass or else by the sharpness of a volume, and then by any beads.
func (d *drift) remove() error {
	if isCorrected := d.isOfFewObjects && d.correctByMass(); !isCorrected {
		if err := d.correctByFocus(); err != nil {
			return err
		}
	}
	d.tracks = d.comparison.trackBeads(d.model)
	if d.tracks != nil {
		d.variances = d.correct(d.model, fitBeads(d.model, d.tracks, d.modes))
		d.boundMisfitsByBeads()
	}
	return nil
}

// correct moves a model by an estimate, and returns the variances that are left afterwards.
// Each group of modes is applied only as far as it stands out from its noise or was expected, as in a Wiener filter.
func (d *drift) correct(model *tiltModel, found estimate) (variances []float64) {
	variances = slices.Clone(d.variances)
	for g, group := range d.groups {
		if group.to > len(found.amounts) {
			break
		}
		amounts := found.amounts[group.from:group.to]
		power := floats.Dot(amounts, amounts)
		noise := floats.Sum(found.variances[group.from:group.to])
		// The power of noise varies more in a group of few modes, so such a group must exceed it by more.
		expected := max(d.variances[g], power-noise*(1+3/math.Sqrt(float64(len(amounts)))))
		share := expected / (expected + noise)
		if !(share > 0) {
			continue
		}
		for m, amount := range amounts {
			model.add(share*amount, d.modes[group.from+m].terms)
		}
		variances[g] = share * noise
	}
	return variances
}

// ofViews returns the root mean square drift that may be left in each view.
func (d *drift) ofViews() []float64 {
	drifts := make([]float64, len(d.model.views))
	for g, group := range d.groups {
		each := math.Sqrt(d.variances[g] / float64(group.to-group.from))
		for _, mode := range d.modes[group.from:group.to] {
			for i := range drifts {
				shift := 1.0
				if mode.shifts != nil {
					shift = mode.shifts[i]
				}
				drifts[i] = math.Hypot(drifts[i], each*shift)
			}
		}
	}
	return drifts
}

// boundMisfits lowers the misfits to what an estimate from the centres of objects shows.
// Each view sees another part of a round membrane edge-on, which looks like a misfit among neighbours.
// The centres show how far single views really lie off, across the axis.
func (d *drift) boundMisfits(modes []mode, found estimate) {
	const allowance = 2 // allows for errors along the axis, and for parts of a view that lie further off than the whole
	offsets := make([]float64, len(d.misfits))
	noise := 0.0
	for m, mode := range modes {
		if mode.isAcross() && !mode.isSoft {
			floats.AddScaled(offsets, found.amounts[m], mode.shifts)
			noise += found.variances[m]
		}
	}
	if noise == 0 { // A series of very few views has only soft modes.
		return
	}
	for i, offset := range offsets {
		d.misfits[i] = min(d.misfits[i], allowance*max(math.Abs(offset), math.Sqrt(noise)))
	}
}
