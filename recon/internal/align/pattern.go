package align

import (
	"math"

	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// fixedPattern is what raw views, in the order of their angles, have in common where they lie: the camera's
// own pattern, which would hold them all at a shift of 0. It is as much of their mean as exceeds chance, since
// taking out the whole mean would push them apart instead. The difference between the low and
// the high angles tells what chance gives.
func fixedPattern(views []imageops.Image) imageops.Image {
	const doubt = 2 // the power by which the mean must exceed chance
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
	spectrum, scale := paddedSpectrum(mean, plan), float64(largestMagnitude(mean))
	chance := nearbyPower(plan, paddedSpectrum(difference, plan), scale)
	for i, power := range nearbyPower(plan, spectrum, scale).Pixels {
		gain := 0.0
		if power > doubt*chance.Pixels[i] {
			gain = 1 - math.Sqrt(float64(chance.Pixels[i]/power))
		}
		spectrum[i] *= complex(gain, 0)
	}
	plan.InverseInto(mean, spectrum)
	return mean
}

// paddedSpectrum pads the image with zeros.
func paddedSpectrum(m imageops.Image, plan *fft.Plan) []complex128 {
	return plan.Forward(func(x, y, _ int) float64 {
		if x >= m.Width || y >= m.Height {
			return 0
		}
		return float64(m.Pixels[y*m.Width+x])
	})
}

// nearbyPower is the mean power round each coefficient, once amplitudes are divided by a scale.
func nearbyPower(plan *fft.Plan, spectrum []complex128, scale float64) imageops.Image {
	power := imageops.NewImage(plan.Columns, plan.NY)
	for i, value := range spectrum {
		re, im := real(value)/scale, imag(value)/scale
		power.Pixels[i] = float32(re*re + im*im)
	}
	return blurred(power, 2)
}
