package ddw

import (
	"context"
	"math"
	"slices"
)

// measureScale sets the scale that gives the network's first input a deviation of 1.
func (s *Source) measureScale(ctx context.Context, method Method) error {
	image, err := method.input(ctx, s.Observe(method.parts()[0], Sample(s.Box)), nil)
	if err == nil {
		s.Scale = robustDeviation(image.Data)
	}
	return err
}

// robustDeviation returns the root mean square with the largest hundredth of the values
// capped, so that a few gold beads don't set the scale. It is never 0.
func robustDeviation(values []float32) float64 {
	step := len(values)/100_000 | 1
	var sizes []float64
	for i := 0; i < len(values); i += step {
		sizes = append(sizes, math.Abs(float64(values[i])))
	}
	slices.Sort(sizes)
	for _, limit := range []float64{sizes[len(sizes)*99/100], math.Inf(1)} {
		sum := 0.0
		for _, size := range sizes {
			sum += min(size, limit) * min(size, limit)
		}
		if sum > 0 {
			return math.Sqrt(sum / float64(len(sizes)))
		}
	}
	return 1
}
