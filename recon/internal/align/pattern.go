package align

import (
	"math"

	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// fixedPattern returns the camera's own pattern, which would hold all raw views at a shift of 0. The views are in order of angle.
//
// The pattern is the part of the views' mean that exceeds chance; subtracting the whole mean would push the views apart instead.
// The difference between the views at low and at high angles measures what chance gives.
func fixedPattern(views []imageops.Image) imageops.Image {
	const margin = 2 // the factor by which the mean's power must exceed chance
	width, height := views[0].Width, views[0].Height
	mean, difference := imageops.NewImage(width, height), imageops.NewImage(width, height)
	share := 1 / float32(len(views)&^1)
	for i := range len(views) / 2 {
		for at, low := range views[i].Pixels {
			high := views[len(views)-1-i].Pixels[at]
			mean.Pixels[at] += share * (low + high)
			difference.Pixels[at] += share * (low - high)
		}
	}
	plan := fft.NewPlan(fft.GoodSize(width), fft.GoodSize(height), 1)
	spectrum := paddedSpectrum(mean, plan)
	scale := float64(largestMagnitude(mean))
	chance := nearbyPower(plan, paddedSpectrum(difference, plan), scale)
	for i, power := range nearbyPower(plan, spectrum, scale).Pixels {
		gain := 0.0
		if power > margin*chance.Pixels[i] {
			gain = 1 - math.Sqrt(float64(chance.Pixels[i]/power))
		}
		spectrum[i] *= complex(gain, 0)
	}
	plan.InverseInto(mean, spectrum)
	return mean
}

// paddedSpectrum returns the transform of an image that is padded with zeros to the plan's size.
func paddedSpectrum(m imageops.Image, plan *fft.Plan) []complex128 {
	return plan.Forward(func(x, y, _ int) float64 {
		if x >= m.Width || y >= m.Height {
			return 0
		}
		return float64(m.Pixels[y*m.Width+x])
	})
}

// nearbyPower returns the mean power around each coefficient. Amplitudes are first divided by a scale, so that no square overflows.
func nearbyPower(plan *fft.Plan, spectrum []complex128, scale float64) imageops.Image {
	power := imageops.NewImage(plan.Columns, plan.NY)
	for i, value := range spectrum {
		re, im := real(value)/scale, imag(value)/scale
		power.Pixels[i] = float32(re*re + im*im)
	}
	return blurred(power, 2)
}
