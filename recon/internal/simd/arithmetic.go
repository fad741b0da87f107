package simd

import "math"

// Arithmetic is an operation on each element of two slices.
type Arithmetic int

// The operations. The assembly knows their order.
const (
	Add        Arithmetic = iota // a + b
	Subtract                     // a - b
	Multiply                     // a * b
	Divide                       // a / b
	SquareRoot                   // √a; b is ignored
	Gate                         // b where a ≥ 0, and slope * b elsewhere
)

// Apply fills dst, which may be a or b itself. Only [Gate] uses slope.
func (op Arithmetic) Apply(dst, a, b []float32, slope float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	done := 0
	if useVector && len(dst) >= 16 {
		done = len(dst) &^ 15
		arithmeticVector(op, &dst[0], &a[0], &b[0], slope, done)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = op.of(a[i], b[i], slope)
	}
}

func (op Arithmetic) of(a, b, slope float32) float32 {
	switch op {
	case Add:
		return a + b
	case Subtract:
		return a - b
	case Multiply:
		return a * b
	case Divide:
		return a / b
	case SquareRoot:
		return float32(math.Sqrt(float64(a)))
	}
	if a >= 0 {
		return b
	}
	return slope * b
}
