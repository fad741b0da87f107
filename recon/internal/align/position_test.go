package align

import (
	"errors"
	"math"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/phantom"
)

func TestFindGivesTheSlabsSlopesMiddleAndThickness(t *testing.T) {
	r := phantom.Microscope{Side: 96, Thickness: 30, Height: -9, Offset: -12, XAxisTilt: 5, Noise: 1}.Record(1)
	slab, err := FindPosition(t.Context(), nil, r.Stack, r.Angles, []int{3}, nil)
	if err != nil || math.Abs(slab.Offset+12) > 1.5 || math.Abs(slab.XAxisTilt-5) > 1.5 || math.Abs(slab.Middle+9) > 1.5 || slab.Thickness < 29 || slab.Thickness > 36 {
		t.Errorf("got %+v, %v", slab, err)
	}
	for box, want := range map[Box]bool{{-12, 5, -9, 60}: true, {-12, 5, -9, 32}: false, {-12, 5, 9, 60}: false} {
		if Clears(nil, r.Stack, r.Angles, nil, box) != want {
			t.Errorf("whether it clears %+v isn't %v", box, want)
		}
	}
}

func TestNoiseHasNoPosition(t *testing.T) {
	r := phantom.Microscope{Side: 48, Thickness: 10, Noise: 100}.Record(2)
	if slab, err := FindPosition(t.Context(), nil, r.Stack, r.Angles, nil, nil); !errors.Is(err, ErrNoSlab) {
		t.Errorf("got %+v, %v", slab, err)
	}
}

func TestABoxHoldsTheSlabWhateverIsGiven(t *testing.T) {
	slab := Slab{Offset: 10.004, XAxisTilt: 0.1, Middle: 5.2, Thickness: 100}
	for _, test := range []struct {
		given GivenPosition
		want  Box
	}{
		{GivenPosition{}, Box{10, 0, 5, 116}},
		{GivenPosition{ZShift: new(-15.0)}, Box{10, 0, -15, 156}},
		{GivenPosition{Offset: new(0.0)}, Box{0, 0, 5, 188}},     // The ends of 400 pixels lie 35 above and below the middle.
		{GivenPosition{XAxisTilt: new(6.0)}, Box{10, 6, 5, 136}}, // And those of 200 pixels 10.
	} {
		if got := slab.Enclose(test.given, 400, 200); got != test.want {
			t.Errorf("got %+v, want %+v", got, test.want)
		}
	}
}
