package align

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

var usual = phantom.Microscope{Side: 80, Thickness: 20, Offset: 7, XAxisTilt: 3, Axis: 84, Jump: 4, Noise: 0.5}

const noView = -1

func seriesOf(r phantom.Recording) Series { return Series{Stack: r.Stack, Angles: r.Angles} }

func fine(t *testing.T, r phantom.Recording, axis Axis) *Alignment {
	t.Helper()
	found, err := Fine(t.Context(), nil, seriesOf(r), axis, nil)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func expectRight(t *testing.T, r phantom.Recording, found *Alignment, skipped int) {
	t.Helper()
	if misfit := r.Misfit(found.Transforms, skipped); !(misfit < 0.25 && math.Abs(found.Axis-r.Axis) < 1) {
		t.Errorf("markers miss by %.2f pixels, about an axis at %.1f°", misfit, found.Axis)
	}
}

func TestFineCopesWithJumpsAndNoAxis(t *testing.T) {
	m := usual
	m.Axis, m.Jump = -37, 10 // Neighbours lie up to a quarter of the field apart.
	r := m.Record(1)
	found := fine(t, r, Axis{})
	expectRight(t, r, found, noView)
	if found.Local != nil || found.LeftOut != nil || found.Doubtful != nil || math.Abs(found.Spread-1) > 0.05 {
		t.Errorf("a sound series got %q, without %v, doubting %v, at a spread of %.2f",
			found.Fitted, found.LeftOut, found.Doubtful, found.Spread)
	}
}

func TestFineCorrectsAWrongAxisAndNamesAViewOfSomethingElse(t *testing.T) {
	const stray = 9
	r := usual.Record(2)
	slices.Reverse(r.Stack.Section(stray))
	found := fine(t, r, Axis{130, Likely})
	expectRight(t, r, found, stray)
	if !slices.Equal(found.LeftOut, []int{stray}) || found.Residuals[stray] != 0 || found.Residuals[0] == 0 {
		t.Errorf("it left out %v, with residuals of %.2f", found.LeftOut, found.Residuals)
	}
}

func TestACamerasPatternHoldsNoViewInPlace(t *testing.T) {
	r := usual.Record(3)
	pattern := phantom.AddNoise(mrcio.NewVolume(r.Side, r.Side, 1), 1.5*r.Stack.Stats().Deviation, 9)
	for i := range r.Stack.Data {
		r.Stack.Data[i] += pattern.Data[i%len(pattern.Data)]
	}
	expectRight(t, r, fine(t, r, Axis{85, Certain}), noView)
}

func TestDistortionsAreFittedWhereThereAreSome(t *testing.T) {
	m := usual
	m.Bend = 1.5
	found := fine(t, m.Record(4), Axis{85, Certain})
	if found.Local == nil || found.Residual > 0.2 {
		t.Errorf("it fitted %q, to a residual of %.2f", found.Fitted, found.Residual)
	}
}

func TestWrongAnglesShowInTheSpread(t *testing.T) {
	r := usual.Record(5)
	for view := range r.Angles {
		r.Angles[view] /= 1.5
	}
	if spread := fine(t, r, Axis{85, Certain}).Spread; spread < 1.25 {
		t.Errorf("the spread is %.2f", spread)
	}
}

func TestNoiseIsNotAligned(t *testing.T) {
	m := usual
	m.Noise = 100
	if _, err := Fine(t.Context(), nil, seriesOf(m.Record(6)), Axis{85, Likely}, nil); !errors.Is(err, ErrNoMatch) {
		t.Errorf("got %v", err)
	}
}

func TestRefineImprovesInPlaceWithAnyThreads(t *testing.T) {
	m := usual
	m.Height = 6
	r, random := m.Record(7), rand.New(rand.NewPCG(1, 1))
	rough := slices.Clone(r.Transforms)
	for view := range rough {
		rough[view].D[0] += random.NormFloat64()
		rough[view].D[1] += random.NormFloat64()
	}
	pool := parallel.New(3)
	defer pool.Close()
	found, err := Refine(t.Context(), nil, seriesOf(r), rough, nil)
	again, errAgain := Refine(t.Context(), pool, seriesOf(r), rough, nil)
	if err := errors.Join(err, errAgain); err != nil {
		t.Fatal(err)
	}
	expectRight(t, r, found, noView)
	for view, truth := range r.Transforms {
		if d := found.Transforms[view].D; math.Hypot(d[0]-truth.D[0], d[1]-truth.D[1]) > 1.2 {
			t.Errorf("view %d moved to %.1f, from %.1f", view, d, truth.D)
		}
	}
	if !reflect.DeepEqual(found.Transforms, again.Transforms) {
		t.Error("more threads gave other transforms")
	}
}

func TestCancellingEndsTheWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	last := 0.0
	_, err := Fine(ctx, nil, seriesOf(usual.Record(8)), Axis{85, Certain}, func(done float64) {
		if done <= last || last > 0.2 {
			t.Errorf("%g came after %g", done, last)
		}
		last = done
		if done > 0.2 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCoarseFindsTheShiftsOfAThinSlab(t *testing.T) {
	const axis, side, excluded = -70, 96, 3
	angles := phantom.Angles(-45, 45, 5)
	random := rand.New(rand.NewPCG(1, 1))
	stack := phantom.Views(phantom.Scatter(300, 150, 110, 4, 1), side, side, angles, 0)
	want := make([][2]float64, len(angles))
	turn := mrcio.AxisTransform(axis).A
	for view, angle := range angles {
		if angle != 0 {
			want[view] = [2]float64{10*random.Float64() - 5, 10*random.Float64() - 5}
		}
		raw := imageops.ViewOf(stack, view)
		aligned := raw.Clone()
		mean := float32(aligned.Volume().Stats().Mean)
		for i := range raw.Pixels {
			x, y := float64(i%side)-(side-1)/2.0, float64(i/side)-(side-1)/2.0
			u, v := turn[0][0]*x+turn[0][1]*y+want[view][0], turn[1][0]*x+turn[1][1]*y+want[view][1]
			share := imageops.Unit(float32(1 - (max(math.Abs(u), math.Abs(v))-(side-1)/2.0)/8)) // It fades to the mean past its edges.
			raw.Pixels[i] = mean + share*(aligned.CubicAt(u, v)-mean)
		}
	}
	clear(stack.Section(excluded))
	got, err := Coarse(t.Context(), nil, Series{stack, angles, []int{excluded}}, axis, nil)
	if err != nil {
		t.Fatal(err)
	}
	for view, found := range got {
		if view != excluded && !(math.Hypot(found.D[0]-want[view][0], found.D[1]-want[view][1]) < 0.7) {
			t.Errorf("view %d: got %.2f, want %.2f", view, found.D, want[view])
		}
	}
}
