package render

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// cast sends parallel rays through the region, from the front.
func (c *solidCut) cast(camera Slice, solid Solid) raster {
	grid := c.region.Grid
	diagonal := r3.Norm(solid.Region.Size())
	rays, stride := stillRays, 1.0
	if solid.Moving {
		rays, stride = movingRays, max(1, diagonal/grid.VoxelSize/movingRays)
	}
	rays = min(rays, int(4*diagonal/grid.VoxelSize)+1)
	values := raster{Volume: mrcio.NewVolume(rays, rays, 1), spacing: diagonal / float64(rays)}
	quantile := func(share float64) float32 { return c.sorted[int(share*float64(len(c.sorted)-1))] }
	r := ray{
		volume: c.region.Volume, style: solid.Style, step: r3.Scale(-stride, camera.Normal()),
		steps: int(diagonal/grid.VoxelSize/stride) + 1, level: quantile(0.5),
	}
	switch solid.Style {
	case DarkSurface:
		r.level, r.sign = quantile(solid.Enclosed), -1
	case BrightSurface:
		r.level, r.sign = quantile(1-solid.Enclosed), 1
	}
	camera.Origin = r3.Add(camera.Origin, r3.Scale(diagonal/2, camera.Normal()))
	inRows(rays, func(first, end int) {
		for i := first * rays; i < end*rays; i++ {
			middle := float64(rays-1) / 2
			start := camera.At((float64(i%rays)-middle)*values.spacing, (float64(i/rays)-middle)*values.spacing)
			values.Data[i] = r.trace(grid.Index(start))
		}
	})
	return values
}

// ray holds the parameters that all rays of a picture share. Its lengths are in voxels.
type ray struct {
	volume      *mrcio.Volume
	style       Style
	step        r3.Vec
	steps       int
	level, sign float32 // Inside a surface, sign (value - level) > 0. A mean is taken relative to the level.
}

func (r *ray) at(start r3.Vec, steps float64) float32 {
	return interpolate(r.volume, float32(start.X+steps*r.step.X), float32(start.Y+steps*r.step.Y), float32(start.Z+steps*r.step.Z))
}

// trace returns the value that the ray from start shows, or NaN if it meets nothing.
func (r *ray) trace(start r3.Vec) float32 {
	first, end := clipLine(Shape(r.volume), start, r.step, r.steps)
	if first >= end {
		return missing
	}
	var sum, before float32
	least, most := float32(math.Inf(1)), float32(math.Inf(-1))
	for i := first; i < end; i++ {
		value := r.at(start, float64(i)) - r.level
		if r.sign*value > 0 {
			return r.shade(start, float64(i)-float64(value/(value-before)), i == first)
		}
		sum += value
		before = value
		if value < least {
			least = value
		}
		if value > most {
			most = value
		}
	}
	// A short path through a corner would have a noisy mean, so each is taken over the whole diagonal.
	return [...]float32{Mean: sum/float32(r.steps) + r.level, Minimum: least + r.level, Maximum: most + r.level, DarkSurface: missing,
		BrightSurface: missing}[r.style]
}

// shade returns the brightness of a surface, which is lit from the eye and dims with distance. Where a
// face of the region cuts the surface, it is shaded flat.
func (r *ray) shade(start r3.Vec, steps float64, cut bool) float32 {
	facing := 0.5
	if !cut {
		var slope [3]float64
		for axis := range slope {
			half := r3.Scale(0.5, Axis(axis))
			slope[axis] = float64(r.at(r3.Add(start, half), steps) - r.at(r3.Sub(start, half), steps))
		}
		facing = math.Abs(r3.Dot(Vec(slope), r.step)) / max(r3.Norm(Vec(slope))*r3.Norm(r.step), 1e-300)
	}
	return float32((0.2 + 0.8*facing) * (1.2 - 0.7*steps/float64(r.steps)))
}
