package render

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

func labelsOf(shape [3]int, label func(x, y, z int) uint8) *Labels {
	return NewLabels(shape, func(row []uint8, y, z int) {
		for x := range row {
			row[x] = label(x, y, z)
		}
	})
}

func eachVoxel(shape [3]int, visit func(voxel [3]int)) {
	for i := range shape[0] * shape[1] * shape[2] {
		visit([3]int{i % shape[0], i / shape[0] % shape[1], i / shape[0] / shape[1]})
	}
}

var threeColours = LabelColours{1: RGB(0xff0000), 2: RGB(0x00ff00), 3: RGB(0x0000ff)}

func TestEachPixelHasTheLabelOfItsVoxel(t *testing.T) {
	label := func(x, y, z int) uint8 { return uint8((x/2 + y + 3*z) % 5) } // Label 4 is hidden.
	grid := Grid{Origin: r3.Vec{X: 0.5, Y: 0.5, Z: 0.5}, VoxelSize: 2, Shape: [3]int{6, 5, 4}}
	scene := Whole(flat(12, 10, 8, 0), 0, byteRange)
	scene.Segmentations = &Segmentations{{Labels: labelsOf(grid.Shape, label), Grid: grid, Colours: threeColours, Opacity: 1}}
	scene.Smooth = true
	point := r3.Vec{X: 5.13, Y: 4.21, Z: 3.07}
	oblique := Slice{Origin: point, Across: r3.Vec{X: 0.6, Z: 0.8}, Up: r3.Vec{Y: 1}}
	for _, slice := range []Slice{XY.Through(point), XZ.Through(point), YZ.Through(point), oblique} {
		scene.Slice = slice
		screen := paint(36, 30, scene)
		coloured := 0
		for i := range 36 * 30 {
			voxel := grid.Voxel(slice.At((float64(i%36)-17.5)/3, (14.5-float64(i/36))/3))
			got := screen.RGBAAt(i%36, i/36)
			if !grid.Holds(voxel) || got.A == 0 {
				continue
			}
			want := threeColours[label(voxel[0], voxel[1], voxel[2])]
			if got.R != want.R || got.G != want.G || got.B != want.B {
				t.Fatalf("across %v, voxel %v is %v, want %v", slice.Across, voxel, got, want)
			}
			coloured += int(want.A / 255)
		}
		if coloured < 200 {
			t.Errorf("across %v, only %d pixels have labels", slice.Across, coloured)
		}
	}
}

func TestASlabShowsTheNearestLabelAndAnOutlineOnlyTheEdge(t *testing.T) {
	scene := Whole(flat(7, 7, 9, 0), 4, byteRange)
	labels := labelsOf([3]int{7, 7, 9}, func(x, y, z int) uint8 {
		switch {
		case z == 5 && min(x, y) >= 1 && max(x, y) <= 5:
			return 1
		case z == 2 && x < 6:
			return 3
		case z == 8:
			return 2
		}
		return 0
	})
	scene.Segmentations = &Segmentations{{Labels: labels, Grid: scene.Picture.Grid, Colours: threeColours, Opacity: 1}}
	scene.Slice.Thickness = 5
	black, red, blue := color.RGBA{A: 255}, color.RGBA{R: 255, A: 255}, color.RGBA{B: 255, A: 255}
	row := func() [4]color.RGBA {
		screen := paint(7, 7, scene)
		return [4]color.RGBA{screen.RGBAAt(0, 3), screen.RGBAAt(1, 3), screen.RGBAAt(3, 3), screen.RGBAAt(6, 3)}
	}
	if got := row(); got != [4]color.RGBA{blue, red, red, black} {
		t.Errorf("the slab is %v", got)
	}
	(*scene.Segmentations)[0].Outline = true
	if got := row(); got != [4]color.RGBA{blue, red, black, black} {
		t.Errorf("the outlines are %v", got)
	}
}

func TestABrushPaintsAndErasesACylinder(t *testing.T) {
	grid := Grid{VoxelSize: 10, Shape: [3]int{14, 13, 12}}
	random := rand.New(rand.NewPCG(1, 2))
	stripes := func(x, _, _ int) uint8 { return uint8(x / 2 % 2) }
	before := labelsOf(grid.Shape, stripes)
	for round := range 30 {
		normal := r3.Unit(r3.Vec{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()})
		if round < 6 {
			normal = Axis(round / 2)
		}
		brush := Brush{Normal: normal, Radius: 10 + 40*random.Float64(), Depth: 10 + 90*random.Float64(), Label: uint8(round % 2)}
		centre := grid.Centre([3]int{random.IntN(14), random.IntN(13), random.IntN(12)})
		after := before.Painted(grid, brush, centre, centre)
		eachVoxel(grid.Shape, func(voxel [3]int) {
			offset := r3.Sub(grid.Centre(voxel), centre)
			old := stripes(voxel[0], 0, 0)
			want := old
			if math.Abs(r3.Dot(offset, normal)) <= brush.Depth/2 && r3.Norm(r3.Cross(offset, normal)) <= brush.Radius {
				want = brush.Label
			}
			if after.At(voxel) != want || before.At(voxel) != old {
				t.Fatalf("%+v at %v: voxel %v went from %d to %d", brush, centre, voxel, before.At(voxel), after.At(voxel))
			}
		})
	}
	thin := Brush{Normal: Axis(2), Radius: 5, Depth: 10, Label: 1}
	line := NoLabels(grid.Shape).Painted(grid, thin, r3.Vec{X: 10, Y: 50, Z: 34}, r3.Vec{X: 120, Y: 50, Z: 34})
	if row := line.Row(5, 3); len(row) != 1 || row[0] != (Run{1, 13, 1}) || math.Round(line.Share()*14*13*12) != 12 {
		t.Errorf("a stroke leaves %v", row)
	}
}

func TestAThresholdFindsABallInNoiseAndGrowsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	radiusAt := func(x, y, z int) float64 {
		return r3.Norm(r3.Vec{X: float64(x - 20), Y: float64(y - 14), Z: float64(z - 16)})
	}
	for _, sign := range []float64{-1, 1} {
		source := SourceOf(volumeOf(36, 32, 32, func(x, y, z int) float64 {
			if radiusAt(x, y, z) < 8 {
				return sign + random.NormFloat64()
			}
			return random.NormFloat64()
		}))
		share := 4.0 / 3 * math.Pi * 8 * 8 * 8 / (36 * 32 * 32)
		mask := Threshold{Share: share, Bright: sign > 0, LowPass: 12, Growth: 3}.Mask(source.Coarse())
		eachVoxel(mask.Shape, func(voxel [3]int) {
			if radius := radiusAt(voxel[0], voxel[1], voxel[2]); math.Abs(radius-11) > 2 && (mask.At(voxel) == 1) != (radius < 11) {
				t.Fatalf("voxel %v, at a radius of %.1f, is %d", voxel, radius, mask.At(voxel))
			}
		})
	}
}

func TestGammaColoursAndOpacity(t *testing.T) {
	scene := Whole(flat(1, 1, 1, 25), 0, Contrast{White: 100, Gamma: 0.5})
	if got := paint(1, 1, scene).RGBAAt(0, 0); got != (color.RGBA{128, 128, 128, 255}) {
		t.Errorf("a quarter at a gamma of 0.5 is %v", got)
	}
	// The middle of matplotlib's viridis is #21918c.
	scene.Picture.Palette, scene.Picture.Transparency = Viridis, 0.5
	got := paint(1, 1, scene).RGBAAt(0, 0)
	if math.Abs(float64(got.R)-0x21/2)+math.Abs(float64(got.G)-0x91/2)+math.Abs(float64(got.B)-0x8c/2) > 8 {
		t.Errorf("half of viridis' middle is %v", got)
	}
}

func TestAMovieKeepsAColourMapAndASmallMarker(t *testing.T) {
	scene := Whole(volumeOf(256, 4, 1, func(x, _, _ int) float64 { return float64(x) }), 0, byteRange)
	scene.Picture.Palette = Viridis
	frame := paint(256, 4, scene)
	frame.SetRGBA(9, 0, color.RGBA{R: 255, A: 255})
	movie := indexed(frame)
	for x := range 256 {
		want, got := frame.RGBAAt(x, 0), color.RGBAModel.Convert(movie.At(x, 0)).(color.RGBA)
		if apart := (image.Point{int(got.R) - int(want.R), int(got.G) - int(want.G)}); !apart.In(image.Rect(-16, -16, 17, 17)) {
			t.Fatalf("%v became %v", want, got)
		}
	}
}
