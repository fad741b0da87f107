package tomo

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Cuboid is a part of space as a [Mapping] counts it, along x, y and z.
type Cuboid struct {
	Centre [3]float64
	Size   [3]int
}

// Each visits the centres of equal cells.
func (c Cuboid) Each(across, deep int, visit func(x, y, z float64)) {
	at := func(axis, cell, cells int) float64 {
		return c.Centre[axis] + float64(c.Size[axis])*((float64(cell)+0.5)/float64(cells)-0.5)
	}
	for i := range across * across * deep {
		visit(at(0, i%across, across), at(1, i/across%across, across), at(2, i/across/across, deep))
	}
}

// Probes is how many points along x and y stand for a cuboid. A prime falls in step with no grid of patches.
const Probes = 13

// ray is the mean direction in which a view sees through a cuboid.
func (m *Mapping) ray(view int, box Cuboid) (sum r3.Vec) {
	box.Each(Probes, 1, func(x, y, z float64) {
		u, v := m.Land(view, x, y, z)
		ux, vx := m.Land(view, x+1, y, z)
		uy, vy := m.Land(view, x, y+1, z)
		uz, vz := m.Land(view, x, y, z+1)
		sum = r3.Add(sum, r3.Cross(r3.Vec{X: ux - u, Y: uy - u, Z: uz - u}, r3.Vec{X: vx - v, Y: vy - v, Z: vz - v}))
	})
	return r3.Scale(1/max(r3.Norm(sum), math.SmallestNonzeroFloat32), sum)
}

// XAxisTilt is that of the axis to which some views' rays are most nearly square, in degrees.
func (m *Mapping) XAxisTilt(views []int, box Cuboid) float64 {
	var product, difference float64
	for _, view := range views {
		ray := m.ray(view, box)
		product, difference = product+2*ray.Y*ray.Z, difference+ray.Z*ray.Z-ray.Y*ray.Y
	}
	return math.Atan2(product, difference) / 2 * 180 / math.Pi
}

// Angles gives the angles of some views' rays about an axis with the given X-axis tilt, all in degrees.
func (m *Mapping) Angles(views []int, box Cuboid, xAxisTilt float64) (angles []float64) {
	sin, cos := math.Sincos(xAxisTilt * math.Pi / 180)
	for _, view := range views {
		ray := m.ray(view, box)
		angle := math.Atan2(-ray.X, ray.Y*sin+ray.Z*cos) * 180 / math.Pi
		change := math.Remainder(angle-m.angles[view], 360)
		if math.Abs(change) < 1e-3 { // An angle that is as good as right stays as it was written.
			change = 0
		}
		angles = append(angles, m.angles[view]+change)
	}
	return angles
}
