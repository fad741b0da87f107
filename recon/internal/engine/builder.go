package engine

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/notimplemented"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/unwedge/unwedge/recon/internal/conv"
)

type opcode int

const (
	opParameter opcode = iota
	opConstant
	opUniform // one value everywhere
	opReshape // the same memory under another shape
	opView    // the input read through strides
	opSpread  // a view that repeats one value; only programs have it
	opConcatenate
	opSum // over the middle axis of [outer][rows][inner]
	opConvolve
	opKernelGradient

	// The element-wise operations, whose inputs all have the result's size.
	opCopy
	opAdd
	opSubtract
	opMultiply
	opDivide
	opSquareRoot
	opGate // the second input, times a slope where the first is negative
	opMax
	opGreaterOrEqual // 1 or 0
	opSelect
)

func (op opcode) isElementwise() bool { return op >= opCopy }

// node is one operation. Its op decides which of the fields after inputs are used.
type node struct {
	op     opcode
	shape  shapes.Shape
	inputs []*node

	data        []float32
	value       float32 // the value of opUniform, or the slope of opGate
	view        view
	rows, inner int
	conv        conv.Shape
	// rectified is set on a test x ≥ 0 to the leaky ReLU of x. That has the sign of x, so the gradient can test it
	// instead, and x need never be stored.
	rectified *node
}

// source returns the node that owns n's memory, which is n itself unless it is a reshape.
func (n *node) source() *node {
	for n.op == opReshape {
		n = n.inputs[0]
	}
	return n
}

func (n *node) isUniform(value float32) bool { return n.op == opUniform && n.value == value }

type builder struct {
	notimplemented.Builder
	backend *backend
	name    string
	main    *function
}

// function records the graph. Only the main function exists.
type function struct {
	notimplemented.Function
	names      []string
	parameters []*node
	outputs    []*node
}

func newBuilder(backend *backend, name string) *builder {
	missing := func(op backends.OpType) error {
		return fmt.Errorf("the CPU backend has no %s: %w", op, backends.ErrNotImplemented)
	}
	return &builder{
		Builder: notimplemented.Builder{ErrFn: missing}, backend: backend, name: name,
		main: &function{Function: notimplemented.Function{ErrFn: missing}},
	}
}

func (b *builder) Name() string            { return b.name }
func (b *builder) Main() backends.Function { return b.main }

func (b *builder) OpShape(value backends.Value) (shapes.Shape, error) {
	return value.(*node).shape, nil
}

func (b *builder) Compile() (backends.Executable, error) {
	return &executable{backend: b.backend, graph: b.main}, nil
}

func newNode(n node, inputs ...*node) *node {
	n.inputs = inputs
	return &n
}

func (f *function) Parameter(name string, shape shapes.Shape, _ *backends.ShardingSpec) (backends.Value, error) {
	parameter := newNode(node{op: opParameter, shape: shape})
	f.names, f.parameters = append(f.names, name), append(f.parameters, parameter)
	return parameter, checkFloat32(shape)
}

func (f *function) Constant(flat any, dims ...int) (backends.Value, error) {
	data, ok := flat.([]float32)
	shape := shapes.Make(dtypes.Float32, dims...)
	switch {
	case !ok:
		return nil, fmt.Errorf("the CPU backend has no constants of %T: %w", flat, backends.ErrNotImplemented)
	case len(data) == 1:
		return f.uniform(data[0], shape), nil
	}
	return newNode(node{op: opConstant, shape: shape, data: slices.Clone(data)}), nil
}

func (f *function) uniform(value float32, shape shapes.Shape) *node {
	return newNode(node{op: opUniform, shape: shape, value: value})
}

func (f *function) Return(outputs []backends.Value, _ []*backends.ShardingSpec) error {
	for _, value := range outputs {
		output := value.(*node)
		if err := checkFloat32(output.shape); err != nil {
			return err
		}
		// Each output needs memory of its own.
		source := output.source()
		repeated := slices.ContainsFunc(f.outputs, func(other *node) bool { return other.source() == source })
		if repeated || source.op == opParameter || source.op == opConstant {
			output = newNode(node{op: opCopy, shape: output.shape}, output)
		}
		f.outputs = append(f.outputs, output)
	}
	return nil
}
