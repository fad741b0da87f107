package tomo

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// SwapsSides tells whether an alignment turns the views by nearer a right angle
// than not, so that their width and height change places.
func SwapsSides(transforms []mrcio.Transform) bool {
	turned := 0
	for _, t := range transforms {
		if math.Abs(t.A[0][1]) > math.Abs(t.A[0][0]) {
			turned++
		}
	}
	return 2*turned > len(transforms)
}

// AxisOf is the tilt axis that an alignment assumes, in degrees from y in the raw views.
func AxisOf(transforms []mrcio.Transform) float64 {
	along := Unturned(transforms[len(transforms)/2], 0, 1)
	return math.Atan2(0-along[0], along[1]) * 180 / math.Pi
}

// Unturned is the raw view's vector for one in the aligned view.
func Unturned(t mrcio.Transform, x, y float64) [2]float64 {
	determinant := t.A[0][0]*t.A[1][1] - t.A[0][1]*t.A[1][0]
	return [2]float64{(t.A[1][1]*x - t.A[0][1]*y) / determinant, (t.A[0][0]*y - t.A[1][0]*x) / determinant}
}

// ScaleShifts gives an alignment in other pixels.
func ScaleShifts(transforms []mrcio.Transform, scale float64) []mrcio.Transform {
	scaled := slices.Clone(transforms)
	for i, t := range scaled {
		scaled[i].D = [2]float64{t.D[0] * scale, t.D[1] * scale}
	}
	return scaled
}
