package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// The terms of one view. Those from termStretch on distort the view, and are in pixels at the field's edge.
const (
	termShiftX = iota // pixels, along the axes of the view after its base transform
	termShiftY
	termRotation      // degrees
	termMagnification // the factor, minus 1
	termTilt          // degrees
	termStretch
	termSkew
	termBend      // the first of six quadratics: three displace u, and three displace v
	viewTermCount = termBend + 6
)

// The terms that all views share.
const (
	termAxis        = iota // degrees from y
	termOffset             // degrees to add to each angle, which makes the slab level along x
	termXAxisTilt          // degrees by which the slab rises along y
	termSpread             // degrees to add at spreadAt, and to other angles in proportion
	termCurve              // the first of three quadratics in the slab's height, in pixels at the field's edge
	sharedTermCount = termCurve + 3
)

// spreadAt is the tilt angle at which termSpread is measured.
const spreadAt = 60

// maxTilt is the steepest angle to the slab at which a view can be stretched onto it.
const maxTilt = 80

// tiltView is the geometry of one view.
type tiltView struct {
	index int             // in the stack
	angle float64         // degrees, as given
	base  mrcio.Transform // the alignment that the terms add to
	terms [viewTermCount]float64
}

// tiltModel says where each point of a slab's middle surface lies in each view.
type tiltModel struct {
	views  []tiltView // in order of angle
	shared [sharedTermCount]float64
	depth  float64    // from the tilt axis up to the slab's middle
	field  [2]float64 // the width and height of an aligned view
	// isRound says that the specimen is no slab, but equally wide from every side, as a needle or a lone object is.
	isRound bool
}

// newModel returns a model of the views that are not excluded. The transforms, which may be nil, are their bases.
func newModel(stack *mrcio.Volume, angles []float64, transforms []mrcio.Transform, excluded []int) *tiltModel {
	m := &tiltModel{field: [2]float64{float64(stack.NX), float64(stack.NY)}}
	for _, index := range tomo.ByAngle(angles) {
		view := tiltView{index: index, angle: angles[index], base: mrcio.AxisTransform(0)}
		if transforms != nil {
			view.base = transforms[index]
		}
		if !slices.Contains(excluded, index) {
			m.views = append(m.views, view)
		}
	}
	if slices.ContainsFunc(m.views, m.isTooSteep) { // The angles may have another zero, such as 90°.
		m.shared[termOffset] = -(m.views[0].angle + m.views[len(m.views)-1].angle) / 2
	}
	return m
}

// clone returns a deep copy of the model.
func (m *tiltModel) clone() *tiltModel {
	clone := *m
	clone.views = slices.Clone(m.views)
	return &clone
}

// isTooSteep reports whether a view is tilted too far to be stretched onto the slab.
func (m *tiltModel) isTooSteep(v tiltView) bool {
	return !m.isRound && math.Abs(m.angleOf(&v)) > maxTilt
}

// angleOf returns a view's tilt relative to the slab.
func (m *tiltModel) angleOf(v *tiltView) float64 {
	return v.angle*(1+m.shared[termSpread]/spreadAt) + v.terms[termTilt] + m.shared[termOffset]
}

// foreshortening returns the sine and cosine of the angle at which a view sees the slab. For a round specimen that angle is 0.
func (m *tiltModel) foreshortening(v *tiltView) (sin, cos float64) {
	if m.isRound {
		return 0, 1
	}
	return sincos(min(max(m.angleOf(v), -maxTilt), maxTilt))
}

// transform returns the transform from a raw view to the aligned one, without the view's distortion.
func (m *tiltModel) transform(v *tiltView) (t mrcio.Transform) {
	turn := mrcio.AxisTransform(m.shared[termAxis] + v.terms[termRotation]).A
	for row, weights := range turn {
		a, b := weights[0]/(1+v.terms[termMagnification]), weights[1]/(1+v.terms[termMagnification])
		t.A[row] = [2]float64{a*v.base.A[0][0] + b*v.base.A[1][0], a*v.base.A[0][1] + b*v.base.A[1][1]}
		t.D[row] = a*(v.base.D[0]-v.terms[termShiftX]) + b*(v.base.D[1]-v.terms[termShiftY])
	}
	return t
}

// distortion returns the displacement by which an aligned view is distorted at (u, v).
func (m *tiltModel) distortion(view *tiltView, u, v float64) (du, dv float64) {
	x, y := 2*u/m.field[0], 2*v/m.field[1]
	terms := &view.terms
	du = terms[termStretch]*x + terms[termSkew]*y + quadratic(terms[termBend:], x, y)
	dv = terms[termSkew]*x - terms[termStretch]*y + quadratic(terms[termBend+3:], x, y)
	return du, dv
}

// aligned returns the position in the aligned and undistorted view of a point of the raw view.
func (m *tiltModel) aligned(view *tiltView, raw [2]float64) (u, v float64) {
	t := m.transform(view)
	u = t.A[0][0]*raw[0] + t.A[0][1]*raw[1] + t.D[0]
	v = t.A[1][0]*raw[0] + t.A[1][1]*raw[1] + t.D[1]
	du, dv := m.distortion(view, u, v)
	return u - du, v - dv
}

// quadratic returns a weighted sum of x², xy and y², each less its mean over the square from -1 to 1.
func quadratic(weights []float64, x, y float64) float64 {
	return weights[0]*(x*x-1.0/3) + weights[1]*x*y + weights[2]*(y*y-1.0/3)
}

// placement returns a function that maps a point (x, y) of the slab to its position in a raw view.
func (m *tiltModel) placement(view *tiltView) func(x, y float64) (float64, float64) {
	sin, cos := m.foreshortening(view)
	t := m.transform(view)
	slope := math.Tan(radians(m.shared[termXAxisTilt]))
	return func(x, y float64) (float64, float64) {
		u := x*cos + sin*(m.depth+slope*y+quadratic(m.shared[termCurve:], 2*x/m.field[0], 2*y/m.field[1]))
		du, dv := m.distortion(view, u, y)
		raw := tomo.Unturned(t, u+du-t.D[0], y+dv-t.D[1])
		return raw[0], raw[1]
	}
}

// move shifts a view so that the point (u, v) of the aligned view comes to its centre.
func (m *tiltModel) move(view *tiltView, u, v float64) {
	shift := tomo.Unturned(mrcio.AxisTransform(m.shared[termAxis]+view.terms[termRotation]), u, v)
	view.terms[termShiftX] += shift[0] * (1 + view.terms[termMagnification])
	view.terms[termShiftY] += shift[1] * (1 + view.terms[termMagnification])
}

// moveOrigin makes the point (x, y, z) the one about which the specimen turns.
func (m *tiltModel) moveOrigin(x, y, z float64) {
	for i := range m.views {
		sin, cos := sincos(m.angleOf(&m.views[i]))
		m.move(&m.views[i], x*cos+z*sin, y)
	}
	m.depth += y*math.Tan(radians(m.shared[termXAxisTilt])) - z
}

// turnAxisTowards reverses the axis if its opposite is nearer to the given direction.
// The opposite fits equally well, with the specimen inverted.
func (m *tiltModel) turnAxisTowards(degrees float64) {
	apart := math.Remainder(m.shared[termAxis]-degrees, 360)
	if math.Abs(apart) <= 90 {
		return
	}
	m.shared[termAxis] -= math.Copysign(180, apart)
	m.depth = -m.depth
	floats.Scale(-1, m.shared[termCurve:])
	for i := range m.views {
		floats.Scale(-1, m.views[i].terms[termBend:])
	}
}

// motionFor returns the motion of the specimen in x and z that best explains a shift across the axis in each view.
// It reports false if the views' angles don't determine one.
func (m *tiltModel) motionFor(shifts []float64) (x, z float64, ok bool) {
	directions := mat.NewDense(len(m.views), 2, nil)
	for i := range m.views {
		sin, cos := sincos(m.angleOf(&m.views[i]))
		directions.SetRow(i, []float64{cos, sin})
	}
	var motion mat.VecDense
	if motion.SolveVec(directions, mat.NewVecDense(len(shifts), shifts)) != nil {
		return 0, 0, false
	}
	return motion.AtVec(0), motion.AtVec(1), true
}

// sidewaysShifts returns, for each view, the part of a common shift by 1 across the axis that no motion of the specimen explains.
func (m *tiltModel) sidewaysShifts() []float64 {
	shifts := slices.Repeat([]float64{1}, len(m.views))
	x, z, _ := m.motionFor(shifts)
	for i := range shifts {
		sin, cos := sincos(m.angleOf(&m.views[i]))
		shifts[i] -= x*cos + z*sin
	}
	return shifts
}

// returnToBase moves the origin so that the views are shifted least from where their base transforms put them.
func (m *tiltModel) returnToBase() {
	var shifts []float64
	y := 0.0
	for _, view := range m.views {
		shifts = append(shifts, -view.terms[termShiftX])
		y -= view.terms[termShiftY] / float64(len(m.views))
	}
	if x, z, ok := m.motionFor(shifts); ok {
		m.moveOrigin(x, y, z)
	}
}

// centre moves the origin to the point of the slab where most views have their centres.
func (m *tiltModel) centre() {
	if m.isRound {
		return
	}
	m.moveOrigin(0, 0, m.depth)
	var xs, ys []float64
	for i := range m.views {
		sin, cos := m.foreshortening(&m.views[i])
		d := m.transform(&m.views[i]).D
		xs = append(xs, (d[0]-sin*d[1]*math.Tan(radians(m.shared[termXAxisTilt])))/cos)
		ys = append(ys, d[1])
	}
	y := quantile(ys, 0.5)
	m.moveOrigin(quantile(xs, 0.5), y, y*math.Tan(radians(m.shared[termXAxisTilt])))
}

// leastTilted returns the index among the model's views of the one whose angle, as a function gives it, is nearest to 0.
func (m *tiltModel) leastTilted(angleOf func(*tiltView) float64) (least int) {
	for i := range m.views {
		if math.Abs(angleOf(&m.views[i])) < math.Abs(angleOf(&m.views[least])) {
			least = i
		}
	}
	return least
}

// moveAll shifts every view so that the point (u, v) of the aligned view comes to its centre.
func (m *tiltModel) moveAll(u, v float64) {
	for i := range m.views {
		m.move(&m.views[i], u, v)
	}
}

// centreAlongAxis moves the origin along the axis to where most views have their centres.
func (m *tiltModel) centreAlongAxis() {
	var ys []float64
	for i := range m.views {
		ys = append(ys, m.transform(&m.views[i]).D[1])
	}
	m.moveOrigin(0, quantile(ys, 0.5), 0)
}

// unstretched returns a model whose placement maps aligned views, and not the slab, to raw ones. It shares this model's views.
func (m *tiltModel) unstretched() *tiltModel {
	round := *m
	round.isRound = true
	return &round
}

// shiftOnSlab moves some views, by their index in the model, to undo their shifts on the slab.
func (m *tiltModel) shiftOnSlab(shifts map[int][2]float64) {
	for i, shift := range shifts {
		_, cos := m.foreshortening(&m.views[i])
		m.move(&m.views[i], shift[0]*cos, shift[1])
	}
}
