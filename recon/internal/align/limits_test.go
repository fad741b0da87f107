package align

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

func TestTheSmallestSeriesGiveNumbersOrARefusal(t *testing.T) {
	shapes, random := phantom.NewShapes(5), rand.New(rand.NewPCG(5, 5))
	specimens := [][]phantom.Blob{
		slices.Concat(shapes.Cell(10), shapes.Gold(6)), phantom.Vesicle(0, 0, 0, 7), {{Sigma: 2, Peak: 1}}, shapes.Layer(-3, 3, 60, 1.2, 1),
	}
	for trial := range 40 {
		width, height := leastSide+random.IntN(2)*random.IntN(60), leastSide+random.IntN(2)*random.IntN(60)
		step := []float64{0.01, 3, 20}[random.IntN(3)]
		reach := step * float64(leastViews-1+random.IntN(7)) / 2
		angles := phantom.Angles(-reach, reach, step)
		stack := phantom.Views(specimens[trial%len(specimens)], width, height, angles, 0)
		phantom.AddNoise(stack, float64(random.IntN(2))*0.2*stack.Stats().Deviation, 1)
		found, err := Fine(t.Context(), nil, Series{Stack: stack, Angles: angles}, Axis{0, Trust(random.IntN(4))}, nil)
		if errors.Is(err, ErrNoMatch) || errors.Is(err, ErrNoAxis) {
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		numbers := slices.Concat(found.Residuals, found.Angles, []float64{found.Axis, found.Residual, found.Spread})
		for _, transform := range found.Transforms {
			numbers = append(numbers, transform.D[:]...)
		}
		if slab, err := FindPosition(t.Context(), nil, stack, angles, nil, nil); err == nil {
			numbers = append(numbers, slab.Offset, slab.XAxisTilt, slab.Middle, slab.Thickness)
		}
		if sum := floats.Sum(numbers); math.IsNaN(sum) || math.IsInf(sum, 0) {
			t.Errorf("trial %d, of %d x %d at %g, gave %.2f", trial, width, height, angles, numbers)
		}
	}
}

func TestCoarseTakesViewsThatAreTooSmallAndTooManyForFine(t *testing.T) {
	const width, height, count = 32, leastSide - 4, maxViews + 4
	random := rand.New(rand.NewPCG(6, 6))
	blobs := phantom.Scatter(120, 50, 40, 1, 1)
	for i := range blobs {
		blobs[i].Sigma = 1
	}
	series := Series{Stack: mrcio.NewVolume(width, height, count)}
	want := make([][2]float64, count)
	for view := range count {
		angle := float64(view-count/2) / 10
		if angle != 0 {
			want[view] = [2]float64{float64(random.IntN(7) - 3), float64(random.IntN(7) - 3)}
		}
		wide := phantom.Views(blobs, width+6, height+6, []float64{angle}, 0)
		window := imageops.Box{Min: [3]int{0, 3 + int(want[view][1]), 3 + int(want[view][0])}, Size: [3]int{1, height, width}}
		copy(series.Stack.Section(view), imageops.Crop(wide, window).Data)
		series.Angles = append(series.Angles, angle)
	}
	got, err := Coarse(t.Context(), nil, series, 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	// Errors add up over so many views, so each is judged against its neighbour.
	for view := 1; view < count; view++ {
		for axis := range 2 {
			step := got[view].D[axis] - got[view-1].D[axis]
			if want := want[view][axis] - want[view-1][axis]; !(math.Abs(step-want) < 1) {
				t.Errorf("view %d steps by %.1f along axis %d, want %g", view, step, axis, want)
			}
		}
	}
}
