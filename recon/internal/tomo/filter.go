package tomo

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/unwedge/unwedge/recon/fft"
)

// Filter is the gain relative to the exact ramp, at f cycles a pixel from 0 to 0.5.
type Filter func(f float64) float64

// RampFilter is exact, and the noisiest.
func RampFilter(float64) float64 { return 1 }

// HammingFilter is the ramp under a Hamming window.
func HammingFilter(f float64) float64 { return 0.54 + 0.46*math.Cos(2*math.Pi*f) }

// IMODFilter is the ramp up to 0.35, and a Gaussian fall-off from its value there.
func IMODFilter(f float64) float64 {
	const cutoff, falloff = 0.35, 0.035
	if f < cutoff {
		return 1
	}
	excess := (f - cutoff) / falloff
	return cutoff / f * math.Exp(-excess*excess/2)
}

// SIRTLikeFilter is [IMOD] with the contrast of 15 iterations of SIRT, by IMOD's formula.
func SIRTLikeFilter(f float64) float64 {
	const iterations, knee = 15, 0.00195
	if f <= knee {
		return 1
	}
	return IMODFilter(f) * (1 - math.Pow(1-knee/f, iterations+0.3))
}

// gains samples the filter for a transform of the given size. The ramp comes from
// its kernel in real space: sampling |f| itself would shift the volume's mean.
func (filter Filter) gains(size int) []float64 {
	kernel := make([]float64, size)
	kernel[0] = 0.25
	for k := 1; k <= size/2; k += 2 {
		kernel[k] = -1 / (math.Pi * math.Pi * float64(k) * float64(k))
		kernel[size-k] = kernel[k]
	}
	ramp := fourier.NewFFT(size).Coefficients(nil, kernel)
	gains := make([]float64, size)
	for k := range gains {
		gains[k] = real(ramp[min(k, size-k)]) * filter(math.Abs(fft.Frequency(k, size)))
	}
	return gains
}
