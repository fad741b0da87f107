package clean

import (
	"math"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// layerOf returns blobs that lie between two heights, well past the sides of the field.
func layerOf(count int, bottom, top, peak float64, seed uint64) []phantom.Blob {
	blobs := phantom.Scatter(count, 3*width, 1.3*height, top-bottom, seed)
	for i := range blobs {
		blobs[i].Z += (bottom + top) / 2
		blobs[i].Peak *= peak
	}
	return blobs
}

func levelledViews(blobs []phantom.Blob, xAxisTilt, noise float64) LevelledViews {
	stack := phantom.AddNoise(phantom.Views(blobs, width, height, angles, xAxisTilt), noise, 1)
	addShading(stack)
	return LevelledViews{Stack: stack, Angles: angles, XAxisTilt: xAxisTilt}
}

func grown(t *testing.T, views LevelledViews, faces Faces) Faces {
	t.Helper()
	faces, err := GrowFaces(t.Context(), nil, views, faces)
	if err != nil {
		t.Fatal(err)
	}
	return faces
}

func TestABoxThatCutsTheSpecimenGrowsToItsFaces(t *testing.T) {
	const tolerance = 6
	overGold := slices.Concat(layerOf(100, -21, -19, 6, 3), layerOf(3000, -16, 24, 0.5, 4))
	twoLayers := slices.Concat(layerOf(900, 18, 22, 1, 5), layerOf(100, -22, -18, 1, 6))
	for name, test := range map[string]struct {
		blobs       []phantom.Blob
		xAxisTilt   float64
		first, want Faces
	}{
		"a thick slab":           {layerOf(4000, -30, 30, 1, 1), 0, Faces{-15, 15}, Faces{-30, 30}},
		"a high, sloping slab":   {layerOf(3000, 5, 45, 1, 2), 8, Faces{2, 30}, Faces{2, 45}},
		"a faint cell over gold": {overGold, 0, Faces{-28, -14}, Faces{-28, 24}},
		"a sparse second layer":  {twoLayers, 0, Faces{14, 26}, Faces{-22, 26}},
	} {
		got := grown(t, levelledViews(test.blobs, test.xAxisTilt, 2), test.first)
		if math.Abs(got.Bottom-test.want.Bottom) > tolerance || math.Abs(got.Top-test.want.Top) > tolerance {
			t.Errorf("%s: the faces are at %.0f, and the specimen's at %.0f", name, got, test.want)
		}
	}
}

func TestASoundBoxStaysAsItIs(t *testing.T) {
	slab, sound := layerOf(3000, -5, 25, 1, 7), Faces{-9, 29}
	frost := []phantom.Blob{{X: -20, Y: 10, Z: 55, Sigma: 4, Peak: 3}, {X: 25, Y: -20, Z: 60, Sigma: 5, Peak: 3}}
	few := []phantom.Blob{{X: 6, Y: 9, Sigma: 4, Peak: 2}, {X: -18, Z: 19, Sigma: 4, Peak: 2}}
	for name, views := range map[string]LevelledViews{
		"a slab":            levelledViews(slab, 0, 2),
		"with no noise":     levelledViews(slab, 0, 0),
		"a sloping slab":    levelledViews(slab, -10, 2),
		"with frost":        levelledViews(slices.Concat(slab, frost), 0, 2),
		"a few clean blobs": levelledViews(few, 0, 0),
		"only noise":        levelledViews(nil, 0, 2),
		"blank views":       {Stack: mrcio.NewVolume(width, height, len(angles)), Angles: angles},
		"a single line":     {Stack: phantom.AddNoise(mrcio.NewVolume(width, 1, len(angles)), 1, 1), Angles: angles},
	} {
		if got := grown(t, views, sound); got != sound {
			t.Errorf("%s: the faces moved from %.0f to %.0f", name, sound, got)
		}
	}
}

func TestFrostIsNoSignThatTheSpecimenIsCutOff(t *testing.T) {
	margin := func(views tomo.Views) int {
		extent, err := FindExtent(t.Context(), nil, views, nil)
		if err != nil {
			t.Fatal(err)
		}
		return extent.Margin
	}
	frosted := slabViews(phantom.Blob{X: -20, Y: 10, Z: 24, Sigma: 4, Peak: 8}, phantom.Blob{X: 25, Y: -20, Z: 26, Sigma: 4, Peak: 8})
	cut := frosted
	cut.Geometry.NZ = thickness / 2
	if whole, half := margin(frosted), margin(cut); whole != 0 || half == 0 {
		t.Errorf("a box that holds the specimen gets a margin of %d, and one of half its thickness %d", whole, half)
	}
}

func BenchmarkGrowFaces(b *testing.B) {
	angles := phantom.Angles(-60, 60, 3)
	views := LevelledViews{Stack: phantom.AddNoise(mrcio.NewVolume(256, 256, len(angles)), 1, 1), Angles: angles}
	for b.Loop() {
		if _, err := GrowFaces(b.Context(), nil, views, Faces{-60, 60}); err != nil {
			b.Fatal(err)
		}
	}
}
