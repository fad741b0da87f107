package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// estimate is what one kind of evidence says of the first few modes.
type estimate struct{ amounts, variances []float64 }

func (e *estimate) add(amount, variance float64) {
	e.amounts = append(e.amounts, amount)
	e.variances = append(e.variances, variance)
}

// drift is how far a model's views may still be off together, though each lies well among its neighbours.
type drift struct {
	modes  []mode
	groups []modeGroup
	doubts []float64 // the mean square drift that may be left in each group, in the stack's pixels
}

// removeDrift asks an isolated object's mass or the focus of a volume, and then the beads, how the views have drifted.
// It sets the misfits and the drifts.
func (a *aligner) removeDrift() error {
	a.misfits = a.comparison.Misfits(a.model)
	d := a.newDrift()
	if isBalanced := a.isOfFewObjects() && a.balance(d); !isBalanced {
		if err := a.bringIntoFocus(d); err != nil {
			return err
		}
	}
	a.tracks = a.views.TrackBeads(a.series.Stack, a.model)
	if a.tracks != nil {
		d.correct(a.model, fitBeads(a.model, a.tracks, d.modes))
		a.boundMisfitsByBeads()
	}
	a.drifts = d.ofViews(len(a.model.Views))
	return nil
}

// newDrift expects about as much drift as the views have misfit, since both come of a shape that the model lacks.
func (a *aligner) newDrift() *drift {
	d := &drift{}
	d.modes, d.groups = a.newModes()
	expected := rootMeanSquare(a.misfits)
	if a.isOfFewObjects() { // Those can drift with no misfit.
		expected = max(expected, a.model.Field[0]/100)
	}
	for order, group := range d.groups {
		doubt := 0.0
		switch first := d.modes[group.from]; {
		case first.isSoft && a.isOfFewObjects():
			doubt = expected * expected
		case first.isSoft:
			doubt = math.Pow(expected/float64(1+order), 2)
		}
		d.doubts = append(d.doubts, doubt)
	}
	return d
}

func (d *drift) clone() *drift { return &drift{d.modes, d.groups, slices.Clone(d.doubts)} }

// correct moves a model by as much of an estimate as stands out from its noise or was expected, and lessens the doubts.
func (d *drift) correct(model *Model, found estimate) {
	for g, group := range d.groups {
		if group.to > len(found.amounts) {
			break
		}
		amounts := found.amounts[group.from:group.to]
		power, noise := floats.Dot(amounts, amounts), floats.Sum(found.variances[group.from:group.to])
		// The fewer the modes, the further chance takes their power from its mean.
		expected := max(d.doubts[g], power-noise*(1+3/math.Sqrt(float64(len(amounts)))))
		share := expected / (expected + noise)
		if !(share > 0) {
			continue
		}
		for m, amount := range amounts {
			add(model, share*amount, d.modes[group.from+m].terms)
		}
		d.doubts[g] = share * noise
	}
}

// ofViews returns the root mean square drift that may be left in each view.
func (d *drift) ofViews(count int) []float64 {
	drifts := make([]float64, count)
	for g, group := range d.groups {
		each := math.Sqrt(d.doubts[g] / float64(group.to-group.from))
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

func rootMeanSquare(values []float64) float64 {
	return floats.Norm(values, 2) / math.Sqrt(float64(len(values)))
}

// boundMisfits takes an estimate from the centres of objects. Each view sees another part of an outline edge-on, which
// passes for a misfit among neighbours. The centres tell how far single views really lie off, across the axis.
func (a *aligner) boundMisfits(modes []mode, found estimate) {
	const allowance = 2 // for the other axis, and for parts of a view that lie further off than the whole
	offsets, noise := make([]float64, len(a.misfits)), 0.0
	for m, mode := range modes {
		if mode.isAcross() && !mode.isSoft {
			floats.AddScaled(offsets, found.amounts[m], mode.shifts)
			noise += found.variances[m]
		}
	}
	if noise == 0 { // A handful of views has only soft modes.
		return
	}
	for i, offset := range offsets {
		a.misfits[i] = min(a.misfits[i], allowance*max(math.Abs(offset), math.Sqrt(noise)))
	}
}
