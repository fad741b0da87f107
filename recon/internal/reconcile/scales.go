package reconcile

import (
	"math"
	"slices"
)

// ScaleCount is the number of shells of frequency. Each shell gets a correction of its own.
const ScaleCount = len(ScaleEdges) - 1

// ScaleEdges bound the shells, in cycles a voxel. The last shell also holds the spectrum's corners.
var ScaleEdges = [...]float64{0, 0.025, 0.045, 0.07, 0.1, 0.135, 0.175, 0.22, 0.27, 0.33, 0.4, 0.5}

// ScaleOf returns the shell of a frequency.
func ScaleOf(frequency float64) int {
	shell, _ := slices.BinarySearch(ScaleEdges[1:ScaleCount], frequency)
	return shell
}

// Curve holds a value for each shell.
type Curve [ScaleCount]float64

// UniformCurve returns a curve with one value in every shell.
func UniformCurve(value float64) (c Curve) {
	for shell := range c {
		c[shell] = value
	}
	return c
}

// At interpolates between the shells' middles.
func (c *Curve) At(frequency float64) float64 {
	middle := func(shell int) float64 { return (ScaleEdges[shell] + ScaleEdges[shell+1]) / 2 }
	below := ScaleOf(frequency)
	if frequency < middle(below) {
		below--
	}
	below = min(max(below, 0), ScaleCount-2)
	share := min(max((frequency-middle(below))/(middle(below+1)-middle(below)), 0), 1)
	return c[below] + share*(c[below+1]-c[below])
}

// ScalesOfCosines returns the shell of each coefficient in a section of a cosine transform, at a frequency kz.
func ScalesOfCosines(nx, ny int, kz float64) []uint8 {
	shells := make([]uint8, nx*ny)
	for i := range shells {
		kx, ky := float64(i%nx)/float64(2*nx), float64(i/nx)/float64(2*ny)
		shells[i] = uint8(ScaleOf(math.Sqrt(kx*kx + ky*ky + kz*kz)))
	}
	return shells
}

// ScaleRamp returns the weight of a view's frequency across the tilt axis, with which each frequency of the volume counts equally.
func ScaleRamp(across float64) float64 { return across + 0.005 }
