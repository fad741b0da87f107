package unet

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
)

// State is everything that training carries from one step to the next.
type State struct {
	Weights            []float32
	Average            []float32 // a running average of Weights: the network that is used
	Momentum, Variance []float32 // Adam's
	Steps              int       // since Adam's moments were zero
}

// NewState returns the state at the start of training from the given weights.
func NewState(weights []float32) State {
	return State{slices.Clone(weights), slices.Clone(weights), make([]float32, len(weights)), make([]float32, len(weights)), 0}
}

// Batch holds Count cubes with sides of Patch.
type Batch struct {
	Count, Patch   int
	Source, Target []float32 // [cube][z][y][x], and for Source [channel]
	Weights        []float32 // of the squared error, [cube][kx][ky][kz]; equal at k and -k
	Scored         []float32 // like Target: 1 where an error counts, or else 0
}

// NewBatch returns a batch of zeros, all of which is scored.
func NewBatch(count, patch int) *Batch {
	size := count * patch * patch * patch
	return &Batch{count, patch, make([]float32, size), make([]float32, size), make([]float32, size), slices.Repeat([]float32{1}, size)}
}

// Trainer takes optimisation steps. The state stays on the backend's device.
type Trainer struct {
	step      *computation
	optimiser Optimiser
	state     []*tensors.Tensor // weights, average, momentum, variance
	steps     int
}

// NewTrainer compiles a step for batches shaped like the given one.
func NewTrainer(backend backends.Backend, a Architecture, optimiser Optimiser, state State, like *Batch) *Trainer {
	c := newComputation(backend, "step")
	size := a.WeightCount()
	n := like.Patch
	weights, average := c.input("weights", size), c.input("average", size)
	momentum, variance := c.input("momentum", size), c.input("variance", size)
	source, target := c.input("source", like.Count, n, n, n*a.Inputs()), c.input("target", like.Count, n, n, n)
	lossWeights, scored := c.input("loss weights", like.Count, n, n, n), c.input("scored", like.Count, n, n, n)
	rate, follow := c.input("rate"), c.input("follow")

	net := newNetwork(a, weights)
	loss := fourierLoss(graph.Mul(graph.Sub(net.forward(source), target), scored), lossWeights)
	direction, momentum, variance := optimiser.update(net.layers, flatten(graph.Gradient(loss, net.weights...)), momentum, variance)
	if optimiser.Decay > 0 {
		direction = graph.Add(direction, graph.MulScalar(weights, optimiser.Decay))
	}
	weights = graph.Sub(weights, graph.Mul(direction, rate))
	c.Compile(weights, towards(average, weights, follow), momentum, variance, loss)

	t := &Trainer{step: c, optimiser: optimiser, steps: state.Steps}
	for _, flat := range [][]float32{state.Weights, state.Average, state.Momentum, state.Variance} {
		t.state = append(t.state, must(tensors.FromBuffer(backend, must(backend.BufferFromFlatData(0, flat, c.shapes[0])))))
	}
	return t
}

func flatten(parts []*graph.Node) *graph.Node {
	for i, part := range parts {
		parts[i] = graph.Reshape(part, -1)
	}
	return graph.Concatenate(parts, 0)
}

// towards returns the point that lies a share of the way from a start to a goal.
func towards(from, goal, share *graph.Node) *graph.Node {
	return graph.Add(from, graph.Mul(graph.Sub(goal, from), share))
}

// Step learns from a batch at the given rate, and returns the loss before the step. The running average then
// moves towards the new weights by the share follow.
func (t *Trainer) Step(batch *Batch, rate, follow float64) float64 {
	t.steps++
	// Adam's moments start at zero, which biases them in the first steps.
	rate *= math.Sqrt(1-math.Pow(t.optimiser.Beta2, float64(t.steps))) / (1 - math.Pow(t.optimiser.Beta1, float64(t.steps)))
	outputs := t.step.run(t.state, batch.Source, batch.Target, batch.Weights, batch.Scored,
		[]float32{float32(rate)}, []float32{float32(follow)})
	t.state = outputs[:4]
	var loss [1]float32
	download(loss[:], t.step.Backend(), outputs[4])
	outputs[4].MustFinalizeAll()
	return float64(loss[0])
}

// State returns a copy of the state.
func (t *Trainer) State() State {
	flat := func(index int) []float32 {
		values := make([]float32, t.state[index].Size())
		download(values, t.step.Backend(), t.state[index])
		return values
	}
	return State{flat(0), flat(1), flat(2), flat(3), t.steps}
}
