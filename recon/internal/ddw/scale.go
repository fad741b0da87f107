package ddw

import (
	"context"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
)

// measureScale gives a network's input unit deviation. That of a published one is a plain half.
func (s *Source) measureScale(ctx context.Context, published bool) (err error) {
	var image *mrcio.Volume
	if published {
		image, err = s.observe(Even, Sample(s.Box)).plain(ctx)
	} else {
		image, err = s.observe(All, Sample(s.Box)).residual(ctx, nil)
	}
	if err == nil {
		s.Scale = robustDeviation(image.Data)
	}
	return err
}

// robustDeviation is the root mean square with the largest hundredth of the values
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

// Gain is the factor, from 0 to 1, by which each half's estimate of a box best predicts the
// other half. It is below 1 where the network lets noise through, as on data noisier than its own.
func (s *Source) Gain(ctx context.Context, box grid.Box, estimates [2]*mrcio.Volume) (float64, error) {
	var shared, energy float64
	for half, estimate := range estimates {
		other := s.Observe(Part(1-half), box)
		data, err := other.residual(ctx, nil)
		if err != nil {
			return 0, err
		}
		prediction, err := predicted(ctx, other, data, estimate)
		if err != nil {
			return 0, err
		}
		shared, energy = shared+grid.Dot(prediction.Data, data.Data), energy+grid.Energy(prediction.Data)
	}
	if energy == 0 {
		return 1, nil
	}
	return min(max(shared/energy, 0), 1), nil
}
