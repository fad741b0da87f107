package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func radians(degrees float64) float64 { return degrees * math.Pi / 180 }

func sincos(degrees float64) (sin, cos float64) { return math.Sincos(degrees * math.Pi / 180) }

func sqrt32(value float32) float32 { return float32(math.Sqrt(float64(value))) }

func rootMeanSquare(values []float64) float64 {
	return floats.Norm(values, 2) / math.Sqrt(float64(len(values)))
}

// quantile returns the value that has a share of the values below it, or 0 for none. Of many values it sorts only an even sample.
func quantile[T float32 | float64](values []T, share float64) T {
	const enough = 2000
	if len(values) == 0 {
		return 0
	}
	var sample []T
	for i := 0; i < len(values); i += len(values)/enough | 1 {
		sample = append(sample, values[i])
	}
	slices.Sort(sample)
	return sample[int(share*float64(len(sample)-1)+0.5)]
}

// median returns the exact median, which is the lower middle value of an even number.
func median(values []float64) float64 {
	return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// robustDeviation estimates the values' deviation about 0 from their median magnitude, which a few outliers don't change.
func robustDeviation[T float32 | float64](values []T) T {
	magnitudes := make([]T, len(values))
	for i, value := range values {
		magnitudes[i] = max(value, -value)
	}
	return 1.48 * quantile(magnitudes, 0.5)
}

// robustWeight returns Cauchy's weight for a residual that is given in deviations.
func robustWeight(deviations float64) float64 {
	const half = 2.4 // the residual that counts half; Gaussian errors then lose a twentieth of their precision
	return 1 / (1 + deviations*deviations/(half*half))
}

// bestRun returns the half-open range of values whose sum most exceeds a level, and that excess.
// The range spans a gap if the values on both sides outweigh it.
func bestRun(values []float64, level float64) (from, to int, excess float64) {
	start, sum := 0, 0.0
	for i, value := range values {
		if sum <= 0 {
			start, sum = i, 0
		}
		sum += value - level
		if sum > excess {
			from, to, excess = start, i+1, sum
		}
	}
	return from, to, excess
}
