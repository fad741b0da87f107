package align

import (
	"math"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/phantom"
)

func boxOf(t *testing.T, specimen []phantom.Blob, offset float64) Box {
	t.Helper()
	r := phantom.Microscope{Side: phantom.ShapeSide, Specimen: specimen, Offset: offset, Noise: 0.5}.Record(1)
	slab, err := FindPosition(t.Context(), nil, r.Stack, r.Angles, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return slab.Enclose(GivenPosition{}, r.Side, r.Side)
}

// cutShare is the share of the blobs in the field that lie above or below a box.
func cutShare(box Box, blobs []phantom.Blob) float64 {
	sinX, cosX := sincos(box.Offset)
	sinY, cosY := sincos(box.XAxisTilt)
	var cut, all float64
	for _, b := range blobs {
		if max(math.Abs(b.X), math.Abs(b.Y)) < 0.45*phantom.ShapeSide {
			all++
			if z := (b.X*sinX+b.Z*cosX)*cosY - b.Y*sinY; math.Abs(z-box.ZShift) > float64(box.Thickness)/2 {
				cut++
			}
		}
	}
	return cut / all
}

func TestTheBoxHoldsAnyShapeAndLittleMore(t *testing.T) {
	shapes := phantom.NewShapes(1)
	for name, test := range map[string]struct {
		wanted, other []phantom.Blob
		thickness     float64 // of both together
	}{
		"a faint cell on gold":   {shapes.Cell(50), shapes.Gold(-28), 57},
		"viruses":                {shapes.Viruses(), nil, 60},
		"uneven interfaces":      {shapes.Interfaces(0.2), nil, 46},
		"a cell's thinning edge": {shapes.WedgeCell(), nil, 64},
		"a virus on a film":      {shapes.Virus(25, 25, 32), shapes.Layer(-4, 4, 60, 1.2, 0.5), 65},
		"a needle":               {shapes.Needle(), nil, 40},
		"two vesicles":           {slices.Concat(phantom.Vesicle(-28, -22, 0, 24), phantom.Vesicle(22, 25, 5, 16)), nil, 50},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := boxOf(t, slices.Concat(test.wanted, test.other), 0)
			if cut := cutShare(box, test.wanted); !(cut <= 0.01) || float64(box.Thickness) > 1.7*test.thickness {
				t.Errorf("%+v cuts off %.3f", box, cut)
			}
		})
	}
}

func TestAFilmUnderPartOfTheFieldDoesNotTiltTheLevel(t *testing.T) {
	shapes := phantom.NewShapes(2)
	film := slices.DeleteFunc(shapes.Layer(-26, -16, 100, 1.2, 0.7), func(b phantom.Blob) bool { return b.X < 20 })
	specimen := slices.Concat(shapes.Layer(-15, 15, 300, 1.4, 1), film)
	for _, offset := range []float64{0, 14} {
		if box := boxOf(t, specimen, offset); math.Hypot(box.Offset-offset, box.XAxisTilt) > 2 {
			t.Errorf("a specimen that is level at %g° got %+v", offset, box)
		}
	}
}

func TestAFewObjectsAreNotLevelled(t *testing.T) {
	shapes := phantom.NewShapes(3)
	if box := boxOf(t, slices.Concat(shapes.Virus(-30, -25, -15), shapes.Virus(30, 25, 15)), 0); box.Offset != 0 || box.XAxisTilt != 0 {
		t.Errorf("got %+v", box)
	}
}

func TestALamellaOverHalfOfTheFieldIsLevelled(t *testing.T) {
	half := slices.DeleteFunc(phantom.NewShapes(4).Layer(-12, 12, 300, 1.4, 1), func(b phantom.Blob) bool { return b.Y < 8 })
	if box := boxOf(t, half, 14); math.Hypot(box.Offset-14, box.XAxisTilt) > 2 {
		t.Errorf("got %+v", box)
	}
}
