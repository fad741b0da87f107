package imageops

import (
	"math"
	"slices"
	"testing"
)

// drawn samples a function of the position from the centre.
func drawn(width, height int, value func(x, y float64) float64) Image {
	return NewImage(width, height).Tabulate(func(i int) float32 {
		return float32(value(float64(i%width)-float64(width-1)/2, float64(i/width)-float64(height-1)/2))
	})
}

func ramp(x, y float64) float64 { return 1 + 2*x - 3*y }

func expectImage(t *testing.T, name string, got, want Image) {
	t.Helper()
	isClose := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }
	if got.Width != want.Width || !slices.EqualFunc(got.Pixels, want.Pixels, isClose) {
		t.Errorf("%s: got %.3f, want %.3f", name, got.Pixels, want.Pixels)
	}
}

func TestBinningKeepsTheCentreWhateverIsLeftOver(t *testing.T) {
	for width := 8; width < 12; width++ {
		want := drawn(2, 3, func(x, y float64) float64 { return ramp(4*x, 4*y) })
		expectImage(t, "a binned ramp", drawn(width, width+4, ramp).Binned(4), want)
	}
}

func TestABlurSpreadsAPointByItsKernel(t *testing.T) {
	point := Image{4, 3, []float32{0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}}
	expectImage(t, "the blur", point.Blurred([]float32{3, 1}), Image{4, 3, []float32{3, 9, 3, 0, 1, 3, 1, 0, 0, 0, 0, 0}})
	want := Image{4, 3, []float32{1. / 4, 1. / 6, 1. / 6, 0, 1. / 6, 1. / 9, 1. / 9, 0, 0, 0, 0, 0}}
	expectImage(t, "the local mean", point.LocalMean(1), want)
}

func TestInterpolationIsExactForPolynomialsOfItsDegree(t *testing.T) {
	bowl := func(x, y float64) float64 { return x*x - x*y + ramp(x, y) }
	const x, y = 0.3, -1.2
	linear, cubic := drawn(8, 9, ramp).LinearAt(x, y), drawn(8, 9, bowl).CubicAt(x, y)
	if math.Abs(float64(linear)-ramp(x, y)) > 1e-4 || math.Abs(float64(cubic)-bowl(x, y)) > 1e-4 {
		t.Errorf("got %g and %g, want %g and %g", linear, cubic, ramp(x, y), bowl(x, y))
	}
}

func TestAPeakIsFoundAcrossTheEdge(t *testing.T) {
	correlation := NewImage(10, 8).Tabulate(func(i int) float32 {
		x, y := math.Remainder(float64(i%10)+2.3, 10), math.Remainder(float64(i/10)-0.4, 8)
		return float32(5 - x*x - 2*y*y)
	})
	if x, y, height := correlation.Peak(); math.Hypot(x+2.3, y-0.4) > 1e-4 || math.Abs(height-5) > 1e-4 {
		t.Errorf("got %g at %g, %g", height, x, y)
	}
}

func TestSmoothingHasTheStatedVarianceAlongEachAxis(t *testing.T) {
	const side, passes = 9, 3
	volume := Cube(side).NewVolume()
	volume.Data[len(volume.Data)/2] = 1
	Smooth(nil, volume, passes)
	for _, stride := range []int{1, side, side * side} {
		variance := 0.0
		for i, value := range volume.Data {
			variance += float64(value) * math.Pow(float64(i/stride%side-side/2), 2)
		}
		if math.Abs(variance-2.0*passes/3) > 1e-4 {
			t.Errorf("the variance is %g at a stride of %d", variance, stride)
		}
	}
}
