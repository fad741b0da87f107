package tomo

import (
	"math"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

func rectifierOf(angles []float64, c Corrections, box Cuboid) rectifier {
	r := rectifier{Mapping: NewMapping(angles, 0, &c, false), Views: ByAngle(angles), Height: box.Size[1]}
	r.XAxisTilt = r.Mapping.XAxisTilt(r.Views, box)
	r.Geometry = Geometry{NX: box.Size[0], NZ: box.Size[2], Width: box.Size[0], Angles: r.Mapping.Angles(r.Views, box, r.XAxisTilt)}
	return r
}

func TestMisfitIsWhatNoResamplingCanMend(t *testing.T) {
	box, angles := Cuboid{Size: [3]int{2000, 2000, 60}}, []float64{-50, 0, 50}
	for name, test := range map[string]struct {
		corrections Corrections
		misfit      float64
	}{
		"axis":            {Corrections{Axis: [2]float64{9, -4}}, 0},
		"one X-axis tilt": {Corrections{XTilts: []float64{5, 5, 5}}, 0},
		"z factors in u":  {Corrections{ZFactors: [][2]float64{{0.1, 0}, {-0.05, 0}, {0.02, 0}}}, 0},
		// Two of three views are off by 0.03 z, and z has a deviation of 60 / √12.
		"z factors in v": {Corrections{ZFactors: [][2]float64{{0, 0.03}, {}, {0, -0.03}}}, 0.03 * 60 / math.Sqrt(12) * math.Sqrt(2.0/3)},
	} {
		before, after := rectifierOf(angles, test.corrections, box).Misfit(box)
		if before < after || !(math.Abs(after-test.misfit) < 0.01) {
			t.Errorf("%s: got %g before and %g after, want %g", name, before, after, test.misfit)
		}
	}
}

func TestResamplingKeepsFineDetailAndIgnoresTheThreadCount(t *testing.T) {
	const width, height = 75, 140
	wave := func(x, y float64) float64 { return math.Sin(2 * math.Pi * (0.25*x + 0.2*y)) }
	stack := mrcio.NewVolume(width, height, 2)
	for i := range stack.Data {
		stack.Data[i] = float32(wave(float64(i%width), float64(i/width%height)))
	}
	patch := mrcio.LocalView{Transform: mrcio.AxisTransform(3)}
	patch.Transform.D = [2]float64{0.4, -1.7}
	corrections := Corrections{Patches: [][]mrcio.LocalView{{patch, patch}}, Count: [2]int{1, 1}, Step: [2]float64{1, 1}}
	r := rectifierOf([]float64{0, 40}, corrections, Cuboid{Size: [3]int{width, height, 10}})
	pool := parallel.New(3)
	defer pool.Close()
	got, alone := mrcio.NewVolume(width, height+6, 2), mrcio.NewVolume(width, height+6, 2)
	r.Resample(pool, got, -3, stack, focusPlane{})
	r.Resample(nil, alone, -3, stack, focusPlane{})
	if !slices.Equal(got.Data, alone.Data) {
		t.Error("threads changed the result")
	}
	for i, value := range got.Section(0) {
		x, y := r.Mapping.Land(0, float64(i%width)-(width-1)/2.0, float64(i/width-3)-(height-1)/2.0, 0)
		x, y = x+(width-1)/2.0, y+(height-1)/2.0
		inside := min(x, y, width-1-x, height-1-y) > 3
		if inside && math.Abs(float64(value)-wave(x, y)) > 0.05 || !(math.Abs(float64(value)) < 1.5) {
			t.Fatalf("pixel %d is %g, want %g", i, value, wave(x, y))
		}
	}
}

func TestAWarpIsExactForAPlane(t *testing.T) {
	plane := func(x, y float64) (float64, float64) { return 2*x - y, 0.5 * y }
	values := make([][2]float64, 17)
	NewWarp(20, 9, 4, plane).Line(values, 3, 8)
	for i, got := range values {
		if first, second := plane(float64(3+i), 8); got != [2]float64{first, second} {
			t.Errorf("pixel %d: got %v", 3+i, got)
		}
	}
}
