package tomo

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// rectifier resamples views so that they fit a [Geometry], which treats every line of y alike. That is exact for the voxels of one
// plane. It is exact for all voxels if a view's rays are straight, parallel and perpendicular to the tilt axis.
type rectifier struct {
	Mapping   *Mapping
	Views     []int    // the mapping's view for each of the geometry's
	Geometry  Geometry // of a volume that is perpendicular to the tilt axis
	XAxisTilt float64  // degrees, as in [Slant]
	Height    int      // of the views as recorded
}

// focusPlane is the plane for which resampling is exact: z = Z + Slope y, about the tilt axis and the views' middle line.
type focusPlane struct{ Z, Slope float64 }

// Middle returns the plane that halves a cuboid in z.
func (r rectifier) Middle(box Cuboid) focusPlane {
	sin, cos := math.Sincos(r.XAxisTilt * math.Pi / 180)
	return focusPlane{box.Centre[2] / cos, sin / cos}
}

// source returns the function that takes a place in a resampled view to the place that it is read from, both about the centre.
func (r rectifier) source(view int, plane focusPlane) func(u, v float64) (float64, float64) {
	sin, cos := r.Geometry.direction(view)
	sinX, cosX := math.Sincos(r.XAxisTilt * math.Pi / 180)
	// A ray that runs along the plane is followed only as far as the volume can reach.
	reach := float64(r.Geometry.NX+r.Geometry.NZ)/2 + math.Abs(r.Geometry.ShiftX) + math.Abs(r.Geometry.ShiftZ)
	return func(u, v float64) (float64, float64) {
		along := Clamp((plane.Z+plane.Slope*v-u*sin)/cos, -reach, reach)
		x, z := u*cos-along*sin, u*sin+along*cos
		return r.Mapping.Land(r.Views[view], x, v*cosX+z*sinX, z*cosX-v*sinX)
	}
}

// Misfit returns how far a cuboid's voxels land from where the geometry puts them, in pixels. Before is the greatest distance in
// the views as recorded. After is the root mean square once they are resampled for the cuboid's middle.
func (r rectifier) Misfit(box Cuboid) (before, after float64) {
	const depths = 6
	sinX, cosX := math.Sincos(r.XAxisTilt * math.Pi / 180)
	count := 0
	for view, index := range r.Views {
		sin, cos := r.Geometry.direction(view)
		source := r.source(view, r.Middle(box))
		box.probe(depths, func(x, y, z float64) {
			trueU, trueV := r.Mapping.Land(index, x, y, z)
			u, v := x*cos+(y*sinX+z*cosX)*sin, y*cosX-z*sinX
			before = max(before, math.Hypot(u-trueU, v-trueV))
			if 2*math.Abs(trueU) < float64(r.Geometry.Width) && 2*math.Abs(trueV) < float64(r.Height) {
				u, v = source(u, v)
				after = after + (u-trueU)*(u-trueU) + (v-trueV)*(v-trueV)
				count++
			}
		})
	}
	return before, math.Sqrt(after / float64(max(count, 1)))
}

// Resample fills dst with the resampled views, from their line top on.
func (r rectifier) Resample(pool *parallel.Pool, dst *mrcio.Volume, top int, stack *mrcio.Volume, plane focusPlane) {
	const lines = 128 // at a time, so that they stay in the cache
	resamplers := make([]Resampler, pool.Workers())
	pool.For(len(r.Views), func(worker, view int) {
		recorded := r.Lines(stack.Section(r.Views[view]), stack.NX, 0)
		y := top
		for pixels := range slices.Chunk(dst.Section(view), lines*dst.NX) {
			r.ResampleImage(&resamplers[worker], r.Lines(pixels, dst.NX, y), recorded, view, plane)
			y += lines
		}
	})
}

// viewPart is a part of a view.
type viewPart struct {
	imageops.Image
	U, V float64 // the place of the first pixel, from the view's centre
}

// Lines returns pixels as the part of a view that is centred in x and starts at the line top.
func (r rectifier) Lines(pixels []float32, width, top int) viewPart {
	image := imageops.Image{Width: width, Height: len(pixels) / width, Pixels: pixels}
	return viewPart{image, -float64(width-1) / 2, float64(top) - float64(r.Height-1)/2}
}

// ResampleImage fills a part of a resampled view from a part of the view as recorded.
func (r rectifier) ResampleImage(resampler *Resampler, dst, src viewPart, view int, plane focusPlane) {
	source := r.source(view, plane)
	resampler.Resample(dst.Image, src.Image, NewWarp(dst.Width, dst.Height, r.warpStep(), func(x, y float64) (u, v float64) {
		u, v = source(x+dst.U, y+dst.V)
		return u - src.U, v - src.V
	}))
}

// warpStep returns the distance between a warp's nodes, in pixels. It must be small enough to follow the bend at each patch.
func (r rectifier) warpStep() int {
	return int(Clamp(r.Mapping.patchStep()/6, 4, 16))
}
