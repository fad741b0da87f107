package tomo

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// SwapsSides reports whether an alignment turns most views by more than 45°, so that their width and height change places.
func SwapsSides(transforms []mrcio.Transform) bool {
	turned := 0
	for _, t := range transforms {
		if math.Abs(t.A[0][1]) > math.Abs(t.A[0][0]) {
			turned++
		}
	}
	return 2*turned > len(transforms)
}

// AxisOf returns the tilt axis that an alignment assumes, in degrees from y in the raw views.
func AxisOf(transforms []mrcio.Transform) float64 {
	along := Unturned(transforms[len(transforms)/2], 0, 1)
	return math.Atan2(0-along[0], along[1]) * 180 / math.Pi
}

// Unturned returns the vector in the raw view that a transform takes to (x, y) in the aligned view. It ignores the transform's shift.
func Unturned(t mrcio.Transform, x, y float64) [2]float64 {
	determinant := t.A[0][0]*t.A[1][1] - t.A[0][1]*t.A[1][0]
	return [2]float64{(t.A[1][1]*x - t.A[0][1]*y) / determinant, (t.A[0][0]*y - t.A[1][0]*x) / determinant}
}

// ScaleShifts returns a copy of an alignment with its shifts multiplied by a scale, as for another pixel size.
func ScaleShifts(transforms []mrcio.Transform, scale float64) []mrcio.Transform {
	scaled := slices.Clone(transforms)
	for i, t := range scaled {
		scaled[i].D = [2]float64{t.D[0] * scale, t.D[1] * scale}
	}
	return scaled
}

// LocalPatches describes a smooth distortion of aligned views as IMOD does, by a grid of patches at a height z in the
// tomogram. The function distortion returns how far from (u, v) a view shows the detail that belongs at (u, v).
func LocalPatches(mapping *Mapping, size [2]int, z float64,
	distortion func(view int, u, v float64) (du, dv float64)) *mrcio.LocalAlignment {
	const across = 9 // With so many patches, blending errs by under 2% of the height of a quadratic distortion.
	local := &mrcio.LocalAlignment{Count: [2]int{across, across}}
	for axis, side := range size {
		local.Step[axis] = float64(max(1, (side-1)/(across-1)))
		local.Start[axis] = math.Floor((float64(side+1) - (across-1)*local.Step[axis]) / 2)
	}
	centre := func(axis, patch int) float64 {
		return local.Start[axis] + float64(patch)*local.Step[axis] - float64(size[axis]+1)/2
	}
	for patch := range across * across {
		views := make([]mrcio.LocalView, len(mapping.patches))
		for view := range views {
			u, v := mapping.Land(view, centre(0, patch%across), centre(1, patch/across), z)
			du, dv := distortion(view, u, v)
			rightU, rightV := distortion(view, u+1, v)
			downU, downV := distortion(view, u, v+1)
			slopes := [2][2]float64{{rightU - du, downU - du}, {rightV - dv, downV - dv}}
			views[view].Transform = mrcio.Transform{
				A: [2][2]float64{{1 + slopes[0][0], slopes[0][1]}, {slopes[1][0], 1 + slopes[1][1]}},
				D: [2]float64{du - slopes[0][0]*u - slopes[0][1]*v, dv - slopes[1][0]*u - slopes[1][1]*v},
			}
		}
		local.Patches = append(local.Patches, views)
	}
	return local
}
