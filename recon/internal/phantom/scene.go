// Package phantom makes cell-like specimens, and the views that a microscope
// would take of a specimen. It shares no code with the reconstruction, so that
// an error in either can't hide in both.
package phantom

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// scene is a volume that objects are packed into. Lengths are in voxels.
type scene struct {
	*mrcio.Volume
	taken  []bool // for each voxel, whether an object has claimed it
	random *rand.Rand
}

// span returns the voxels of an axis that lie within reach of centre.
func span(centre, reach float64, length int) (first, end int) {
	return max(0, int(math.Ceil(centre-reach))), min(length, int(math.Floor(centre+reach))+1)
}

// ball visits the voxels within radius of centre, until visit returns false.
func (s *scene) ball(centre r3.Vec, radius float64, visit func(index int, offset r3.Vec) bool) (finished bool) {
	for z, zEnd := span(centre.Z, radius, s.NZ); z < zEnd; z++ {
		dz := float64(z) - centre.Z
		for y, yEnd := span(centre.Y, radius, s.NY); y < yEnd; y++ {
			dy := float64(y) - centre.Y
			left := radius*radius - dz*dz - dy*dy
			if left < 0 {
				continue
			}
			for x, xEnd := span(centre.X, math.Sqrt(left), s.NX); x < xEnd; x++ {
				if !visit((z*s.NY+y)*s.NX+x, r3.Vec{X: float64(x) - centre.X, Y: dy, Z: dz}) {
					return false
				}
			}
		}
	}
	return true
}

func (s *scene) free(centre r3.Vec, radius float64) bool {
	// In a crowd most tries fail, and the small ball finds that out sooner.
	vacant := func(index int, _ r3.Vec) bool { return !s.taken[index] }
	return s.ball(centre, 1, vacant) && s.ball(centre, radius, vacant)
}

func (s *scene) claim(centre r3.Vec, radius float64) {
	s.ball(centre, radius, func(index int, _ r3.Vec) bool {
		s.taken[index] = true
		return true
	})
}

// bead adds a soft ball of density that falls to nothing at radius.
func (s *scene) bead(centre r3.Vec, radius, peak float64) {
	scale := 1 / (radius * radius)
	s.ball(centre, radius, func(index int, offset r3.Vec) bool {
		s.Data[index] += float32(peak * bump(r3.Norm2(offset)*scale))
		return true
	})
}

// bump falls smoothly from 1 to 0 as a squared distance goes from 0 to 1.
func bump(squared float64) float64 {
	rest := max(0, 1-squared)
	return rest * rest
}

func (s *scene) between(low, high float64) float64 { return low + (high-low)*s.random.Float64() }

func (s *scene) point() r3.Vec {
	return r3.Vec{X: s.between(0, float64(s.NX-1)), Y: s.between(0, float64(s.NY-1)), Z: s.between(0, float64(s.NZ-1))}
}

func (s *scene) direction() r3.Vec {
	return r3.Unit(r3.Vec{X: s.random.NormFloat64(), Y: s.random.NormFloat64(), Z: s.random.NormFloat64()})
}

// along returns the point at a distance from origin in a direction.
func along(origin, direction r3.Vec, distance float64) r3.Vec {
	return r3.Add(origin, r3.Scale(distance, direction))
}

// around returns a point of the circle about an axis, at an angle in radians from side.
func around(centre, axis, side r3.Vec, radius, angle float64) r3.Vec {
	sin, cos := math.Sincos(angle)
	return along(along(centre, side, radius*cos), r3.Cross(axis, side), radius*sin)
}

// across returns the unit vector at right angles to axis that is nearest to hint.
func across(axis, hint r3.Vec) r3.Vec {
	return r3.Unit(along(hint, axis, -r3.Dot(hint, axis)))
}
