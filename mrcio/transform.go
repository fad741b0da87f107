package mrcio

import (
	"errors"
	"math"
)

// Transform takes a raw view to an aligned one: p' = A (p - c) + c' + D, where c
// and c' are the views' centres and all lengths are in pixels.
type Transform struct {
	A [2][2]float64 // [row][column]
	D [2]float64
}

// AxisTransform turns a tilt axis that lies at the given angle from y onto y.
func AxisTransform(degrees float64) Transform {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return Transform{A: [2][2]float64{{cos, sin}, {-sin, cos}}}
}

// OfFlipped gives the same aligned view from a raw one whose rows are in the opposite order.
func (t Transform) OfFlipped() Transform {
	t.A[0][1], t.A[1][1] = -t.A[0][1], -t.A[1][1]
	return t
}

// ReadTransforms reads IMOD's .xf file: A11 A12 A21 A22 DX DY for each view.
func ReadTransforms(path string) ([]Transform, error) {
	return readSidecar(path, parseTransforms)
}

func parseTransforms(raw []byte) ([]Transform, error) {
	rows, _, err := decodeTable(raw)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the file is empty or holds no transforms; it needs A11 A12 A21 A22 DX DY for each view")
	}
	skip := 0
	if len(rows[0].fields) > 6 && startsWithRowNumbers(rows) {
		skip = 1
	}
	transforms := make([]Transform, len(rows))
	for i, row := range rows {
		v, err := row.numbers(skip + 6)
		if err != nil {
			return nil, err
		}
		v = v[skip:]
		transforms[i] = Transform{A: [2][2]float64{{v[0], v[1]}, {v[2], v[3]}}, D: [2]float64{v[4], v[5]}}
		if err := transforms[i].check(row.textLine); err != nil {
			return nil, err
		}
	}
	return transforms, nil
}

// check refuses what no alignment would hold, such as columns in another order.
func (t Transform) check(line textLine) error {
	area := math.Abs(t.A[0][0]*t.A[1][1] - t.A[0][1]*t.A[1][0])
	largest := max(math.Abs(t.A[0][0]), math.Abs(t.A[0][1]), math.Abs(t.A[1][0]), math.Abs(t.A[1][1]))
	if area < 1.0/16 || largest > 4 || math.Hypot(t.D[0], t.D[1]) > maxSide {
		return line.errorf("%.80q would collapse the view or move it out of sight; check the columns and their order", line.text)
	}
	return nil
}
