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
		t.Errorf("a sound series got %q, without %v, doubting %v, at a spread of %.2f", found.Fitted, found.LeftOut, found.Doubtful, found.Spread)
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
