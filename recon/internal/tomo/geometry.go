// Package tomo sums volumes along rays, and spreads views back along them.
//
// A voxel lands at u = x cos θ + z sin θ and v = y, about the centre (n-1)/2 of
// each axis. That is a [Geometry]. A [geometry.Mapping] has all that an alignment adds, and a
// [Rectifier] resamples views from the one to the other. Results don't depend on the
// number of threads, to the bit.
package tomo

import (
	"cmp"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// Rays says what a ray passes through.
type Rays int

// The ray models.
const (
	// Box has rays cross the whole volume, with nothing outside it.
	Box Rays = iota
	// RotatedBox counts only what stays within the volume's thickness along the
	// beam, as simulators do that rotate a volume and sum it.
	RotatedBox
	// Slab has a specimen wider than the volume. Rays that leave through the sides
	// meet what the volume lacks, so they are ignored: they project to 0.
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

// Layer returns the geometry of the sections from one to before another.
func (g Geometry) Layer(from, to int) Geometry {
	g.NZ, g.ShiftZ = to-from, g.ShiftZ+float64(from+to-g.NZ)/2
	return g
}

// SelectViews copies some of the views of a stack.
func SelectViews(views *mrcio.Volume, indices []int) *mrcio.Volume {
	selected := mrcio.NewVolume(views.NX, views.NY, len(indices))
	selected.VoxelSize = views.VoxelSize
	for i, index := range indices {
		copy(selected.Section(i), views.Section(index))
	}
	return selected
}

// Halves deals the views to two sets, in order of angle.
func (g Geometry) Halves() (halves [2][]int) {
	for rank, index := range ByAngle(g.Angles) {
		halves[rank%2] = append(halves[rank%2], index)
	}
	return halves
}

// ByAngle lists the views from the lowest angle to the highest.
func ByAngle(angles []float64) []int {
	order := make([]int, len(angles))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(angles[a], angles[b]) })
	return order
}

// Used gives the pixels of a view, from start to before end, that the ray model
// explains: all of them, except for a slab. There may be none.
func (g Geometry) Used(view int) (start, end int) {
	if g.Rays != Slab {
		return 0, g.Width
	}
	sin, cos := g.direction(view)
	centre := g.centre(view)
	// Measured between voxel centres, so that interpolation stays inside too.
	sin, cos = math.Abs(sin), math.Abs(cos)
	reach := (float64(g.NX-1)*cos-float64(g.NZ-1)*sin)/2 - max(0, sin-cos) + 1e-6
	start = min(g.Width, max(0, int(math.Ceil(centre-reach))))
	return start, max(start, min(g.Width, int(math.Floor(centre+reach))+1))
}

// Widened is a box with the same centre, so wide that no ray leaves through its
// sides, or else five times as wide as the views.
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

// Reach is the furthest from the views' centre that any voxel lands, in pixels.
func (g Geometry) Reach() float64 {
	reach := 0.0
	for view := range g.Angles {
		low, high := g.Shadow(view)
		reach = max(reach, -low, high)
	}
	return reach
}

// Shadow is the span in which voxels land, in pixels from a view's centre.
func (g Geometry) Shadow(view int) (low, high float64) {
	sin, cos := g.direction(view)
	centre, corner := g.ShiftX*cos+g.ShiftZ*sin, (float64(g.NX-1)*math.Abs(cos)+float64(g.NZ-1)*math.Abs(sin))/2
	return centre - corner, centre + corner
}

// Line says where the voxels of any line of y land in a view: voxel (x, z), counted
// from 0, on the pixel start + x stepX + z stepZ.
func (g Geometry) Line(view int) (start, stepX, stepZ float64) {
	sin, cos := g.direction(view)
	return g.centre(view) - float64(g.NX-1)/2*cos - float64(g.NZ-1)/2*sin, cos, sin
}

func (g Geometry) direction(view int) (sin, cos float64) {
	return math.Sincos(g.Angles[view] * math.Pi / 180)
}

// centre is the pixel on which the volume's centre lands.
func (g Geometry) centre(view int) float64 {
	sin, cos := g.direction(view)
	return float64(g.Width-1)/2 + g.ShiftX*cos + g.ShiftZ*sin
}
