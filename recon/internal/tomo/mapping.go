package tomo

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// Corrections are the parts of an alignment that go beyond a view's tilt angle. Lengths are in pixels from the
// views' centre. The zero value has no corrections.
type Corrections struct {
	Axis     [2]float64   // the point about which the specimen turns
	XTilts   []float64    // degrees to add to each view's X-axis tilt, or nil
	ZFactors [][2]float64 // how far u and v move in each view for a step in z, or nil

	// Patches, if there are any, correct each view locally: [patch][view], x fastest.
	// They lie on a grid, and are blended by a voxel's x and y.
	Patches     [][]mrcio.LocalView
	Count       [2]int
	Start, Step [2]float64
}

// IsZero reports whether there are no corrections.
func (c *Corrections) IsZero() bool {
	return c.Axis == [2]float64{} && c.XTilts == nil && c.ZFactors == nil && c.Patches == nil
}

// Mapping says where a voxel lands in a view, with every tilt, shift and local
// correction. Its x and y count from the point that lands on the centre of an
// untilted view, and its z from the tilt axis.
type Mapping struct {
	count       [2]int
	start, step [2]float64
	angles      []float64
	patches     [][]affine // [view][patch]
}

// affine is the matrix that takes (x, y, z, 1) to (u, v).
type affine [2][4]float64

// NewMapping returns the mapping for angles in degrees. If mirrored is set, the volume is mirrored in z.
func NewMapping(angles []float64, xAxisTilt float64, c *Corrections, mirrored bool) *Mapping {
	m := &Mapping{count: c.Count, start: c.Start, step: c.Step, patches: make([][]affine, len(angles))}
	if c.Patches == nil {
		m.count, m.step = [2]int{1, 1}, [2]float64{1, 1}
	}
	mirror := 1.0
	if mirrored {
		mirror = -1
	}
	for view, angle := range angles {
		m.angles = append(m.angles, mirror*angle)
		for patch := range m.count[0] * m.count[1] {
			a := newAffine(c.total(patch, view, angle, xAxisTilt), c.Axis)
			a[0][2], a[1][2] = mirror*a[0][2], mirror*a[1][2]
			m.patches[view] = append(m.patches[view], a)
		}
	}
	return m
}

// total returns a view's whole geometry in a patch, with the global corrections added to the local ones.
func (c *Corrections) total(patch, view int, angle, xAxisTilt float64) mrcio.LocalView {
	total := mrcio.LocalView{Transform: mrcio.AxisTransform(0)}
	if c.Patches != nil {
		total = c.Patches[patch][view]
	} else if c.ZFactors != nil {
		total.ZFactors = c.ZFactors[view]
	}
	if c.ZFactors == nil { // IMOD uses a patch's factors only in place of global ones.
		total.ZFactors = [2]float64{}
	}
	total.Tilt, total.XTilt = total.Tilt+angle, total.XTilt+xAxisTilt
	if c.XTilts != nil {
		total.XTilt += c.XTilts[view]
	}
	return total
}

func newAffine(view mrcio.LocalView, axis [2]float64) (a affine) {
	sin, cos := math.Sincos(view.Tilt * math.Pi / 180)
	sinX, cosX := math.Sincos(view.XTilt * math.Pi / 180)
	u, v := [3]float64{cos, sinX * sin, cosX*sin + view.ZFactors[0]}, [3]float64{0, cosX, view.ZFactors[1] - sinX}
	for row, weights := range view.Transform.A {
		for column := range 3 {
			a[row][column] = weights[0]*u[column] + weights[1]*v[column]
		}
		a[row][3] = view.Transform.D[row] + axis[row] - a[row][0]*axis[0] - a[row][1]*axis[1]
	}
	return a
}

// Land returns where a point lands in a view, from the view's centre.
func (m *Mapping) Land(view int, x, y, z float64) (u, v float64) {
	patches := m.patches[view]
	if len(patches) == 1 {
		return patches[0].of(x, y, z)
	}
	left, right, across := m.between(0, x)
	top, bottom, down := m.between(1, y)
	blend := func(row int) (u, v float64) {
		u0, v0 := patches[row*m.count[0]+left].of(x, y, z)
		u1, v1 := patches[row*m.count[0]+right].of(x, y, z)
		return u0 + across*(u1-u0), v0 + across*(v1-v0)
	}
	u0, v0 := blend(top)
	u1, v1 := blend(bottom)
	return u0 + down*(u1-u0), v0 + down*(v1-v0)
}

// patchStep returns the least distance between patches, in pixels. It is infinite if there are no patches.
func (m *Mapping) patchStep() float64 {
	if len(m.patches[0]) == 1 {
		return math.Inf(1)
	}
	return min(m.step[0], m.step[1])
}

func (a *affine) of(x, y, z float64) (u, v float64) {
	return a[0][0]*x + a[0][1]*y + a[0][2]*z + a[0][3], a[1][0]*x + a[1][1]*y + a[1][2]*z + a[1][3]
}

// between returns the patches on either side of a position along an axis, and the second one's weight.
func (m *Mapping) between(axis int, position float64) (first, second int, share float64) {
	last := m.count[axis] - 1
	at := Clamp((position-m.start[axis])/m.step[axis], 0, float64(last))
	first = int(at)
	return first, min(first+1, last), at - float64(first)
}

// Clamp limits a value to a range. It is quicker than min and max, which must handle NaN and the sign of zero.
func Clamp(value, low, high float64) float64 {
	switch {
	case value > high:
		return high
	case value >= low:
		return value
	}
	return low
}

// Cuboid is a box in the coordinates of a [Mapping]. Its fields are x, y, z.
type Cuboid struct {
	Centre [3]float64
	Size   [3]int
}

// probe visits the centres of equal cells of the cuboid, with the given number of cells along z.
func (c Cuboid) probe(deep int, visit func(x, y, z float64)) {
	const across = 13 // cells along x and y; a prime never falls in step with a grid of patches
	at := func(axis, cell, cells int) float64 {
		return c.Centre[axis] + float64(c.Size[axis])*((float64(cell)+0.5)/float64(cells)-0.5)
	}
	for i := range across * across * deep {
		visit(at(0, i%across, across), at(1, i/across%across, across), at(2, i/across/across, deep))
	}
}

// ray returns the mean direction of a view's rays through a cuboid.
func (m *Mapping) ray(view int, box Cuboid) (sum r3.Vec) {
	box.probe(1, func(x, y, z float64) {
		u, v := m.Land(view, x, y, z)
		ux, vx := m.Land(view, x+1, y, z)
		uy, vy := m.Land(view, x, y+1, z)
		uz, vz := m.Land(view, x, y, z+1)
		sum = r3.Add(sum, r3.Cross(r3.Vec{X: ux - u, Y: uy - u, Z: uz - u}, r3.Vec{X: vx - v, Y: vy - v, Z: vz - v}))
	})
	return r3.Scale(1/max(r3.Norm(sum), math.SmallestNonzeroFloat32), sum)
}

// XAxisTilt returns the X-axis tilt, in degrees, of the axis that is most nearly perpendicular to the rays of the listed views.
func (m *Mapping) XAxisTilt(views []int, box Cuboid) float64 {
	var product, difference float64
	for _, view := range views {
		ray := m.ray(view, box)
		product += 2 * ray.Y * ray.Z
		difference = difference + ray.Z*ray.Z - ray.Y*ray.Y
	}
	return math.Atan2(product, difference) / 2 * 180 / math.Pi
}

// Angles returns the tilt angles of the listed views' rays about an axis with the given X-axis tilt, all in degrees.
func (m *Mapping) Angles(views []int, box Cuboid, xAxisTilt float64) (angles []float64) {
	sin, cos := math.Sincos(xAxisTilt * math.Pi / 180)
	for _, view := range views {
		ray := m.ray(view, box)
		angle := math.Atan2(-ray.X, ray.Y*sin+ray.Z*cos) * 180 / math.Pi
		change := math.Remainder(angle-m.angles[view], 360)
		if math.Abs(change) < 1e-3 { // An angle that is all but right keeps the value that its file gave.
			change = 0
		}
		angles = append(angles, m.angles[view]+change)
	}
	return angles
}
