package ddw

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/unwedge/unwedge/mrcio"
)

func vector(values []float32) blas32.Vector {
	return blas32.Vector{N: len(values), Data: values, Inc: 1}
}

// addScaled adds factor times src to dst.
func addScaled(dst []float32, factor float32, src []float32) {
	blas32.Axpy(factor, vector(src), vector(dst))
}

// Rescale sets each voxel to gain times itself, plus offset.
func Rescale(v *mrcio.Volume, gain, offset float64) {
	for i, value := range v.Data {
		v.Data[i] = float32(gain*float64(value) + offset)
	}
}

func energy(values []float32) float64 { return blas32.DDot(vector(values), vector(values)) }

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
