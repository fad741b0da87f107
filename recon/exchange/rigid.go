package exchange

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"
)

// rigidView is a view that only turns and shifts the specimen: a point lands at the x and y of rotation point + shift.
// Lengths are in unbinned pixels, from the centres of the specimen's coordinates and of the raw view.
type rigidView struct {
	rotation *r3.Mat
	shift    r3.Vec
	misfit   float64 // the furthest that a point which the view shows lies from its true place
}

// fitRigid returns the rigid view that comes nearest to where the points of a box truly land. Every kind of alignment takes this
// one way to RELION's terms, and a rigid one is reproduced exactly.
func fitRigid(box r3.Box, imageSize [2]int, land func(point r3.Vec) r3.Vec) rigidView {
	const across, deep = 7, 3
	var points, landings []r3.Vec
	at := func(step, steps int, size float64) float64 {
		return ((float64(step)+0.5)/float64(steps) - 0.5) * max(size, 1)
	}
	// The points are even about the box's centre, so each axis can be fitted by itself.
	slopes := r3.NewMat(nil)
	var spread [3]float64
	for i := range across * across * deep {
		offset := [3]float64{
			at(i%across, across, box.Size().X), at(i/across%across, across, box.Size().Y), at(i/across/across, deep, box.Size().Z),
		}
		points = append(points, r3.Add(box.Center(), r3.Vec{X: offset[0], Y: offset[1], Z: offset[2]}))
		landings = append(landings, land(points[i]))
		for axis, distance := range offset {
			slopes.Set(0, axis, slopes.At(0, axis)+distance*landings[i].X)
			slopes.Set(1, axis, slopes.At(1, axis)+distance*landings[i].Y)
			spread[axis] += distance * distance
		}
	}
	slopes.Mul(slopes, mat.NewDiagDense(3, []float64{1 / spread[0], 1 / spread[1], 1 / spread[2]}))
	view := rigidView{rotation: nearestRotation(slopes)}
	errorAt := func(i int) r3.Vec {
		turned := view.rotation.MulVec(points[i])
		return r3.Vec{X: landings[i].X - turned.X, Y: landings[i].Y - turned.Y}
	}
	for i := range points {
		view.shift = r3.Add(view.shift, r3.Scale(1/float64(len(points)), errorAt(i)))
	}
	for i, landing := range landings {
		if 2*math.Abs(landing.X) < float64(imageSize[0]) && 2*math.Abs(landing.Y) < float64(imageSize[1]) {
			view.misfit = max(view.misfit, r3.Norm(r3.Sub(errorAt(i), view.shift)))
		}
	}
	return view
}

// nearestRotation returns the rotation whose first two rows are nearest to those of a matrix.
func nearestRotation(m *r3.Mat) *r3.Mat {
	first := r3.Unit(m.VecRow(0))
	second := r3.Unit(m.VecRow(1))
	// The sum and the difference of two unit vectors are square to each other, so this turns both rows alike.
	sum := r3.Unit(r3.Add(first, second))
	difference := r3.Unit(r3.Sub(first, second))
	x := r3.Unit(r3.Add(sum, difference))
	y := r3.Unit(r3.Sub(sum, difference))
	z := r3.Cross(x, y)
	return r3.NewMat([]float64{x.X, x.Y, x.Z, y.X, y.Y, y.Z, z.X, z.Y, z.Z})
}

// angles returns the degrees by which the view turns the specimen about x, then y and then z.
func (v rigidView) angles() (aboutX, aboutY, aboutZ float64) {
	const degreesARadian = 180 / math.Pi
	m := v.rotation
	aboutX = math.Atan2(m.At(2, 1), m.At(2, 2))
	aboutY = math.Atan2(-m.At(2, 0), math.Hypot(m.At(2, 1), m.At(2, 2)))
	aboutZ = math.Atan2(m.At(1, 0), m.At(0, 0))
	return aboutX * degreesARadian, aboutY * degreesARadian, aboutZ * degreesARadian
}

// depthAt returns the turned z of the point that lies at some z in the specimen, and is turned to some x and y.
func (v rigidView) depthAt(turned r3.Vec, z float64) float64 {
	const leastCos = 0.17 // As for the CTF, nothing flat is seen past 80°.
	normal := v.rotation.VecCol(2)
	return (z - normal.X*turned.X - normal.Y*turned.Y) / math.Copysign(max(math.Abs(normal.Z), leastCos), normal.Z)
}
