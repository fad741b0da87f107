package align

import (
	"math"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// largestMagnitude returns the greatest magnitude of a pixel. It is always above 0, so that it can be a divisor.
func largestMagnitude(m imageops.Image) float32 {
	var largest float32 = math.SmallestNonzeroFloat32
	for _, value := range m.Pixels {
		largest = max(largest, value, -value)
	}
	return largest
}

// blurred returns the local mean of the local mean, which is close to a Gaussian blur with a deviation of 0.8 radii.
func blurred(m imageops.Image, radius int) imageops.Image {
	return m.LocalMean(radius).LocalMean(radius)
}

// softened returns an image blurred by the weights ¼, ½ and ¼ along each axis, with a border of 0.
func softened(m imageops.Image) imageops.Image {
	result := m.Blurred([]float32{0.5, 0.25})
	clearBorder(result)
	return result
}

// fade returns a weight that rises smoothly from 0, at either end of a span about the centre, to 1 at a distance reach inside.
func fade(position, span, reach float64) float32 {
	t := imageops.Unit(float32((span/2 - math.Abs(position)) / reach))
	return t * t * (3 - 2*t)
}

// peakOf returns the peak of a circular correlation, and the deviation of the correlation over all shifts.
func peakOf(correlation imageops.Image) (x, y, height, deviation float64) {
	x, y, height = correlation.Peak()
	return x, y, height, math.Sqrt(imageops.Energy(correlation.Pixels) / float64(len(correlation.Pixels)))
}

// clearBorder sets the outermost pixels to 0. Resampling repeats the edges, so it then gives 0 beyond them.
func clearBorder(view imageops.Image) {
	clear(view.Row(0))
	clear(view.Row(view.Height - 1))
	for y := range view.Height {
		view.Row(y)[0], view.Row(y)[view.Width-1] = 0, 0
	}
}
