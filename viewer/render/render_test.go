package render

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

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
		"difference":     {Section{Minus: volumeOf(3, 4, 5, func(x, _, _ int) float64 { return float64(x) }), Index: 3}, 3, 4, 320},
	} {
		test.section.Volume = volume
		slice := test.section.cut()
		if slice.NX != test.width || slice.NY != test.height || slice.At(1, 2, 0) != test.at12 {
			t.Errorf("%s: %d x %d with %v, want %+v", name, slice.NX, slice.NY, slice.At(1, 2, 0), test)
		}
	}
}

func paint(width, height int, scene Scene) *image.RGBA {
	dst := image.NewRGBA(image.Rect(0, 0, width, height))
	new(Painter).Draw(dst, scene)
	return dst
}

func TestScreenAndFileAgreeWithYUp(t *testing.T) {
	picture := Picture{Section: Section{Volume: volumeOf(3, 4, 1, coordinates)}, Contrast: Contrast{White: 255}}
	screen := paint(6, 8, Scene{Picture: picture, Extent: [2]int{3, 4}, Zoom: 1})
	file := SliceImage(picture.Section, picture.Contrast, false).(*image.Gray)
	deep := SliceImage(picture.Section, Contrast{White: 65535, Invert: true}, true).(*image.Gray16)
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
	screen := paint(70, 70, Scene{Picture: Picture{Section: Section{Volume: board}, Contrast: Contrast{White: 1}}, Extent: [2]int{300, 300}, Zoom: 1})
	for i := 0; i < len(screen.Pix); i += 4 {
		if level := screen.Pix[i]; level < 120 || level > 135 {
			t.Fatalf("a fine chequerboard has a level of %d, want mid-grey", level)
		}
	}
}

func TestSwipeAndPan(t *testing.T) {
	flat := func(level float64) Picture {
		return Picture{Section: Section{Volume: volumeOf(8, 8, 1, func(_, _, _ int) float64 { return level })}, Contrast: Contrast{White: 255}}
	}
	screen := paint(8, 8, Scene{Picture: flat(50), Other: flat(200), Split: 0.25, Extent: [2]int{8, 8}, Zoom: 1, Pan: [2]float64{2, 0}})
	var got []uint8
	for x := range 8 {
		got = append(got, screen.RGBAAt(x, 4).R)
	}
	if want := []uint8{50, 50, 200, 200, 200, 200, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTintReddensOnlyWhereItIsHigh(t *testing.T) {
	grey, doubt := volumeOf(2, 1, 1, func(_, _, _ int) float64 { return 100 }), volumeOf(2, 1, 1, coordinates)
	picture := Picture{Section: Section{Volume: grey}, Contrast: Contrast{White: 255}, Tint: Tint{Volume: doubt, Contrast: Contrast{White: 1}}}
	screen := paint(2, 1, Scene{Picture: picture, Extent: [2]int{2, 1}, Zoom: 1})
	if low, high := screen.RGBAAt(0, 0), screen.RGBAAt(1, 0); low.R != 100 || low.G != 100 || high.R < 200 || high.G > 70 {
		t.Errorf("the colours are %v and %v", low, high)
	}
}

func TestBlocksLieWhereTheyBelong(t *testing.T) {
	whole := volumeOf(8, 7, 6, coordinates)
	blocks := Blocks{{Corner: [3]int{5, 2, 1}, Volume: volumeOf(1, 3, 4, func(x, y, z int) float64 { return coordinates(x+5, y+2, z+1) })}}
	section := Section{Volume: whole, Blocks: &blocks, Plane: YZ, Index: 5}
	slice := section.cut()
	if !section.Known() || slice.At(4, 3, 0) != whole.At(5, 3, 4) || !math.IsNaN(float64(slice.At(5, 3, 0))) {
		t.Errorf("the slice is %v", slice.Data)
	}
	if section.Index = 4; section.Known() {
		t.Error("a slice beside the block is known")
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
		limit, voxelSize, voxels float64
		label                    string
	}{{30, 10, 20, "20 nm"}, {30, 0, 20, "20 px"}, {900, 20, 500, "1000 nm"}, {3, 2, 2.5, "0.5 nm"}} {
		if voxels, label := ScaleBar(test.limit, test.voxelSize); math.Abs(voxels-test.voxels) > 1e-9 || label != test.label {
			t.Errorf("got %v, %q, want %+v", voxels, label, test)
		}
	}
}

func TestSpectrumPutsAWaveAtItsFrequency(t *testing.T) {
	wave := volumeOf(100, 3, 40, func(x, _, z int) float64 { return 9 + math.Cos(2*math.Pi*(0.25*float64(x)+0.125*float64(z))) })
	spectrum := Spectrum(wave)
	centre := spectrum.NX / 2
	peak, mirrored := spectrum.At(centre+spectrum.NX/4, centre+spectrum.NX/8, 0), spectrum.At(centre+spectrum.NX/4, centre-spectrum.NX/8, 0)
	if peak < slices.Max(spectrum.Data)-0.01 || mirrored > peak-60 {
		t.Errorf("%v dB at the wave's frequency and %v at its mirror image, with a maximum of %v", peak, mirrored, slices.Max(spectrum.Data))
	}
}

func TestFigureShowsEachVolume(t *testing.T) {
	row := func(nz int, level float64) FigureRow {
		return FigureRow{Label: "Å", Volume: volumeOf(40, 30, nz, func(_, _, _ int) float64 { return level }), Contrast: Contrast{White: 255}, Measured: TiltRange{-50, 60}}
	}
	figure, err := Figure{Rows: []FigureRow{row(20, 77), row(8, 177)}, Point: [3]int{20, 15, 10}}.Image()
	if err != nil {
		t.Fatal(err)
	}
	height := figure.Bounds().Dy()
	for y, want := range map[int]uint8{height / 4: 77, 3 * height / 4: 177} {
		if got := figure.(*image.RGBA).RGBAAt(300, y).R; got != want {
			t.Errorf("the XY panel at row %d has the level %d, want %d", y, got, want)
		}
	}
}

// BenchmarkSixSlices draws the panes of a 1920 x 1080 window, each on its own
// goroutine as the window does. All six are drawn after a step along one axis, or
// along all three, when every slice has to be read afresh. It needs 2.5 GB.
func BenchmarkSixSlices(b *testing.B) {
	volumes := [2]*mrcio.Volume{mrcio.NewVolume(1024, 1024, 300), mrcio.NewVolume(1024, 1024, 300)}
	random := rand.New(rand.NewPCG(1, 2))
	noise := volumeOf(1024, 1024, 1, func(_, _, _ int) float64 { return random.NormFloat64() })
	for z := range 600 {
		copy(volumes[z%2].Section(z/2), noise.Data)
	}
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
					section := Section{Volume: volumes[i/3], Plane: Plane(i % 3)}
					if _, _, through := section.Plane.Axes(); strings.Contains(axes, AxisName(through)) {
						section.Index = step % 300
					}
					group.Go(func() {
						painters[i].Draw(panes[i], Scene{Picture: Picture{Section: section, Contrast: Contrast{Black: -2, White: 2}}, Extent: [2]int{1024, 1024}, Zoom: 1})
					})
				}
				group.Wait()
			}
		})
	}
}
