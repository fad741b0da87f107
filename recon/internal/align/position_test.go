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
	isAskew := math.Abs(slab.Offset+12) > 1.5 || math.Abs(slab.XAxisTilt-5) > 1.5
	if err != nil || isAskew || math.Abs(slab.Middle+9) > 1.5 || slab.Thickness < 29 || slab.Thickness > 36 {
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
		{GivenPosition{XAxisTilt: new(6.0)}, Box{10, 6, 5, 136}}, // The ends of 200 pixels lie 10 above and below it.
	} {
		if got := slab.Enclose(test.given, 400, 200); got != test.want {
			t.Errorf("got %+v, want %+v", got, test.want)
		}
	}
}

func TestAPlaneIsFittedDespiteAStrayTile(t *testing.T) {
	var tiles []depthColumn
	var heights []float64
	for i := range 16 {
		tile := depthColumn{x: float64(i%4)*30 - 45, y: float64(i/4)*30 - 45}
		tiles = append(tiles, tile)
		heights = append(heights, 5+tile.x*math.Tan(radians(8))+tile.y*math.Tan(radians(-3)))
	}
	heights[0] += 25 // Plain least squares would be off by 3.6° along each axis.
	if rises := fitPlane(tiles, heights, 1); math.Hypot(rises[0].degrees-8, rises[1].degrees+3) > 0.2 {
		t.Errorf("got %+v", rises)
	}
}

func TestTheBestRunSpansOnlyAGapThatItOutweighs(t *testing.T) {
	if from, to, excess := bestRun([]float64{2, 0, 0, 4, 0, 3, 0, 0, 0, 2}, 1); from != 3 || to != 6 || excess != 4 {
		t.Errorf("got %d to %d, with an excess of %g", from, to, excess)
	}
}
