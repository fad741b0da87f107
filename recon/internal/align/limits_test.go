package align

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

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
