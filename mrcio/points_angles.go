package mrcio

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"
)

// These are RELION's labels for orientations and offsets. They refer to the tomogram's axes or, if a particle
// has subtomogram angles, to the subtomogram's.
var (
	subtomogramLabels = [3]string{"rlnTomoSubtomogramRot", "rlnTomoSubtomogramTilt", "rlnTomoSubtomogramPsi"}
	angleLabels       = [3]string{"rlnAngleRot", "rlnAngleTilt", "rlnAnglePsi"}
	priorLabels       = [3]string{"rlnAngleRotPrior", "rlnAngleTiltPrior", "rlnAnglePsiPrior"}
	offsetLabels      = [3]string{"rlnOriginXAngst", "rlnOriginYAngst", "rlnOriginZAngst"}
	pixelOffsetLabels = [3]string{"rlnOriginX", "rlnOriginY", "rlnOriginZ"}
)

// foreignAngle matches the title of an angle that isn't RELION's, and so follows an unknown convention.
var foreignAngle = regexp.MustCompile(`(?i)^(phi|theta|the|psi|rot|tilt|tdrot|narot|yaw|pitch|roll)$|^(wrp|ptm)?(angle|euler)`)

const radiansADegree = math.Pi / 180

// vector returns the numbers under three labels, with 0 for a missing cell.
func (l labelled) vector(labels [3]string) r3.Vec {
	return r3.Vec{X: l.number(labels[0]), Y: l.number(labels[1]), Z: l.number(labels[2])}
}

// setVector writes a vector under three labels, and skips missing cells.
func (l labelled) setVector(labels [3]string, v r3.Vec) {
	for axis, value := range [3]float64{v.X, v.Y, v.Z} {
		if at := indexOf(l.labels, labels[axis]); at >= 0 && at < len(l.cells) {
			l.cells[at] = strconv.FormatFloat(value, 'f', 4, 64)
		}
	}
}

// rotation returns the matrix that takes directions in RELION's reference to the tomogram. The angles are Euler's, about z, y and z.
func (l labelled) rotation(labels [3]string) *r3.Mat {
	angles := r3.Scale(-radiansADegree, l.vector(labels))
	about := func(axis r3.Vec, radians float64) *r3.Mat { return r3.NewRotation(radians, axis).Mat() }
	return product(about(r3.Vec{Z: 1}, angles.Z), about(r3.Vec{Y: 1}, angles.Y), about(r3.Vec{Z: 1}, angles.X))
}

// setRotation undoes [labelled.rotation].
func (l labelled) setRotation(labels [3]string, m *r3.Mat) {
	sinTilt := math.Hypot(m.At(2, 0), m.At(2, 1))
	rot, psi := math.Atan2(m.At(2, 1), m.At(2, 0)), math.Atan2(m.At(1, 2), -m.At(0, 2))
	if sinTilt < 1e-9 { // Both turns are then about one axis.
		rot, psi = 0, math.Atan2(m.At(0, 1), m.At(1, 1))
	}
	l.setVector(labels, r3.Scale(1/radiansADegree, r3.Vec{X: rot, Y: math.Atan2(sinTilt, m.At(2, 2)), Z: psi}))
}

func product(a, b, c *r3.Mat) *r3.Mat {
	ab, abc := r3.NewMat(nil), r3.NewMat(nil)
	ab.Mul(a, b)
	abc.Mul(ab, c)
	return abc
}

// HasAngles reports whether the set's table has RELION's orientations.
func (s PointSet) HasAngles() bool {
	return s.Table != nil && (hasLabels(s.Table.Labels, angleLabels[:]...) || hasLabels(s.Table.Labels, subtomogramLabels[:]...))
}

// Orientation returns the matrix that takes directions in RELION's reference to the tomogram, for one of the points of a set that has
// angles. It reports whether that point has them: one that didn't come from the file has none.
func (s PointSet) Orientation(point int) (_ *r3.Mat, isKnown bool) {
	row := s.rowOf(point)
	orientation := r3.NewMat(nil)
	orientation.Mul(row.rotation(subtomogramLabels), row.rotation(angleLabels))
	return orientation, isNumber(row.cell(angleLabels[0])) || isNumber(row.cell(subtomogramLabels[0]))
}

// TurnAngles updates the set's angles and offsets for a tomogram that has been rotated, and perhaps mirrored, since they were read. The
// orthogonal matrix turn takes a direction in the old tomogram to the new one. In a mirrored tomogram, the angles are those of the
// reference mirrored in z. The set gets a copy of its rows.
func (s *PointSet) TurnAngles(turn *r3.Mat) error {
	const negligible = 1e-5 // radians
	if s.Table == nil || mat.EqualApprox(turn, r3.Eye(), negligible) {
		return nil
	}
	labels := s.Table.Labels
	if at := slices.IndexFunc(labels, foreignAngle.MatchString); at >= 0 {
		return fmt.Errorf("the tomogram has been turned or mirrored since the set %q was read, "+
			"and its column %q is an angle of an unknown convention; "+
			"go back to the alignment and the position that it was read with, or export only the positions", s.Name, labels[at])
	}
	mirror := r3.NewMat([]float64{1, 0, 0, 0, 1, 0, 0, 0, math.Copysign(1, turn.Det())})
	s.Rows = slices.Clone(s.Rows)
	for i := range s.Rows {
		s.Rows[i] = slices.Clone(s.Rows[i])
		row := s.rowOf(i)
		inner := turn
		if hasLabels(labels, subtomogramLabels[:]...) {
			row.setRotation(subtomogramLabels, product(turn, row.rotation(subtomogramLabels), mirror))
			inner = mirror
		}
		for _, angles := range [][3]string{angleLabels, priorLabels} {
			row.setRotation(angles, product(inner, row.rotation(angles), mirror))
		}
		for _, offsets := range [][3]string{offsetLabels, pixelOffsetLabels} {
			row.setVector(offsets, inner.MulVec(row.vector(offsets)))
		}
	}
	return nil
}
