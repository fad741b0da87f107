package unet

import (
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Optimiser is Adam, or Muon (Jordan and others, 2024) for the hidden layers' kernels.
type Optimiser struct {
	Beta1, Beta2 float64
	Clip         float64 // the gradient's greatest norm, or 0 for no limit
	// Orthogonal is Muon's multiple of the rate, or 0 for Adam alone. Muon sets all singular values of the momentum near to 1.
	Orthogonal float64
	Decay      float64 // each step shrinks the weights by this times the rate
}

// update returns the direction to move against, and the new moments. All are flat.
func (o Optimiser) update(layers []Layer, gradient, momentum, variance *graph.Node) (direction, nextMomentum, nextVariance *graph.Node) {
	scalar := func(value float64) *graph.Node { return graph.Scalar(gradient.Graph(), gradient.DType(), value) }
	if o.Clip > 0 {
		gradient = graph.Mul(gradient, graph.Reciprocal(graph.MaxScalar(graph.DivScalar(norm(gradient), o.Clip), 1)))
	}
	momentum = towards(momentum, gradient, scalar(1-o.Beta1))
	variance = towards(variance, graph.Square(gradient), scalar(1-o.Beta2))
	direction = graph.Div(momentum, graph.AddScalar(graph.Sqrt(variance), 1e-8))
	if o.Orthogonal == 0 {
		return direction, momentum, variance
	}
	ahead := towards(momentum, gradient, scalar(1-o.Beta1)) // Nesterov's momentum
	var parts []*graph.Node
	start, done := 0, 0
	for index, layer := range layers {
		if end := start + layer.kernelSize(); index > 0 && index < len(layers)-1 {
			kernel := graph.Reshape(graph.Slice(ahead, graph.AxisRange(start, end)), -1, layer.Out)
			parts = append(parts, graph.Slice(direction, graph.AxisRange(done, start)), orthogonalise(kernel, o.Orthogonal))
			done = end
		}
		start += layer.kernelSize() + layer.Out
	}
	return flatten(append(parts, graph.Slice(direction, graph.AxisRange(done, start)))), momentum, variance
}

func norm(x *graph.Node) *graph.Node { return graph.Sqrt(graph.ReduceAllSum(graph.Square(x))) }

// orthogonalise brings the singular values of a tall matrix near to size, by Newton-Schulz steps. It iterates on
// the small Gram matrix, and multiplies the tall matrix only twice.
func orthogonalise(x *graph.Node, size float64) *graph.Node {
	const steps, a, b, c = 4, 3.4445, -4.775, 2.0315
	n := x.Shape().Dim(1)
	diagonal := make([]float32, n*n)
	for i := range n {
		diagonal[i*n+i] = a
	}
	constant := graph.Reshape(graph.Const(x.Graph(), diagonal), n, n)
	x = graph.Mul(x, graph.Reciprocal(graph.AddScalar(norm(x), 1e-20)))
	gram := multiplyRows(graph.Transpose(x, 0, 1), x)
	// The Gram matrix's norm bounds the largest singular value more tightly than x's own.
	shrink := graph.Reciprocal(graph.AddScalar(norm(gram), 1e-6))
	gram = graph.Mul(gram, shrink)
	var product *graph.Node
	for range steps {
		factor := graph.Add(constant, graph.Add(graph.MulScalar(gram, b), graph.MulScalar(multiplyRows(gram, gram), c)))
		gram = multiplyRows(factor, multiplyRows(gram, factor))
		if product != nil {
			factor = multiplyRows(product, factor)
		}
		product = factor
	}
	return multiplyRows(x, graph.Mul(product, graph.MulScalar(graph.Sqrt(shrink), size)))
}
