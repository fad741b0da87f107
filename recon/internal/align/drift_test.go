package align

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

// trueModel returns a model of 25 aligned views of 100 x 100 pixels, and its modes.
func trueModel() (*tiltModel, []mode) {
	model := newModel(&mrcio.Volume{NX: 100, NY: 100}, phantom.Angles(-48, 48, 4), nil, nil)
	modes, _ := newModes(model, 1)
	return model, modes
}

// someDrift returns amounts of the axis's sideways shift, of a rougher shift across the axis, of one along it, and of its turn.
func someDrift(modes []mode) []float64 {
	amounts := make([]float64, len(modes))
	amounts[0] = 0.3
	amounts[7] = -0.2
	amounts[slices.IndexFunc(modes, func(m mode) bool { return m.axis == 1 })] = 0.25
	amounts[len(modes)-1] = 0.1
	return amounts
}

func TestModesAreOrthonormalAndNoMotionOfTheSpecimen(t *testing.T) {
	model, _ := trueModel()
	count := len(model.views)
	sines, cosines := make([]float64, count), make([]float64, count)
	for i, view := range model.views {
		sines[i], cosines[i] = sincos(view.angle)
	}
	for axis, motions := range [][][]float64{{sines, cosines}, {slices.Repeat([]float64{1}, count)}} {
		shifts := shiftPolynomials(model, axis)
		if len(shifts)+len(motions) != count {
			t.Errorf("axis %d has %d modes", axis, len(shifts))
		}
		for m, shift := range shifts {
			isOrthogonal := !slices.ContainsFunc(slices.Concat(motions, shifts[:m]), func(other []float64) bool {
				return math.Abs(floats.Dot(shift, other)) > 1e-9
			})
			if !isOrthogonal || math.Abs(rootMeanSquare(shift)-1) > 1e-9 {
				t.Errorf("mode %d of axis %d is %.3f", m, axis, shift)
			}
		}
	}
}

func TestBeadsShowADriftDespiteAFalseSighting(t *testing.T) {
	model, modes := trueModel()
	var tracks []beadTrack
	for _, bead := range phantom.Scatter(20, 80, 80, 30, 1) {
		var track beadTrack
		for i, view := range model.views {
			sin, cos := sincos(view.angle)
			track.sightings = append(track.sightings, sighting{i, [2]float64{bead.X*cos + bead.Z*sin, bead.Y}})
		}
		tracks = append(tracks, track)
	}
	tracks[3].sightings[9].raw[0] += 15 // A plain mean would move this view by 0.75.
	want := someDrift(modes)
	for m, amount := range want {
		model.add(-amount, modes[m].terms)
	}
	if got := fitBeads(model, tracks, modes).amounts; floats.Distance(got, want, 2) > 0.02 {
		t.Errorf("got %.3f, want %.3f", got, want)
	}
}

func TestAnObjectsMassShowsADrift(t *testing.T) {
	model, modes := trueModel()
	// The blobs lie off the axis, and all along it.
	var blobs []phantom.Blob
	for y := -24.0; y <= 24; y += 8 {
		blobs = append(blobs, phantom.Blob{X: 9 * math.Sin(y), Y: y, Z: 9 * math.Cos(y), Sigma: 3, Peak: 2 + math.Sin(y/5)})
	}
	views := newPyramid(nil, phantom.Views(blobs, 100, 100, phantom.Angles(-48, 48, 4), 0), model, 1, false)
	want := someDrift(modes)
	for m, amount := range want {
		model.add(-amount, modes[m].terms)
	}
	// A shift along the axis mixes the slices, so the estimate takes a few rounds.
	got := make([]float64, len(modes))
	for range 3 {
		found, isIsolated := estimateByMass(views.massRows(model), modes)
		if !isIsolated {
			t.Fatal("the object is not found to be isolated")
		}
		for m, amount := range found.amounts {
			model.add(amount, modes[m].terms)
			got[m] += amount
		}
	}
	if floats.Distance(got, want, 2) > 0.05 {
		t.Errorf("got %.3f, want %.3f", got, want)
	}
}

func TestAnEstimateCountsByItsShareOfThePrecision(t *testing.T) {
	model, modes := trueModel()
	d := drift{modes: modes, groups: []modeGroup{{0, 1}}, variances: []float64{3}}
	// A prior variance of 3 and a noise of 1 keep three quarters of the estimate, and leave a variance of 3/4.
	left := d.correct(model, estimate{[]float64{2}, []float64{1}})
	if got, want := model.views[0].terms[termShiftX], 1.5*modes[0].shifts[0]; math.Abs(got-want) > 1e-9 || left[0] != 0.75 {
		t.Errorf("the shift is %g, want %g, with a variance of %g", got, want, left[0])
	}
}

// focusOnBlobs returns the true model of a slab of dense blobs, and a focus on it.
func focusOnBlobs(sign float64) (*tiltModel, *focus) {
	blobs := phantom.Scatter(150, 80, 80, 24, 1)
	for i := range blobs {
		blobs[i].Sigma, blobs[i].Peak = 1.3, sign
	}
	model, c := compared(phantom.Microscope{Side: 80, Specimen: blobs, Noise: 0.3}.Record(1))
	return model, c.newFocus(model)
}

func TestTheGradientOfTheSharpnessIsItsRateOfChange(t *testing.T) {
	model, f := focusOnBlobs(1)
	modes, _ := newModes(model, 1)
	fit := newFocusFit(model, modes, f)
	const step = 0.05
	amounts := someDrift(modes)
	gradient, _ := fit.measure(amounts, nil)
	for m, amount := range amounts[:len(amounts)-1] {
		if amount == 0 {
			continue
		}
		sharpnessAt := func(change float64) float64 {
			moved := fit.modelAt(amounts)
			moved.add(change, modes[m].terms)
			return f.sharpness(moved).sum()
		}
		// The gradient takes differences between pixels, which understate the finest detail.
		if want := (sharpnessAt(step) - sharpnessAt(-step)) / (2 * step); math.Abs(gradient.AtVec(m)/want-1) > 0.3 {
			t.Errorf("mode %d has a gradient of %.4f, want %.4f", m, gradient.AtVec(m), want)
		}
	}
}

func TestTheFocusFindsADriftWhetherMatterIsBrightOrDark(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		model, f := focusOnBlobs(sign)
		modes, _ := newModes(model, 1)
		want := []float64{0.6, -0.4, 0, 0.3}
		for m, amount := range want {
			model.add(-amount, modes[m].terms)
		}
		fit := newFocusFit(model, modes[:len(want)], f)
		if err := fit.solve(t.Context().Err); err != nil || floats.Distance(fit.amounts, want, 2) > 0.15 {
			t.Errorf("with a sign of %g, got %.2f, %v", sign, fit.amounts, err)
		}
	}
}

func TestAViewFarFromItsPlaceJumpsBack(t *testing.T) {
	const shifted = 7
	model, f := focusOnBlobs(1)
	model.move(&model.views[shifted], -6, 4)
	for view, jump := range f.jumps(model) {
		if view == shifted && math.Hypot(jump[0]-6, jump[1]+4) > 0.5 || view != shifted && jump != [2]float64{} {
			t.Errorf("view %d jumps by %.1f", view, jump)
		}
	}
}
