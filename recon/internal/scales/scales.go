// Package scales parts frequencies into shells, in each of which a correction is chosen by itself.
package scales

import (
	"math"
	"slices"
)

// Count is the number of shells.
const Count = len(Edges) - 1

// Edges bound the shells, in cycles a voxel. The last shell also holds the spectrum's corners.
var Edges = [...]float64{0, 0.025, 0.045, 0.07, 0.1, 0.135, 0.175, 0.22, 0.27, 0.33, 0.4, 0.5}

// Of is the shell of a frequency.
func Of(frequency float64) int {
	shell, _ := slices.BinarySearch(Edges[1:Count], frequency)
	return shell
}

// Curve holds a value for each shell.
type Curve [Count]float64

// Uniform has one value in every shell.
func Uniform(value float64) (c Curve) {
	for shell := range c {
		c[shell] = value
	}
	return c
}

// At interpolates between the shells' middles.
func (c *Curve) At(frequency float64) float64 {
	middle := func(shell int) float64 { return (Edges[shell] + Edges[shell+1]) / 2 }
	below := Of(frequency)
	if frequency < middle(below) {
		below--
	}
	below = min(max(below, 0), Count-2)
	share := min(max((frequency-middle(below))/(middle(below+1)-middle(below)), 0), 1)
	return c[below] + share*(c[below+1]-c[below])
}

// OfCosines gives the shell of each coefficient in a section of a cosine transform, at a frequency kz.
func OfCosines(nx, ny int, kz float64) []uint8 {
	shells := make([]uint8, nx*ny)
	for i := range shells {
		kx, ky := float64(i%nx)/float64(2*nx), float64(i/nx)/float64(2*ny)
		shells[i] = uint8(Of(math.Sqrt(kx*kx + ky*ky + kz*kz)))
	}
	return shells
}

// Ramp weighs a frequency of a view, across the tilt axis, so that each frequency of the volume has the same say.
func Ramp(across float64) float64 { return across + 0.005 }
