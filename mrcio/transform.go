package mrcio

import "math"

// Transform takes a raw view to an aligned one: p' = A (p - c) + c' + D, where c
// and c' are the views' centres and all lengths are in pixels.
type Transform struct {
	A [2][2]float64 // [row][column]
	D [2]float64
}

// AxisTransform returns the rotation that brings a tilt axis, at the given angle from y, onto y.
func AxisTransform(degrees float64) Transform {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return Transform{A: [2][2]float64{{cos, sin}, {-sin, cos}}}
}

// OfFlipped returns the transform that gives the same aligned view from a raw view whose rows are in the opposite order.
func (t Transform) OfFlipped() Transform {
	t.A[0][1], t.A[1][1] = -t.A[0][1], -t.A[1][1]
	return t
}

// ReadTransforms reads IMOD's .xf file: A11 A12 A21 A22 DX DY for each view.
func ReadTransforms(path string) ([]Transform, error) {
	return readSidecar(path, parseTransforms)
}

func parseTransforms(raw []byte) ([]Transform, error) {
	return parseRows(raw, 6, "transforms; it needs A11 A12 A21 A22 DX DY for each view", transformOf)
}

// transformOf converts and checks the six numbers of a line of an .xf file.
func transformOf(v []float64, line textLine) (Transform, error) {
	t := Transform{A: [2][2]float64{{v[0], v[1]}, {v[2], v[3]}}, D: [2]float64{v[4], v[5]}}
	return t, t.check(line)
}

// check refuses a transform that no alignment would hold, as when the columns are in another order.
func (t Transform) check(line textLine) error {
	area := math.Abs(t.A[0][0]*t.A[1][1] - t.A[0][1]*t.A[1][0])
	largest := max(math.Abs(t.A[0][0]), math.Abs(t.A[0][1]), math.Abs(t.A[1][0]), math.Abs(t.A[1][1]))
	if area < 1.0/16 || largest > 4 || math.Hypot(t.D[0], t.D[1]) > maxSide {
		return line.errorf("%.80q would collapse the view or move it out of sight; check the columns and their order", line.text)
	}
	return nil
}
