package tomo

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/unwedge/unwedge/recon/fft"
)

// Filter returns a WBP's gain relative to the exact ramp, at a frequency from 0 to 0.5 cycles a pixel.
type Filter func(f float64) float64

// RampFilter is the exact ramp, which lets the most noise through.
func RampFilter(float64) float64 { return 1 }

// HammingFilter is the ramp under a Hamming window.
func HammingFilter(f float64) float64 { return 0.54 + 0.46*math.Cos(2*math.Pi*f) }

// IMODFilter is the ramp up to 0.35 cycles a pixel, with a Gaussian fall-off from its value there.
func IMODFilter(f float64) float64 {
	const cutoff, falloff = 0.35, 0.035
	if f < cutoff {
		return 1
	}
	excess := (f - cutoff) / falloff
	return cutoff / f * math.Exp(-excess*excess/2)
}

// SIRTLikeFilter is [IMODFilter] with the contrast of 15 iterations of SIRT, by IMOD's formula.
func SIRTLikeFilter(f float64) float64 {
	const iterations, knee = 15, 0.00195
	if f <= knee {
		return 1
	}
	return IMODFilter(f) * (1 - math.Pow(1-knee/f, iterations+0.3))
}

// RampKernel returns the ramp filter's weight for two pixels at a distance.
func RampKernel(distance int) float64 {
	switch {
	case distance == 0:
		return 0.25
	case distance%2 == 0:
		return 0
	}
	return -1 / (math.Pi * math.Pi * float64(distance*distance))
}

// gains samples the filter for a transform of the given size. The ramp comes from its kernel in real space,
// since sampling |f| itself would shift the volume's mean.
func (filter Filter) gains(size int) []float64 {
	kernel := make([]float64, size)
	for k := range kernel {
		kernel[k] = RampKernel(min(k, size-k))
	}
	ramp := fourier.NewFFT(size).Coefficients(nil, kernel)
	gains := make([]float64, size)
	for k := range gains {
		gains[k] = real(ramp[min(k, size-k)]) * filter(math.Abs(fft.Frequency(k, size)))
	}
	return gains
}
