package align

import (
	"math"

	"github.com/unwedge/unwedge/recon/fft"
)

// fixedPattern is what raw views, in the order of their angles, have in common where they lie: the camera's
// own pattern, which would hold them all at a shift of 0. It is as much of their mean as exceeds chance, since
// taking out the whole mean would push them apart instead. The difference between the low and
// the high angles tells what chance gives.
func fixedPattern(views []image) image {
	const doubt = 2 // the power by which the mean must exceed chance
	width, height := views[0].width, views[0].height
	mean, difference := newImage(width, height), newImage(width, height)
	share := 1 / float32(len(views)&^1)
	for i := range len(views) / 2 {
		for at, low := range views[i].pixels {
			high := views[len(views)-1-i].pixels[at]
			mean.pixels[at] += share * (low + high)
			difference.pixels[at] += share * (low - high)
		}
	}
	plan := fft.NewPlan(fft.GoodSize(width), fft.GoodSize(height), 1)
	spectrum, scale := mean.spectrum(plan), float64(mean.largest())
	chance := nearbyPower(plan, difference.spectrum(plan), scale)
	for i, power := range nearbyPower(plan, spectrum, scale).pixels {
		gain := 0.0
		if power > doubt*chance.pixels[i] {
			gain = 1 - math.Sqrt(float64(chance.pixels[i]/power))
		}
		spectrum[i] *= complex(gain, 0)
	}
	for y, line := range plan.Inverse(spectrum) {
		for x := 0; x < width && y < height; x++ {
			mean.pixels[y*width+x] = float32(line[x])
		}
	}
	return mean
}

// spectrum pads the image with zeros.
func (m image) spectrum(plan *fft.Plan) []complex128 {
	return plan.Forward(func(x, y, _ int) float64 {
		if x >= m.width || y >= m.height {
			return 0
		}
		return float64(m.pixels[y*m.width+x])
	})
}

// nearbyPower is the mean power round each coefficient, once amplitudes are divided by a scale.
func nearbyPower(plan *fft.Plan, spectrum []complex128, scale float64) image {
	power := newImage(plan.Columns, plan.NY)
	for i, value := range spectrum {
		re, im := real(value)/scale, imag(value)/scale
		power.pixels[i] = float32(re*re + im*im)
	}
	return power.blurred(2)
}
