package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// This file compares each view with what the other views predict of it, and fits a
// geometry to the local shifts between the two. Alignment and positioning both rest on it.
//
// Stretched across the axis by 1 / cos θ, a view is the sum of the slab's layers, each moved by
// z tan θ. So its Fourier coefficient at (kx, ky) is the slab's at kz = kx tan θ, and two views
// agree there as far as the slab's profile in z, transformed, reaches kx (tan θ₁ - tan θ₂).
// With that covariance and the noise, the best projection of the other views is one small
// matrix product a coefficient, and no volume is needed. The same holds for a round specimen,
// with no stretch and with layers that turn with the beam.
//
// That is a [Comparison]. It fixes each view among its neighbours very well, but a specimen of
// another shape makes the views drift. A [Focus] assumes no shape, and measures that drift.

// The terms of one view. Those from Stretch on distort it, by so many pixels at the field's edge.
const (
	ShiftX = iota // pixels, along the axes of the view once its Base is applied
	ShiftY
	Rotation      // degrees
	Magnification // less 1
	Tilt          // degrees
	Stretch
	Skew
	Bend      // the first of three quadratics in u and three in v
	ViewTerms = Bend + 6
)

// The terms that all views share.
const (
	AxisTerm    = iota // degrees from y
	Offset             // degrees to add to each angle, which makes the slab level along x
	XAxisTilt          // degrees by which it rises along y
	Spread             // degrees to add at SpreadAt, and to other angles in proportion
	Curve              // the first of three quadratics in its height: pixels at the field's edge
	SharedTerms = Curve + 3
)

// SpreadAt is in degrees.
const SpreadAt = 60

// MaxTilt is the steepest angle to the slab, in degrees, at which a view can be stretched onto it.
const MaxTilt = 80

// View is one view's geometry.
type View struct {
	Index int             // in the stack
	Angle float64         // degrees, as given
	Base  mrcio.Transform // the alignment that the terms add to
	Terms [ViewTerms]float64
}

// Model says where a slab's middle surface lies in each view. Lengths are in the stack's pixels.
type Model struct {
	Views  []View // by angle
	Shared [SharedTerms]float64
	Depth  float64    // from the tilt axis up to the slab's middle
	Field  [2]float64 // the width and height of an aligned view
	// IsRound says that the specimen is as wide from every side, as a needle or a lone object is, and no slab.
	IsRound bool
}

// NewModel starts from the given transforms, which may be nil, and leaves out the excluded views.
func NewModel(stack *mrcio.Volume, angles []float64, transforms []mrcio.Transform, excluded []int) *Model {
	m := &Model{Field: [2]float64{float64(stack.NX), float64(stack.NY)}}
	for _, index := range tomo.ByAngle(angles) {
		view := View{Index: index, Angle: angles[index], Base: mrcio.AxisTransform(0)}
		if transforms != nil {
			view.Base = transforms[index]
		}
		if !slices.Contains(excluded, index) {
			m.Views = append(m.Views, view)
		}
	}
	if slices.ContainsFunc(m.Views, m.IsTooSteep) { // The angles may count from elsewhere, as from 90°.
		m.Shared[Offset] = -(m.Views[0].Angle + m.Views[len(m.Views)-1].Angle) / 2
	}
	return m
}

// Clone returns a model that can be changed by itself.
func (m *Model) Clone() *Model {
	clone := *m
	clone.Views = slices.Clone(m.Views)
	return &clone
}

// IsTooSteep tells a view that can't be stretched onto the slab.
func (m *Model) IsTooSteep(v View) bool { return !m.IsRound && math.Abs(m.AngleOf(&v)) > MaxTilt }

// AngleOf is a view's angle to the slab, in degrees.
func (m *Model) AngleOf(v *View) float64 {
	return v.Angle*(1+m.Shared[Spread]/SpreadAt) + v.Terms[Tilt] + m.Shared[Offset]
}

// Foreshortening returns the sine and cosine of the angle at which a view sees the slab. A round specimen faces every view.
func (m *Model) Foreshortening(v *View) (sin, cos float64) {
	if m.IsRound {
		return 0, 1
	}
	return math.Sincos(radians(min(max(m.AngleOf(v), -MaxTilt), MaxTilt)))
}

func radians(degrees float64) float64 { return degrees * math.Pi / 180 }

// Transform takes a raw view to the aligned one, but for its distortion.
func (m *Model) Transform(v *View) (t mrcio.Transform) {
	turn := mrcio.AxisTransform(m.Shared[AxisTerm] + v.Terms[Rotation]).A
	for row, weights := range turn {
		a, b := weights[0]/(1+v.Terms[Magnification]), weights[1]/(1+v.Terms[Magnification])
		t.A[row] = [2]float64{a*v.Base.A[0][0] + b*v.Base.A[1][0], a*v.Base.A[0][1] + b*v.Base.A[1][1]}
		t.D[row] = a*(v.Base.D[0]-v.Terms[ShiftX]) + b*(v.Base.D[1]-v.Terms[ShiftY])
	}
	return t
}

// Distortion is how much further on than (u, v) the aligned view holds what belongs there.
func (m *Model) Distortion(view *View, u, v float64) (du, dv float64) {
	x, y, terms := 2*u/m.Field[0], 2*v/m.Field[1], &view.Terms
	return terms[Stretch]*x + terms[Skew]*y + quadratic(terms[Bend:], x, y), terms[Skew]*x - terms[Stretch]*y + quadratic(terms[Bend+3:], x, y)
}

// Aligned returns where the aligned view has a raw view's point, both from their centres.
func (m *Model) Aligned(view *View, raw [2]float64) (u, v float64) {
	t := m.Transform(view)
	u = t.A[0][0]*raw[0] + t.A[0][1]*raw[1] + t.D[0]
	v = t.A[1][0]*raw[0] + t.A[1][1]*raw[1] + t.D[1]
	du, dv := m.Distortion(view, u, v)
	return u - du, v - dv
}

// quadratic has a mean of 0 from -1 to 1.
func quadratic(weights []float64, x, y float64) float64 {
	return weights[0]*(x*x-1.0/3) + weights[1]*x*y + weights[2]*(y*y-1.0/3)
}

// placement gives the place in a raw view of the slab's point (x, y), both from their centres.
func (m *Model) placement(view *View) func(x, y float64) (float64, float64) {
	sin, cos := m.Foreshortening(view)
	t, slope := m.Transform(view), math.Tan(radians(m.Shared[XAxisTilt]))
	return func(x, y float64) (float64, float64) {
		u := x*cos + sin*(m.Depth+slope*y+quadratic(m.Shared[Curve:], 2*x/m.Field[0], 2*y/m.Field[1]))
		du, dv := m.Distortion(view, u, y)
		return solve2(t.A, u+du-t.D[0], y+dv-t.D[1])
	}
}

// solve2 is the inverse of a, times (u, v).
func solve2(a [2][2]float64, u, v float64) (x, y float64) {
	determinant := a[0][0]*a[1][1] - a[0][1]*a[1][0]
	return (a[1][1]*u - a[0][1]*v) / determinant, (a[0][0]*v - a[1][0]*u) / determinant
}

// Move adds to a view's shift, so that what lay at (u, v) in the aligned view comes to its centre.
func (m *Model) Move(view *View, u, v float64) {
	dx, dy := solve2(mrcio.AxisTransform(m.Shared[AxisTerm]+view.Terms[Rotation]).A, u, v)
	view.Terms[ShiftX] += dx * (1 + view.Terms[Magnification])
	view.Terms[ShiftY] += dy * (1 + view.Terms[Magnification])
}

// MoveOrigin makes the point (x, y, z) the one about which the specimen turns.
func (m *Model) MoveOrigin(x, y, z float64) {
	for i := range m.Views {
		sin, cos := math.Sincos(radians(m.AngleOf(&m.Views[i])))
		m.Move(&m.Views[i], x*cos+z*sin, y)
	}
	m.Depth += y*math.Tan(radians(m.Shared[XAxisTilt])) - z
}

// TurnAxisTowards takes the opposite axis if that is nearer to some degrees. It fits as well, with the specimen inverted.
func (m *Model) TurnAxisTowards(degrees float64) {
	apart := math.Remainder(m.Shared[AxisTerm]-degrees, 360)
	if math.Abs(apart) <= 90 {
		return
	}
	m.Shared[AxisTerm] -= math.Copysign(180, apart)
	m.Depth = -m.Depth
	floats.Scale(-1, m.Shared[Curve:])
	for i := range m.Views {
		floats.Scale(-1, m.Views[i].Terms[Bend:])
	}
}

// SidewaysShifts returns what remains of a shift of all views by 1 across the axis, once the specimen has moved to follow it.
func (m *Model) SidewaysShifts() []float64 {
	directions := mat.NewDense(len(m.Views), 2, nil)
	shifts := mat.NewVecDense(len(m.Views), slices.Repeat([]float64{1}, len(m.Views)))
	for i := range m.Views {
		sin, cos := math.Sincos(radians(m.AngleOf(&m.Views[i])))
		directions.SetRow(i, []float64{cos, sin})
	}
	var motion, followed mat.VecDense
	if motion.SolveVec(directions, shifts) == nil {
		followed.MulVec(directions, &motion)
		shifts.SubVec(shifts, &followed)
	}
	return shifts.RawVector().Data
}

// Centre puts the origin on the slab, where most views have their centres.
func (m *Model) Centre() {
	if m.IsRound {
		return
	}
	m.MoveOrigin(0, 0, m.Depth)
	var xs, ys []float64
	for i := range m.Views {
		sin, cos := m.Foreshortening(&m.Views[i])
		d := m.Transform(&m.Views[i]).D
		xs, ys = append(xs, (d[0]-sin*d[1]*math.Tan(radians(m.Shared[XAxisTilt])))/cos), append(ys, d[1])
	}
	y := quantile(ys, 0.5)
	m.MoveOrigin(quantile(xs, 0.5), y, y*math.Tan(radians(m.Shared[XAxisTilt])))
}

// quantile goes by an even sample of the values where they are many.
func quantile[T float32 | float64](values []T, share float64) T {
	const enough = 2000
	if len(values) == 0 {
		return 0
	}
	var sample []T
	for i := 0; i < len(values); i += len(values)/enough | 1 {
		sample = append(sample, values[i])
	}
	slices.Sort(sample)
	return sample[int(share*float64(len(sample)-1)+0.5)]
}
