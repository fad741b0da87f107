package imageops

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/unwedge/unwedge/mrcio"
)

func vector(values []float32) blas32.Vector {
	return blas32.Vector{N: len(values), Data: values, Inc: 1}
}

// AddScaled adds factor times src to dst.
func AddScaled(dst []float32, factor float32, src []float32) {
	blas32.Axpy(factor, vector(src), vector(dst))
}

// Rescale multiplies each voxel by a gain, and adds an offset.
func Rescale(v *mrcio.Volume, gain, offset float64) {
	for i, value := range v.Data {
		v.Data[i] = float32(gain*float64(value) + offset)
	}
}

// Dot returns the inner product, summed in double precision.
func Dot(a, b []float32) float64 { return blas32.DDot(vector(a), vector(b)) }

// Energy returns the sum of squares.
func Energy(values []float32) float64 { return Dot(values, values) }

// Cosine returns the correlation of two signals whose means are 0. It returns 0 if either is blank.
func Cosine(a, b []float32) float64 {
	norms := math.Sqrt(Energy(a) * Energy(b))
	if norms == 0 {
		return 0
	}
	return Dot(a, b) / norms
}

// ScaleByPowerOfTwo multiplies a volume by 2^exponent.
// The result is exact, except that values which would overflow become the largest float32.
func ScaleByPowerOfTwo(v *mrcio.Volume, exponent int) {
	if exponent == 0 {
		return
	}
	factor := math.Ldexp(1, exponent)
	for i, value := range v.Data {
		v.Data[i] = float32(min(max(float64(value)*factor, -math.MaxFloat32), math.MaxFloat32))
	}
}

// IsFinite reports whether a volume is free of NaN and infinity.
func IsFinite(v *mrcio.Volume) bool {
	return !slices.ContainsFunc(v.Data, func(value float32) bool { return value-value != 0 })
}
