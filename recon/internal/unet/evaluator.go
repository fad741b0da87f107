package unet

import (
	"slices"
	"sync"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"
)

// computation is a graph that takes flat float32 inputs.
type computation struct {
	*graph.Graph
	shapes []shapes.Shape
}

func newComputation(backend backends.Backend, name string) *computation {
	return &computation{Graph: graph.NewGraph(backend, name)}
}

func (c *computation) input(name string, dims ...int) *graph.Node {
	shape := shapes.Make(dtypes.Float32, dims...)
	c.shapes = append(c.shapes, shape)
	return graph.Parameter(c.Graph, name, shape)
}

// run runs the graph. Its first inputs are the resident tensors, which it consumes, and the rest are copied to the device.
func (c *computation) run(resident []*tensors.Tensor, fresh ...[]float32) []*tensors.Tensor {
	var buffers []backends.Buffer
	for _, tensor := range resident {
		buffers = append(buffers, must(tensor.DonateBuffer(c.Backend(), 0)))
	}
	for _, flat := range fresh {
		buffers = append(buffers, must(c.Backend().BufferFromFlatData(0, flat, c.shapes[len(buffers)])))
	}
	return c.RunWithBuffers(buffers, slices.Repeat([]bool{true}, len(buffers)), 0)
}

// download copies a tensor that lives on the device into dst.
func download(dst []float32, backend backends.Backend, tensor *tensors.Tensor) {
	if err := backend.BufferToFlatData(must(tensor.Buffer(backend, 0)), dst); err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Evaluator runs a network forward, for any number of goroutines. It compiles a graph for each size that it meets.
type Evaluator struct {
	backend      backends.Backend
	architecture Architecture

	mutex    sync.Mutex
	compiled map[[3]int]*computation
}

// NewEvaluator returns an evaluator for networks of one architecture.
func NewEvaluator(backend backends.Backend, a Architecture) *Evaluator {
	return &Evaluator{backend: backend, architecture: a, compiled: map[[3]int]*computation{}}
}

// Forward fills dst, which may be volume, with the network's output. Both are [z][y][x] of the
// given size, whose sides are multiples of [Architecture.Multiple]; the input's channels come last.
func (e *Evaluator) Forward(dst, volume []float32, size [3]int, weights []float32) {
	output := e.computation(size).run(nil, weights, volume)[0]
	download(dst, e.backend, output)
	output.MustFinalizeAll()
}

func (e *Evaluator) computation(size [3]int) *computation {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	c := e.compiled[size]
	if c == nil {
		c = newComputation(e.backend, "forward")
		net := newNetwork(e.architecture, c.input("weights", e.architecture.WeightCount()))
		c.Compile(net.forward(c.input("volume", 1, size[0], size[1], size[2]*e.architecture.Inputs())))
		e.compiled[size] = c
	}
	return c
}
