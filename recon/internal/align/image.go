package align

import (
	"math"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// largestMagnitude is the greatest magnitude, and above 0.
func largestMagnitude(m imageops.Image) float32 {
	var largest float32 = math.SmallestNonzeroFloat32
	for _, value := range m.Pixels {
		largest = max(largest, value, -value)
	}
	return largest
}

// robustDeviationOf is that of the pixels about 0, by their median magnitude, which a few strong ones don't change.
func robustDeviationOf(m imageops.Image) float32 {
	return 1.48 * quantile(m.Mapped(func(value float32) float32 { return max(value, -value) }).Pixels, 0.5)
}

// blurred takes the mean within a radius twice over, along each axis. That has a deviation of about 0.8 radii.
func blurred(m imageops.Image, radius int) imageops.Image {
	return m.LocalMean(radius).LocalMean(radius)
}

// softened blurs by a quarter, a half and a quarter along each axis. Its border is 0.
func softened(m imageops.Image) imageops.Image {
	result := m.Blurred([]float32{0.5, 0.25})
	clearBorder(result)
	return result
}

// fade rises smoothly from 0 at either end of a span about the centre, to 1 so many pixels inside.
func fade(position, span, reach float64) float32 {
	t := imageops.Unit(float32((span/2 - math.Abs(position)) / reach))
	return t * t * (3 - 2*t)
}

func rootMeanSquareOf(m imageops.Image) float64 {
	return math.Sqrt(imageops.Energy(m.Pixels) / float64(len(m.Pixels)))
}
