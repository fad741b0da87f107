package render

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// movingRays is the number of rays across a region's diagonal, in a projection that is being turned.
const movingRays = 150

// project sends parallel rays through the region, from the front. The value of a ray that misses it is NaN.
func (d *density) project(view viewport) raster {
	solid := view.Solid
	diagonal := r3.Norm(solid.Region.Size())
	voxels := diagonal / d.Grid.VoxelSize
	rays := int(min(diagonal*view.scale, 2*voxels)) + 1
	stride := 1.0
	if solid.Moving {
		rays = min(rays, movingRays)
		stride = max(1, voxels/movingRays)
	}
	values := raster{Volume: mrcio.NewVolume(rays, rays, 1), spacing: diagonal / float64(rays)}
	faces := solid.faces(d.Grid.Bounds())
	direction := r3.Scale(-1, view.Slice.Normal())
	median := float32(quantile(d.sorted, 0.5))
	middle := float64(rays-1) / 2
	inRows(rays, func(first, end int) {
		for i := first * rays; i < end*rays; i++ {
			start := view.Slice.At((float64(i%rays)-middle)*values.spacing, (float64(i/rays)-middle)*values.spacing)
			near, far, _ := crossing(faces, start, direction)
			if near >= far {
				values.Data[i] = missing
				continue
			}
			steps := int((far-near)/d.Grid.VoxelSize/stride) + 1
			sum, least, most := d.sumAlong(d.Grid.Index(along(start, direction, near)), r3.Scale(stride, direction), steps)
			// A short path through a corner would have a noisy mean, so the rest of the diagonal counts as the median.
			mean := median + (sum-float32(steps)*median)*float32(stride/voxels)
			values.Data[i] = [...]float32{Mean: mean, Minimum: least, Maximum: most}[solid.Style]
		}
	})
	return values
}

// sumAlong returns the sum and the extremes of the values at some steps from start, in voxels.
func (d *density) sumAlong(start, step r3.Vec, steps int) (sum, least, most float32) {
	least, most = float32(math.Inf(1)), float32(math.Inf(-1))
	for i := range steps {
		value := valueAt(d.Volume, along(start, step, float64(i)))
		sum += value
		if value < least {
			least = value
		}
		if value > most {
			most = value
		}
	}
	return sum, least, most
}

// projectionContrast returns the limits that suit a projection of a picture.
func projectionContrast(values raster, picture Picture) Contrast {
	limits := robustLimits(sortedSample(values.Data))
	if picture.Palette == Diverging {
		furthest := max(-limits.Black, limits.White)
		limits = Contrast{Black: -furthest, White: furthest}
	}
	limits.Invert = picture.Contrast.Invert
	limits.Gamma = picture.Contrast.Gamma
	return limits
}
