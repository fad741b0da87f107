package align

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

// onlyShifts frees each view's shift, with a prior too wide to matter.
var onlyShifts = termFreedom{view: [viewTermCount]float64{termShiftX: 1e3, termShiftY: 1e3}}

// compared returns the true model of a recording of aligned views, and its calibrated comparison.
func compared(r phantom.Recording) (*tiltModel, *comparison) {
	model := newModel(r.Stack, r.Angles, nil, nil)
	c := newPyramid(nil, r.Stack, model, 1, false).newComparison(0, model, depthProfile{})
	c.calibrate(model)
	return model, c
}

func TestInvertHermitianGivesTheInverse(t *testing.T) {
	const n = 6
	// This is the covariance of a chain whose neighbours have the complex correlation r. Its inverse is tridiagonal.
	r := cmplx.Rect(0.8, 0.7)
	matrix, want := make([]complex128, n*n), make([]complex128, n*n)
	for i := range n {
		for j := range i + 1 {
			matrix[i*n+j] = cmplx.Pow(r, complex(float64(i-j), 0))
			matrix[j*n+i] = cmplx.Conj(matrix[i*n+j])
		}
		want[i*n+i] = 1 + 0.64
		if i > 0 {
			want[i*n+i-1], want[(i-1)*n+i] = -r, -cmplx.Conj(r)
		}
	}
	want[0], want[n*n-1] = 1, 1
	invertHermitian(matrix, n)
	for i, got := range matrix {
		if cmplx.Abs(got*(1-0.64)-want[i]) > 1e-6 {
			t.Errorf("entry %d, %d is %.3f, want %.3f", i/n, i%n, got, want[i]/(1-0.64))
		}
	}
}

func TestTheCoherenceOfAnEvenSlabIsASinc(t *testing.T) {
	const thickness, height = 40, 7
	profile := evenProfile(thickness)
	profile.first += height
	for _, kz := range []float64{-0.03, 0.004, 0.0125, 0.025, 0.04} {
		x := math.Pi * kz * thickness
		want := cmplx.Rect(math.Sin(x)/x, -2*math.Pi*kz*height)
		if got := profile.coherence().at(kz); cmplx.Abs(got-want) > 0.01 {
			t.Errorf("at %g it is %.3f, want %.3f", kz, got, want)
		}
	}
}

func TestCalibrationFindsTheShareOfSignal(t *testing.T) {
	const side = 96
	// All views show one white picture, whose variance is 1.
	picture := phantom.AddNoise(mrcio.NewVolume(side, side, 1), 1, 1)
	angles := phantom.Angles(-0.1, 0.1, 0.02)
	for _, noise := range []float64{1, 2} {
		stack := &mrcio.Volume{NX: side, NY: side, NZ: len(angles), Data: slices.Repeat(picture.Data, len(angles))}
		_, c := compared(phantom.Recording{Stack: phantom.AddNoise(stack, noise, 2), Angles: angles})
		if got, want := c.finestSignal(), 1/(1+noise*noise); math.Abs(got-want) > 0.05 {
			t.Errorf("with noise of %g the share is %.3f, want %.3f", noise, got, want)
		}
	}
}

func TestCalibrationFindsTheSlabAndPredictsItsViews(t *testing.T) {
	const stray = 20
	r := phantom.Microscope{Side: 96, Thickness: 24, Height: 11, Noise: 0.5}.Record(1)
	slices.Reverse(r.Stack.Section(stray))
	model, c := compared(r)
	// The blobs reach about 3 pixels past each face.
	if bottom, top := c.profile.faces(); math.Abs(model.depth-11) > 1.5 || top-bottom < 24 || top-bottom > 24+2*4 {
		t.Errorf("the slab is %.1f thick, at a height of %.1f", top-bottom, model.depth)
	}
	c.calibrate(model)
	measured := c.measure(model)
	for view, want := range map[int]float64{5: 1, 12: 1, stray: 0} {
		if share, _ := measured.agreement(view); math.Abs(share-want) > 0.3 {
			t.Errorf("view %d has %.2f of the expected agreement, want %g", view, share, want)
		}
	}
}

func TestAShiftedViewHasThatMisfitAndNewtonsMethodBringsItBack(t *testing.T) {
	const shifted = 12 // the untilted view
	model, c := compared(phantom.Microscope{Side: 96, Thickness: 16, Noise: 0.5}.Record(2))
	terms := &model.views[shifted].terms
	terms[termShiftX], terms[termShiftY] = 4, -3 // This is too far for the gradients to show.
	if misfits := c.misfits(model); math.Abs(misfits[shifted]-5) > 1 || misfits[3] > 0.2 {
		t.Errorf("a shift by 5 gave the misfits %.2f", misfits)
	}
	terms[termShiftX], terms[termShiftY] = 0.3, -0.4
	if misfit := c.misfits(model)[shifted]; math.Abs(misfit-0.5) > 0.2 {
		t.Errorf("a shift by 0.5 gave a misfit of %.2f", misfit)
	}
	for range 3 {
		c.measure(model).equations(model, onlyShifts).apply(onlyShifts, safeShare)
	}
	for _, term := range []int{termShiftX, termShiftY} {
		neighbours := (model.views[shifted-1].terms[term] + model.views[shifted+1].terms[term]) / 2
		if off := terms[term] - neighbours; math.Abs(off) > 0.1 {
			t.Errorf("term %d is still %.2f from its neighbours'", term, off)
		}
	}
}

func TestEquationsSolveARidgeRegressionAndCrossValidateIt(t *testing.T) {
	// The colours have the gradients (4, 1) and (2, 3), and each has the curvature [2 1; 1 2].
	model := &tiltModel{views: make([]tiltView, 1)}
	e := &equations{
		model: model, viewTerms: []int{termShiftX, termShiftY},
		gradients: [2][]float64{{4, 1}, {2, 3}}, curvatures: [2][]float64{{2, 1, 0, 2}, {2, 1, 0, 2}},
	}
	both := termFreedom{view: [viewTermCount]float64{1, 1}}
	onlyX := termFreedom{view: [viewTermCount]float64{1}}
	// [5 2; 2 5] x = (6, 4)
	if got := e.solve(both, 0, 1); !floats.EqualApprox(got, []float64{22.0 / 21, 8.0 / 21}, 1e-5) {
		t.Errorf("the step is %.4f", got)
	}
	// The colours choose x = 4/3 and x = 2/3, and the other colour gains its gradient times x, less x².
	if got, want := e.heldOutGain(onlyX), (2*4.0/3-16.0/9)+(4*2.0/3-4.0/9); math.Abs(got-want) > 1e-5 {
		t.Errorf("the held-out gain is %.4f, want %.4f", got, want)
	}
	// A term that is not free goes back to 0, and the other makes up for it: 5 x = 6 + 2.
	model.views[0].terms[termShiftY] = 1
	e.apply(onlyX, 1)
	if got := model.views[0].terms[:2]; !floats.EqualApprox(got, []float64{1.6, 0}, 1e-5) {
		t.Errorf("the terms became %.4f", got)
	}
}

func TestAWeakMatchMisleadsNoViewThatHasASureOne(t *testing.T) {
	pairs := []viewPair{
		{first: 0, second: 1, shift: [2]float64{30, 30}, significance: 7},
		{first: 0, second: 2, shift: [2]float64{5, 1}, significance: 20},
		{first: 1, second: 2, shift: [2]float64{2, -1}, significance: 10},
		{first: 2, second: 3, shift: [2]float64{9, 9}, significance: 4},
	}
	group := largestGroup(pairs, 4, leastSignificance)
	if x, y := group[1][0]-group[0][0], group[1][1]-group[0][1]; len(group) != 3 || x != 3 || y != 2 {
		t.Errorf("got %v", group)
	}
}

func TestTheFixedPatternIsFoundOnlyWhereThereIsOne(t *testing.T) {
	const side, count = 48, 20
	pattern := phantom.AddNoise(mrcio.NewVolume(side, side, 1), 1, 1)
	for _, strength := range []float32{0, 1} {
		stack := phantom.AddNoise(mrcio.NewVolume(side, side, count), 1, 2)
		var views []imageops.Image
		for view := range count {
			imageops.AddScaled(stack.Section(view), strength, pattern.Data)
			views = append(views, imageops.ViewOf(stack, view))
		}
		found := fixedPattern(views).Pixels
		imageops.AddScaled(found, -strength, pattern.Data)
		// The plain mean of the views is off by 1 / √20 = 0.22 in both cases.
		if off := math.Sqrt(imageops.Energy(found) / (side * side)); off > float64(0.1+0.3*strength) {
			t.Errorf("a pattern of %g is off by %.2f", strength, off)
		}
	}
}
