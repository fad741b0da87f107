package prepare

import (
	"github.com/unwedge/unwedge/recon/fft"
)

// paddedPlan transforms images of at least the given size.
func paddedPlan(width, height int) *fft.Plan {
	return fft.NewPlan(fft.GoodSize(width), fft.GoodSize(height), 1)
}

// setFromSpectrum fills the image from the first corner of the inverse transform. It spoils the spectrum.
func (m image) setFromSpectrum(plan *fft.Plan, spectrum []complex128) {
	for y, line := range plan.Inverse(spectrum) {
		if y == m.height {
			break
		}
		for x, row := 0, m.row(y); x < len(row); x++ {
			row[x] = float32(line[x])
		}
	}
}

// weigh multiplies a spectrum by a gain of the squared frequency, in cycles a pixel.
func weigh(plan *fft.Plan, spectrum []complex128, gain func(squared float64) float64) {
	for i := range spectrum {
		kx, ky, _ := plan.Frequency(i)
		spectrum[i] *= complex(gain(kx*kx+ky*ky), 0)
	}
}
