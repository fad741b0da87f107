package tomo

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
)

// LocalPatches describes a smooth distortion of aligned views of some size as IMOD does: by a grid of patches at
// some height in the tomogram. The distortion is how much further on than (u, v) a view holds what belongs there.
func LocalPatches(mapping *Mapping, size [2]int, z float64, distortion func(view int, u, v float64) (du, dv float64)) *mrcio.LocalAlignment {
	const across = 9 // Blending so many errs by under 2% of a quadratic's height.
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
