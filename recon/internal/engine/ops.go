package engine

import (
	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/shapeinference"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

func (f *function) Identity(x backends.Value) (backends.Value, error) { return x, nil }

func (f *function) Add(lhs, rhs backends.Value) (backends.Value, error) {
	for _, terms := range [][2]*node{{lhs.(*node), rhs.(*node)}, {rhs.(*node), lhs.(*node)}} {
		if gate := f.leakyGradient(terms[0], terms[1]); gate != nil {
			return gate, nil
		}
	}
	return f.binary(opAdd, backends.OpTypeAdd, lhs, rhs)
}

func (f *function) Sub(lhs, rhs backends.Value) (backends.Value, error) {
	return f.binary(opSubtract, backends.OpTypeSub, lhs, rhs)
}

func (f *function) Mul(lhs, rhs backends.Value) (backends.Value, error) {
	return f.binary(opMultiply, backends.OpTypeMul, lhs, rhs)
}

func (f *function) Div(lhs, rhs backends.Value) (backends.Value, error) {
	return f.binary(opDivide, backends.OpTypeDiv, lhs, rhs)
}

func (f *function) Max(lhs, rhs backends.Value) (backends.Value, error) {
	return f.binary(opMax, backends.OpTypeMax, lhs, rhs)
}

func (f *function) Neg(x backends.Value) (backends.Value, error) {
	return f.Mul(x, f.uniform(-1, x.(*node).shape))
}

func (f *function) Sqrt(x backends.Value) (backends.Value, error) {
	return f.elementwise(opSquareRoot, x.(*node).shape, x), nil
}

func (f *function) GreaterOrEqual(lhs, rhs backends.Value) (backends.Value, error) {
	shape, err := shapeinference.ComparisonOp(backends.OpTypeGreaterOrEqual, lhs.(*node).shape, rhs.(*node).shape)
	if err != nil {
		return nil, err
	}
	return f.elementwise(opGreaterOrEqual, shape, lhs, rhs), nil
}

func (f *function) Where(condition, onTrue, onFalse backends.Value) (backends.Value, error) {
	test := condition.(*node)
	x := onTrue.(*node)
	shape, err := shapeinference.WhereOp(test.shape, x.shape, onFalse.(*node).shape)
	if err != nil {
		return nil, err
	}
	// A leaky ReLU arrives as where(x ≥ 0, x, x * slope).
	scaled, slope := asScaled(onFalse.(*node))
	if test.op == opGreaterOrEqual && test.inputs[0] == x && test.inputs[1].isUniform(0) && scaled == x && slope > 0 {
		test.rectified = newNode(node{op: opGate, shape: shape, value: slope}, x, x)
		return test.rectified, nil
	}
	return f.elementwise(opSelect, shape, condition, onTrue, onFalse), nil
}

// leakyGradient returns a gate if its arguments are where(test, v, 0) and where(test, 0, v) * slope, or else nil.
func (f *function) leakyGradient(passed, leaked *node) *node {
	leaked, slope := asScaled(leaked)
	if leaked == nil || passed.op != opSelect || leaked.op != opSelect {
		return nil
	}
	test := passed.inputs[0]
	v := passed.inputs[1]
	if test.rectified == nil || leaked.inputs[0] != test || leaked.inputs[2] != v ||
		!passed.inputs[2].isUniform(0) || !leaked.inputs[1].isUniform(0) {
		return nil
	}
	return newNode(node{op: opGate, shape: passed.shape, value: slope}, test.rectified, v)
}

// asScaled returns the parts of a node that is x * factor, or else nil.
func asScaled(n *node) (x *node, factor float32) {
	if n.op == opMultiply && n.inputs[1].op == opUniform {
		return n.inputs[0], n.inputs[1].value
	}
	return nil, 0
}

func (f *function) binary(op opcode, kind backends.OpType, lhs, rhs backends.Value) (backends.Value, error) {
	shape, err := shapeinference.BinaryOp(kind, lhs.(*node).shape, rhs.(*node).shape)
	if err != nil {
		return nil, err
	}
	return f.elementwise(op, shape, lhs, rhs), nil
}

// elementwise returns an element-wise node. It broadcasts scalars and axes of size 1 to the result's shape.
func (f *function) elementwise(op opcode, shape shapes.Shape, operands ...backends.Value) *node {
	inputs := make([]*node, len(operands))
	for i, operand := range operands {
		input := operand.(*node)
		inputs[i] = f.broadcast(input, shape.Dimensions, firstAxes(input.shape.Rank()))
	}
	return newNode(node{op: op, shape: shape}, inputs...)
}

func firstAxes(count int) []int {
	axes := make([]int, count)
	for i := range axes {
		axes[i] = i
	}
	return axes
}
