package unet

import (
	"github.com/gomlx/gomlx/pkg/core/graph"
)

const (
	leakySlope  = 0.05
	normEpsilon = 1e-5
)

// network hands out the layers of one graph in order. Tensors are [batch][z][y][x][channel].
type network struct {
	Architecture
	layers  []Layer
	weights []*graph.Node // a kernel and a bias for each layer
	used    int
}

func newNetwork(a Architecture, flat *graph.Node) *network {
	n := &network{Architecture: a, layers: a.Layers()}
	start := 0
	take := func(size int, dims ...int) {
		n.weights = append(n.weights, graph.Reshape(graph.Slice(flat, graph.AxisRange(start, start+size)), dims...))
		start += size
	}
	for _, l := range n.layers {
		take(l.kernelSize(), l.Kernel, l.Kernel, l.Kernel, l.In, l.Out)
		take(l.Out, 1, 1, 1, 1, l.Out)
	}
	return n
}

// forward maps [batch][z][y][x], with the input channels interleaved along x, to [batch][z][y][x].
func (n *network) forward(volumes *graph.Node) *graph.Node {
	d := volumes.Shape().Dimensions
	x := graph.Reshape(volumes, d[0], d[1], d[2], -1, n.Inputs())
	// mixed returns the estimate plus a multiple of its residual.
	mixed := func(residual float32) *graph.Node {
		return graph.Reshape(multiplyRows(x, graph.Const(x.Graph(), [][]float32{{residual}, {1}})), d[0], d[1], d[2], -1, 1)
	}
	var y, bypass *graph.Node
	switch {
	case n.Kind == Paper:
		y, bypass = n.convolve(n.paper(x)), x
	case n.Kind == packed:
		y, bypass = unpack(n.convolve(n.packed(x))), mixed(0)
	case n.Recycles:
		y, bypass = n.convolve(n.light(x)), mixed(0.5)
	default:
		y, bypass = n.convolve(n.light(x)), graph.MulScalar(x, 0.5)
	}
	if n.Residual {
		y = graph.Add(y, bypass)
	}
	return graph.Reshape(y, d[0], d[1], d[2], -1)
}

func (n *network) light(x *graph.Node) *graph.Node {
	layer := func(x *graph.Node) *graph.Node { return leaky(n.convolve(x)) }
	var skips []*graph.Node
	for range n.Depth + 1 {
		x = layer(layer(x))
		skips = append(skips, x)
	}
	x = layer(x)
	for level := n.Depth - 1; level >= 0; level-- {
		x = layer(graph.Add(skips[level], upsample(n.convolve(x), nil)))
	}
	return x
}

func (n *network) packed(x *graph.Node) *graph.Node {
	layer := func(x *graph.Node) *graph.Node { return leaky(n.convolve(x)) }
	cells := n.convolve(x)
	skip := layer(cells)
	x = graph.Add(skip, upsample(n.convolve(layer(layer(skip))), nil))
	return graph.Add(layer(x), cells)
}

// unpack turns the eight channels of each cell into its 2 x 2 x 2 voxels.
func unpack(cells *graph.Node) *graph.Node {
	d := cells.Shape().Dimensions
	voxels := graph.TransposeAllAxes(graph.Reshape(cells, d[0]*d[1], d[2], d[3], 2, 2, 2), 0, 3, 1, 4, 2, 5)
	return graph.Reshape(voxels, d[0], 2*d[1], 2*d[2], 2*d[3], 1)
}

func (n *network) paper(x *graph.Node) *graph.Node {
	block := func(x *graph.Node) *graph.Node {
		for range 3 {
			x = leaky(normalise(n.convolve(x)))
		}
		return x
	}
	var skips []*graph.Node
	for range n.Depth {
		skips = append(skips, block(x))
		x = leaky(n.convolve(skips[len(skips)-1]))
	}
	x = n.convolve(leaky(n.convolve(x)))
	for level := n.Depth - 1; level >= 0; level-- {
		x = block(leaky(graph.Concatenate([]*graph.Node{n.convolve(x), skips[level]}, 4)))
	}
	return x
}

// convolve applies the next layer.
func (n *network) convolve(x *graph.Node) *graph.Node {
	layer, kernel, bias := n.layers[n.used], n.weights[2*n.used], n.weights[2*n.used+1]
	n.used++
	if layer.Transposed { // Zeros are inserted by hand, since GoMLX has no gradient for input dilation.
		x = upsample(x, []float32{1, 0, 0, 0, 0, 0, 0, 0})
	}
	pad := [2]int{(layer.Kernel - 1) / 2, (layer.Kernel - 1) / 2}
	return graph.Add(graph.Convolve(x, kernel).Strides(layer.Stride).PaddingPerDim([][2]int{pad, pad, pad}).Done(), bias)
}

func leaky(x *graph.Node) *graph.Node {
	return graph.Where(graph.GreaterOrEqual(x, graph.ScalarZero(x.Graph(), x.DType())), x, graph.MulScalar(x, leakySlope))
}

// upsample turns each voxel into 2 x 2 x 2 copies. If eight factors are given, each copy is multiplied by its own.
func upsample(x *graph.Node, factors []float32) *graph.Node {
	d := x.Shape().Dimensions
	x = graph.BroadcastToDims(graph.Reshape(x, d[0]*d[1], 1, d[2], 1, d[3], 1, d[4]), d[0]*d[1], 2, d[2], 2, d[3], 2, d[4])
	if factors != nil {
		x = graph.Mul(x, graph.Reshape(graph.Const(x.Graph(), factors), 1, 2, 1, 2, 1, 2, 1))
	}
	return graph.Reshape(x, d[0], 2*d[1], 2*d[2], 2*d[3], d[4])
}

// normalise is instance normalisation with no learned scale or offset.
func normalise(x *graph.Node) *graph.Node {
	mean := func(x *graph.Node) *graph.Node { return graph.ReduceAndKeep(x, graph.ReduceMean, 1, 2, 3) }
	centred := graph.Add(x, graph.Neg(mean(x)))
	return graph.Mul(centred, graph.Reciprocal(graph.Sqrt(graph.AddScalar(mean(graph.Square(centred)), normEpsilon))))
}
