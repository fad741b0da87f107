// Package tomo holds the geometry of a tilt series, its projector, and the linear reconstructions.
//
// A voxel lands at u = x cos θ + z sin θ and v = y, about the centre (n-1)/2 of each axis. That is a [Geometry], and it treats
// every line of y alike. A [Mapping] adds the corrections of an alignment. A [Layout] says which part of a series a job uses,
// and resamples its views from their mapping to a plain geometry.
//
// A [Projector] sums a volume along rays, and has an exact transpose. [WBP], [SIRT] and [Operator.Fit] are built on it, and
// every least-squares problem goes through the one solver of [System]. Results don't depend on the number of threads, to the bit.
package tomo

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
)

// Rays says what a ray passes through.
type Rays int

// These are the ray models.
const (
	// In a Box, rays cross the whole volume, and there is nothing outside it.
	Box Rays = iota
	// In a RotatedBox, a ray counts only the voxels within the volume's thickness along the beam. Simulators that
	// rotate a volume and sum it give such views.
	RotatedBox
	// In a Slab, the specimen is wider than the volume. Rays that leave through the sides pass through specimen that
	// the volume lacks, so they are ignored and project to 0.
	Slab
)

func (r Rays) String() string { return [...]string{"box", "rotated box", "slab"}[r] }

// Geometry places a volume among its views. Both have the same height, which is
// taken from the data.
type Geometry struct {
	NX, NZ         int       // the volume's width and thickness
	Width          int       // the views' width, at least 2
	Angles         []float64 // degrees, in any order
	ShiftX, ShiftZ float64   // the volume's centre, in voxels from the tilt axis
	Rays           Rays
}

// Select returns the geometry of some of the views.
func (g Geometry) Select(indices []int) Geometry {
	angles := make([]float64, len(indices))
	for i, index := range indices {
		angles[i] = g.Angles[index]
	}
	g.Angles = angles
	return g
}

// WithAllRays returns the geometry in which the rays that leave a slab through its sides count too.
func (g Geometry) WithAllRays() Geometry {
	if g.Rays == Slab {
		g.Rays = Box
	}
	return g
}

// Layer returns the geometry of the sections z with from ≤ z < to.
func (g Geometry) Layer(from, to int) Geometry {
	g.ShiftZ += float64(from+to-g.NZ) / 2
	g.NZ = to - from
	return g
}

// Halves returns the indices of two sets of views, which alternate in order of angle.
func (g Geometry) Halves() (halves [2][]int) {
	for rank, index := range ByAngle(g.Angles) {
		halves[rank%2] = append(halves[rank%2], index)
	}
	return halves
}

// Used returns the range of a view's pixels that the ray model explains. That is all of them except in a slab, where it may be none.
func (g Geometry) Used(view int) (start, end int) {
	if g.Rays != Slab {
		return 0, g.Width
	}
	sin, cos := g.direction(view)
	centre := g.centre(view)
	// The reach is measured between voxel centres, so that interpolation stays inside the volume too.
	sin, cos = math.Abs(sin), math.Abs(cos)
	reach := (float64(g.NX-1)*cos-float64(g.NZ-1)*sin)/2 - max(0, sin-cos) + 1e-6
	start = min(g.Width, max(0, int(math.Ceil(centre-reach))))
	return start, max(start, min(g.Width, int(math.Floor(centre+reach))+1))
}

// KeepUsed clears the rays that leave a slab's box through its sides.
func (g Geometry) KeepUsed(stack *mrcio.Volume) {
	for line := range stack.NZ * stack.NY {
		start, end := g.Used(line / stack.NY)
		clear(stack.Data[line*stack.NX:][:start])
		clear(stack.Data[line*stack.NX:][end:stack.NX])
	}
}

// Widened returns a box with the same centre that is so wide that no ray leaves through its sides, up to five times the views' width.
func (g Geometry) Widened() Geometry {
	width := float64(g.Width)
	for view := range g.Angles {
		sin, cos := g.direction(view)
		width = max(width, (float64(g.Width)+(float64(g.NZ)+2*math.Abs(g.ShiftZ))*math.Abs(sin))/math.Abs(cos))
	}
	width = min(width, 5*float64(g.Width)) + 2*math.Abs(g.ShiftX)
	g.NX += 2 * max(0, int(width-float64(g.NX))/2)
	g.Rays = Box
	return g
}

// Support returns the volume that explains all rays. For a slab that is a wider box, which is also thicker by a margin on each
// side. Any other volume is its own support.
func (g Geometry) Support(margin int) Geometry {
	if g.Rays != Slab {
		return g
	}
	g.NZ += 2 * margin
	return g.Widened()
}

// Reach returns the greatest distance from the views' centre at which any voxel lands, in pixels.
func (g Geometry) Reach() float64 {
	reach := 0.0
	for view := range g.Angles {
		low, high := g.shadow(view)
		reach = max(reach, -low, high)
	}
	return reach
}

// shadow returns the span in which voxels land, in pixels from a view's centre.
func (g Geometry) shadow(view int) (low, high float64) {
	sin, cos := g.direction(view)
	centre := g.ShiftX*cos + g.ShiftZ*sin
	corner := (float64(g.NX-1)*math.Abs(cos) + float64(g.NZ-1)*math.Abs(sin)) / 2
	return centre - corner, centre + corner
}

// Line returns where the voxels of any line of y land in a view. Voxel (x, z), counted from 0, lands on the
// pixel start + x stepX + z stepZ.
func (g Geometry) Line(view int) (start, stepX, stepZ float64) {
	sin, cos := g.direction(view)
	return g.centre(view) - float64(g.NX-1)/2*cos - float64(g.NZ-1)/2*sin, cos, sin
}

func (g Geometry) direction(view int) (sin, cos float64) {
	return math.Sincos(g.Angles[view] * math.Pi / 180)
}

// centre returns the pixel on which the volume's centre lands.
func (g Geometry) centre(view int) float64 {
	sin, cos := g.direction(view)
	return float64(g.Width-1)/2 + g.ShiftX*cos + g.ShiftZ*sin
}
