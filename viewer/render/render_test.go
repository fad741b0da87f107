package render

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

func volumeOf(nx, ny, nz int, value func(x, y, z int) float64) *mrcio.Volume {
	volume := mrcio.NewVolume(nx, ny, nz)
	for i := range volume.Data {
		volume.Data[i] = float32(value(i%nx, i/nx%ny, i/nx/ny))
	}
	return volume
}

func coordinates(x, y, z int) float64 { return float64(x + 10*y + 100*z) }

func TestCut(t *testing.T) {
	volume := volumeOf(3, 4, 5, coordinates)
	for name, test := range map[string]struct {
		section       Section
		width, height int
		at12          float32 // one across, two up
	}{
		"XY":             {Section{Plane: XY, Index: 3}, 3, 4, 321},
		"XZ":             {Section{Plane: XZ, Index: 3}, 3, 5, 231},
		"YZ":             {Section{Plane: YZ, Index: 2}, 5, 4, 122},
		"XY slab":        {Section{Plane: XY, Index: 2, Slab: 2}, 3, 4, 271},
		"XZ slab at end": {Section{Plane: XZ, Index: 3, Slab: 3}, 3, 5, 226},
		"YZ slab at 0":   {Section{Plane: YZ, Slab: 3}, 5, 4, 120.5},
	} {
		test.section.Volume = volume
		slice := test.section.Cut()
		if slice.NX != test.width || slice.NY != test.height || slice.At(1, 2, 0) != test.at12 {
			t.Errorf("%s: %d x %d with %v, want %+v", name, slice.NX, slice.NY, slice.At(1, 2, 0), test)
		}
	}
}

func paint(width, height int, scene Scene) *image.RGBA { return scene.Image(image.Pt(width, height)) }

func flat(nx, ny, nz int, level float64) *mrcio.Volume {
	return volumeOf(nx, ny, nz, func(_, _, _ int) float64 { return level })
}

var byteRange = Contrast{White: 255}

func TestScreenAndFileAgreeWithYUp(t *testing.T) {
	section := Section{Volume: volumeOf(3, 4, 1, coordinates)}
	screen := paint(6, 8, Whole(section.Volume, 0, byteRange))
	file := SliceImage(section, byteRange, false).(*image.Gray)
	deep := SliceImage(section, Contrast{White: 65535, Invert: true}, true).(*image.Gray16)
	for y := range 8 {
		for x := range 6 {
			want := uint8(coordinates(x/2, 3-y/2, 0))
			if screen.RGBAAt(x, y).R != want || file.GrayAt(x/2, y/2).Y != want || deep.Gray16At(x/2, y/2).Y != 65535-uint16(want) {
				t.Fatalf("at %d, %d: %v, %v and %v, want %d", x, y, screen.At(x, y), file.At(x/2, y/2), deep.At(x/2, y/2), want)
			}
		}
	}
}

func TestZoomingOutDoesNotAlias(t *testing.T) {
	board := volumeOf(300, 300, 1, func(x, y, _ int) float64 { return float64((x + y) % 2) })
	screen := paint(70, 70, Whole(board, 0, Contrast{White: 1}))
	for i := 0; i < len(screen.Pix); i += 4 {
		if level := screen.Pix[i]; level < 120 || level > 135 {
			t.Fatalf("a fine chequerboard has a level of %d, want mid-grey", level)
		}
	}
}

func TestSwipeAndPan(t *testing.T) {
	scene := Whole(flat(8, 8, 1, 50), 0, byteRange)
	scene.Other, scene.Split = Whole(flat(8, 8, 1, 200), 0, byteRange).Picture, 0.25
	scene.Slice.Origin.X += 2
	screen := paint(8, 8, scene)
	var got []uint8
	for x := range 8 {
		got = append(got, screen.RGBAAt(x, 4).R)
	}
	if want := []uint8{50, 50, 200, 200, 200, 200, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTintReddensOnlyWhereItIsHigh(t *testing.T) {
	scene := Whole(flat(2, 1, 1, 100), 0, byteRange)
	scene.Picture.Tints[1] = Tint{
		Source: SourceOf(volumeOf(2, 1, 1, coordinates)), Contrast: Contrast{White: 1}, Palette: Red, Opacity: 0.7,
	}
	screen := paint(2, 1, scene)
	if low, high := screen.RGBAAt(0, 0), screen.RGBAAt(1, 0); low.R != 100 || low.G != 100 || high.R < 200 || high.G > 70 {
		t.Errorf("the colours are %v and %v", low, high)
	}
}

func TestBlocksLieWhereTheyBelong(t *testing.T) {
	whole := volumeOf(8, 7, 6, coordinates)
	blocks := Blocks{{Corner: [3]int{5, 2, 1}, Volume: volumeOf(1, 3, 4, func(x, y, z int) float64 { return coordinates(x+5, y+2, z+1) })}}
	section := Section{Volume: whole, Blocks: &blocks, Plane: YZ, Index: 5}
	slice := section.Cut()
	if slice.At(4, 3, 0) != whole.At(5, 3, 4) || !math.IsNaN(float64(slice.At(5, 3, 0))) {
		t.Errorf("the slice is %v", slice.Data)
	}
	if nearest, found := blocks.Nearest(YZ, 2); nearest != 5 || !found {
		t.Errorf("the nearest slice of the block is %d", nearest)
	}
}

func TestAutomaticLimits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := volumeOf(64, 64, 64, func(_, _, _ int) float64 { return random.NormFloat64() })
	for i := range 200 {
		noise.Data[i*1000], noise.Data[i*1000+1] = 1e6, float32(math.NaN())
	}
	if auto := NewHistogram(noise.Data).Auto; math.Abs(auto.Black+2.75) > 0.2 || math.Abs(auto.White-2.8) > 0.2 {
		t.Errorf("outliers moved the limits to %+v", auto)
	}
	for _, values := range [][]float32{nil, {float32(math.Inf(1))}, {0, 0}, {1e30, 1e30}} {
		if auto := NewHistogram(values).Auto; !(auto.Black < auto.White) {
			t.Errorf("%v has the limits %+v", values, auto)
		}
	}
}

func TestScaleBar(t *testing.T) {
	for _, test := range []struct {
		limit, length float64
		calibrated    bool
		label         string
	}{{300, 200, true, "20 nm"}, {30, 20, false, "20 px"}, {18000, 10000, true, "1000 nm"}, {6, 5, true, "0.5 nm"}} {
		if length, label := (Grid{Calibrated: test.calibrated}).ScaleBar(test.limit); math.Abs(length-test.length) > 1e-9 ||
			label != test.label {
			t.Errorf("got %v, %q, want %+v", length, label, test)
		}
	}
}

func TestSpectrumPutsAWaveAtItsFrequency(t *testing.T) {
	wave := volumeOf(100, 3, 40, func(x, _, z int) float64 { return 9 + math.Cos(2*math.Pi*(0.25*float64(x)+0.125*float64(z))) })
	spectrum := Spectrum(wave)
	centre := spectrum.NX / 2
	peak, mirrored := spectrum.At(centre+spectrum.NX/4, centre+spectrum.NX/8, 0), spectrum.At(centre+spectrum.NX/4, centre-spectrum.NX/8, 0)
	if peak < slices.Max(spectrum.Data)-0.01 || mirrored > peak-60 {
		t.Errorf("%v dB at the wave's frequency and %v at its mirror image, with a maximum of %v", peak, mirrored,
			slices.Max(spectrum.Data))
	}
}

func TestAFigureHasOneScaleAndASpectrumForEachUnit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	row := func(side int, voxelSize, unit float64) FigureRow {
		volume := volumeOf(side, side, side, func(_, _, _ int) float64 { return unit * (100 + random.Float64()) })
		volume.VoxelSize, volume.Origin = voxelSize, [3]float64{voxelSize / 2, voxelSize / 2, voxelSize / 2}
		return FigureRow{
			Label: "Å", Picture: Picture{Source: SourceOf(volume), Contrast: Contrast{White: 255 * unit}}, Spectrum: Spectrum(volume),
		}
	}
	page := Figure{Rows: []FigureRow{row(40, 10, 1), row(20, 20, 1e6)}, Point: r3.Vec{X: 200, Y: 200, Z: 200}}.Page()
	figure, err := page.Image()
	if err != nil {
		t.Fatal(err)
	}
	for row := range 2 {
		xy, fourier := page.Panels[4*row].Area, page.Panels[4*row+3].Area
		if got := figure.RGBAAt(xy.Max.X-2, xy.Min.Y+2).R; got != 100 && got != 101 {
			t.Errorf("row %d doesn't fill its panel: the corner has the level %d", row, got)
		}
		shades := map[color.RGBA]bool{}
		for x := -100; x < 100; x++ {
			shades[figure.RGBAAt(fourier.Min.X+fourier.Dx()/2+x, fourier.Min.Y+fourier.Dy()/3)] = true
		}
		if len(shades) < 8 {
			t.Errorf("the spectrum of row %d has %d shades", row, len(shades))
		}
	}
}

func TestAnObliqueSliceShowsWhatLiesInItsPlane(t *testing.T) {
	volume := volumeOf(20, 20, 20, func(x, y, z int) float64 { return float64(x + 2*y + 4*z) })
	volume.VoxelSize, volume.Origin = 10, [3]float64{100, -50, 30}
	source, turn := SourceOf(volume), r3.NewRotation(1, r3.Vec{X: 1, Y: 2, Z: 3})
	slice := Slice{Origin: source.Grid.Bounds().Center(), Across: turn.Rotate(Axis(0)), Up: turn.Rotate(Axis(1)), Thickness: 30}
	screen := paint(80, 80, Scene{Picture: Picture{Source: source, Contrast: byteRange}, Slice: slice, Span: [2]float64{400, 400}})
	for _, pixel := range []image.Point{{30, 30}, {50, 33}, {41, 52}} {
		index := source.Grid.Index(slice.At(5*(float64(pixel.X)-39.5), 5*(39.5-float64(pixel.Y))))
		if got, want := screen.RGBAAt(pixel.X, pixel.Y).R, index.X+2*index.Y+4*index.Z; math.Abs(float64(got)-want) > 0.6 {
			t.Errorf("at %v the level is %d, want %.1f", pixel, got, want)
		}
	}
	if screen.RGBAAt(0, 0).A != 0 {
		t.Error("something is drawn outside the volume")
	}
}

func TestVolumesLieWhereTheirHeadersSay(t *testing.T) {
	grid := func(voxelSize float64, origin r3.Vec, nx, nz int) Grid {
		return GridOf(&mrcio.Volume{NX: nx, NY: nx, NZ: nz, VoxelSize: voxelSize, Origin: Array(origin)})
	}
	anchor := grid(10, r3.Vec{}, 100, 40)
	for name, c := range map[string]struct {
		grid Grid
		want r3.Vec
	}{
		"binned":            {grid(20, r3.Vec{X: 5, Y: 5, Z: 5}, 50, 20), r3.Vec{X: 5, Y: 5, Z: 5}},
		"cropped":           {grid(10, r3.Vec{X: 300, Y: 100, Z: 250}, 20, 10), r3.Vec{X: 300, Y: 100, Z: 250}},
		"shifted":           {grid(10, r3.Vec{Z: 50}, 100, 40), r3.Vec{Z: 50}},
		"thinner":           {grid(10, r3.Vec{}, 100, 20), r3.Vec{Z: 100}},
		"of unknown size":   {grid(0, r3.Vec{}, 100, 20), r3.Vec{Z: 100}},
		"with IMOD's":       {grid(10, r3.Vec{Z: -200}, 100, 40), r3.Vec{}},
		"somewhere far off": {grid(10, r3.Vec{X: 1e9}, 20, 40), r3.Vec{X: 400, Y: 400}},
	} {
		if got := c.grid.Beside(anchor).Origin; got != c.want {
			t.Errorf("a volume %s starts at %v, want %v", name, got, c.want)
		}
	}
}

// BenchmarkSixSlices draws the panes of a 1920 x 1080 window, each on its own
// goroutine as the window does. All six are drawn after a step along one axis, or
// along all three, when every slice has to be read afresh. It needs 2.5 GB.
func BenchmarkSixSlices(b *testing.B) {
	volumes := [2]*mrcio.Volume{largeNoise(), largeNoise()}
	var painters [6]Painter
	var panes [6]*image.RGBA
	for i := range panes {
		panes[i] = image.NewRGBA(image.Rect(0, 0, 404, 440))
	}
	for _, axes := range []string{"z", "y", "x", "xyz"} {
		b.Run(axes, func(b *testing.B) {
			for step := 0; b.Loop(); step++ {
				var group sync.WaitGroup
				for i := range panes {
					scene := Whole(volumes[i/3], 150, Contrast{Black: -2, White: 2})
					scene.Slice = Plane(i % 3).Through(scene.Slice.Origin)
					if _, _, through := Plane(i % 3).Axes(); strings.Contains(axes, AxisName(through)) {
						scene.Slice.Origin = r3.Add(scene.Slice.Origin, r3.Scale(float64(step%140), Axis(through)))
					}
					group.Go(func() { painters[i].Draw(panes[i], scene) })
				}
				group.Wait()
			}
		})
	}
}

func TestTheLowPassHalvesItsWavelength(t *testing.T) {
	wave := volumeOf(96, 40, 1, func(x, _, _ int) float64 { return 128 + 100*math.Cos(2*math.Pi*float64(x)/12) })
	scene := Whole(wave, 0, byteRange)
	scene.LowPass = 12
	line := scene.Slice.LineBetween(r3.Vec{X: 48, Y: 20}, r3.Vec{X: 54, Y: 20, Z: 7})
	line.LowPass = 12
	screen, profile := paint(96, 40, scene), scene.Picture.Profile(line)
	for _, amplitude := range []float64{
		float64(screen.RGBAAt(48, 20).R) - 128, float64(profile[0]) - 128, 128 - float64(profile[len(profile)-1]),
	} {
		if math.Abs(amplitude-50) > 1.5 {
			t.Errorf("an amplitude of 100 became %.1f", amplitude)
		}
	}
}

func largeNoise() *mrcio.Volume {
	volume, random := mrcio.NewVolume(1024, 1024, 300), rand.New(rand.NewPCG(1, 2))
	noise := volumeOf(1024, 1024, 1, func(_, _, _ int) float64 { return random.NormFloat64() })
	for z := range volume.NZ {
		copy(volume.Section(z), noise.Data)
	}
	return volume
}

// BenchmarkSlicer steps an oblique slice through 1024 x 1024 x 300, in one of two panes of a 1280 x 720 window.
func BenchmarkSlicer(b *testing.B) {
	scene, dst := Whole(largeNoise(), 150, Contrast{Black: -2, White: 2}), image.NewRGBA(image.Rect(0, 0, 490, 520))
	turn, centre := r3.NewRotation(0.4, r3.Vec{X: 1, Y: 1, Z: 1}), scene.Slice.Origin
	scene.Slice.Across, scene.Slice.Up = turn.Rotate(Axis(0)), turn.Rotate(Axis(1))
	var painter Painter
	for step := 0; b.Loop(); step++ {
		scene.Slice.Origin = r3.Add(centre, r3.Scale(float64(step%100-50), scene.Slice.Normal()))
		painter.Draw(dst, scene)
	}
}

func TestAMarkerIsTheCircleInWhichTheSliceCutsItsBall(t *testing.T) {
	scene := Whole(mrcio.NewVolume(20, 20, 20), 10, Contrast{White: 1})
	scene.Markers = &Markers{
		{Centre: r3.Vec{X: 9.5, Y: 4.5, Z: 13}, Radius: 5, Colour: color.RGBA{G: 255}},
		{Centre: r3.Vec{X: 9.5, Y: 4.5, Z: 17}, Radius: 6, Colour: color.RGBA{G: 255}},
	}
	picture := scene.Image(image.Pt(200, 200))
	var marked []int
	for x := range 200 {
		if picture.RGBAAt(x, 150).G > 50 {
			marked = append(marked, x)
		}
	}
	if !slices.Equal(marked, []int{59, 60, 139, 140}) {
		t.Errorf("the marks are at %v", marked)
	}
}
