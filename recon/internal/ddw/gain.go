package ddw

import (
	"context"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/unwedge/unwedge/mrcio"
)

// Gain is the factor, from 0 to 1, by which each half's estimate of a box best predicts the
// other half. It is below 1 where the network lets noise through, as on data noisier than its own.
func (s *Source) Gain(ctx context.Context, box Box, estimates [2]*mrcio.Volume) (float64, error) {
	var shared, predicted float64
	for half, estimate := range estimates {
		other := s.Observe(Part(1-half), box)
		data, err := other.unexplained(ctx, nil)
		if err != nil {
			return 0, err
		}
		missed, err := other.unexplained(ctx, estimate)
		if err != nil {
			return 0, err
		}
		addScaled(missed.Data, -1, data.Data) // now minus the prediction
		shared, predicted = shared-blas32.DDot(vector(missed.Data), vector(data.Data)), predicted+energy(missed.Data)
	}
	if predicted == 0 {
		return 1, nil
	}
	return min(max(shared/predicted, 0), 1), nil
}
