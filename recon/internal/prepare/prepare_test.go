package prepare

import (
	"math"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

// drawn samples a function of the position about the centre.
func drawn(width, height int, value func(x, y float64) float64) *mrcio.Volume {
	stack := mrcio.NewVolume(width, height, 1)
	for i := range stack.Data {
		stack.Data[i] = float32(value(float64(i%width)-float64(width-1)/2, float64(i/width)-float64(height-1)/2))
	}
	return stack
}

func spot(atX, atY, sigma float64) func(x, y float64) float64 {
	return func(x, y float64) float64 {
		return math.Exp(-((x-atX)*(x-atX) + (y-atY)*(y-atY)) / (2 * sigma * sigma))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBinningKeepsPlaceAndLevelAndDoesNotAlias(t *testing.T) {
	for _, size := range [][3]int{{96, 80, 2}, {101, 90, 3}, {130, 127, 4}} {
		width, height, factor := size[0], size[1], float64(size[2])
		coarse := func(x, y float64) float64 { return 1 + spot(7, -5, 2*factor)(x, y) }
		full := drawn(width, height, func(x, y float64) float64 {
			return coarse(x, y) + math.Cos(2*math.Pi*0.8/factor*(x+y))*spot(0, 0, 3*factor)(x, y)
		})
		want := drawn(width/size[2], height/size[2], func(x, y float64) float64 { return coarse(x*factor, y*factor) })
		got := mrcio.NewVolume(want.NX, want.NY, 1)
		newBinner(width, height, size[2]).bin(imageops.ViewOf(got, 0), imageops.ViewOf(full, 0))
		if e := phantom.Error(got, want); e > 1e-3 {
			t.Errorf("%v: off by %g", size, e)
		}
	}
}

func TestAlignmentFollowsIMODsFormula(t *testing.T) {
	turn := mrcio.AxisTransform(84)
	turn.D = [2]float64{2.5, -1.25}
	stack := drawn(60, 44, spot(9, 4, 3))
	must(t, Runner{}.Align(stack, []mrcio.Transform{turn}, nil))
	want := drawn(44, 60, spot(9*turn.A[0][0]+4*turn.A[0][1]+2.5, 9*turn.A[1][0]+4*turn.A[1][1]-1.25, 3))
	if e := phantom.Error(stack, want); e > 0.1 {
		t.Errorf("off by %g", e)
	}
}

func TestHotPixelsGoAndGoldStays(t *testing.T) {
	counts := phantom.AddNoise(drawn(64, 64, func(x, y float64) float64 { return 1000 - 900*spot(10, 10, 2)(x, y) }), 20, 1)
	want := slices.Clone(counts.Data)
	spoiled := map[int]float32{0: 30000, 700: 5000, 701: 4000, 900: 0}
	for i, value := range spoiled {
		counts.Data[i] = value
	}
	if got := removeHotPixels(imageops.ViewOf(counts, 0), true, false); got != len(spoiled) {
		t.Errorf("replaced %d pixels", got)
	}
	for i, value := range counts.Data {
		if _, was := spoiled[i]; was && math.Abs(float64(value)-1000) > 40 || !was && value != want[i] {
			t.Errorf("pixel %d is %g, and was %g", i, value, want[i])
		}
	}
}

func TestNaNTakesItsNeighboursValue(t *testing.T) {
	stack := drawn(9, 9, func(x, _ float64) float64 { return x })
	want := slices.Clone(stack.Data)
	stack.Data[20], stack.Data[60] = float32(math.NaN()), float32(math.Inf(1))
	if got := repairNonFinite(stack); got != 2 || !slices.Equal(stack.Data, want) {
		t.Errorf("repaired %d, to %v", got, stack.Data)
	}
}

func TestLogarithmGivesMassWhateverTheExposure(t *testing.T) {
	mass := func(x, y float64) float64 { return 0.3 * math.Sin(2*math.Pi*(x+y)/16) }
	for _, exposure := range []float64{50, 9000} {
		counts := drawn(32, 32, func(x, y float64) float64 { return exposure*math.Exp(mass(x, y)) - 128 })
		must(t, Runner{}.Logarithm(counts, 128))
		if e := phantom.Error(counts, drawn(32, 32, mass)); e > 1e-4 {
			t.Errorf("%g counts: off by %g", exposure, e)
		}
	}
	sparse := &mrcio.Volume{NX: 4, NY: 1, NZ: 1, Data: []float32{0, 0, 1, 0}}
	must(t, Runner{}.Logarithm(sparse, 0))
	if stats := sparse.Stats(); stats.NonFinite > 0 || stats.Deviation == 0 {
		t.Errorf("sparse counts became %v", sparse.Data)
	}
}

func TestDarkViewsAreNotJustThickOnes(t *testing.T) {
	angles := phantom.Angles(-66, 66, 3)
	levels := make([]level, len(angles))
	for view, angle := range angles {
		levels[view].mean = 1000 * math.Exp(-1/math.Cos(angle*math.Pi/180))
	}
	levels[7].mean /= 4
	levels[44].mean = 2
	if got := darkViews(levels, angles); !slices.Equal(got, []int{7, 44}) || !dimWithTilt(levels, angles) {
		t.Errorf("got %v", got)
	}
}

func TestDoseWeightingFollowsTheCriticalDose(t *testing.T) {
	// At 1/20 Å the critical dose is 38.72 e/Å², and 0.8 of that at 200 kV.
	for kilovolts, critical := range map[float64]float64{300: 38.72, 200: 0.8 * 38.72} {
		wave := func(gain float64) *mrcio.Volume {
			return drawn(96, 20, func(x, _ float64) float64 { return 1 + gain*math.Cos(2*math.Pi*x/8) })
		}
		stack := wave(1)
		stack.VoxelSize = 2.5
		must(t, Runner{}.weighByDose(stack, []float64{60}, kilovolts))
		if e := phantom.Error(stack, wave(math.Exp(-60/(2*critical)))); e > 2e-3 {
			t.Errorf("%g kV: off by %g", kilovolts, e)
		}
	}
}
