// Package unet holds the networks, their loss and their optimiser, as GoMLX
// graphs that run on any backend. Like GoMLX, it reports failures by panicking.
package unet

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Kind names a family of networks.
type Kind string

// These are the kinds of network.
const (
	// Light adds its skip connections, upsamples by nearest neighbours and has no normalisation, so tiling doesn't change its output.
	Light Kind = "light"
	// Paper is the published DeepDeWedge network.
	Paper Kind = "paper"
	// packed treats each block of 2 x 2 x 2 voxels as one cell with many channels, and costs a third as much as the light network.
	packed Kind = "packed"
)

// Architecture fixes the number and the order of a network's weights.
type Architecture struct {
	Kind     Kind `json:"kind"`
	Channels int  `json:"channels"` // at full resolution; each level down has twice as many
	Depth    int  `json:"depth"`    // how often the resolution is halved
	Residual bool `json:"residual"` // the input is added to the output
	// Recycles gives the network two inputs: the residual of an estimate, and that estimate.
	Recycles bool `json:"recycles"`
}

// Inputs returns the number of input channels.
func (a Architecture) Inputs() int {
	if a.Recycles {
		return 2
	}
	return 1
}

// Default is the network of our recipe.
var Default = Architecture{Kind: Light, Channels: 16, Depth: 2, Residual: true}

// Packed is the cheap network that refines large volumes. Its channels are those of a cell.
var Packed = Architecture{Kind: packed, Channels: 32, Depth: 2, Residual: true, Recycles: true}

// Limits on an architecture. The largest has 1024 channels at the bottom.
const (
	maxDepth          = 5
	maxBottomChannels = 1024
)

// Check returns an error for an architecture that can't be built.
func (a Architecture) Check() error {
	switch {
	case a.Kind != Light && a.Kind != Paper:
		return fmt.Errorf("there is no network %q; choose light or paper", a.Kind)
	case a.Recycles && a.Kind != Light:
		return fmt.Errorf("the network %s takes one input", a.Kind)
	case a.Depth < 1 || a.Depth > maxDepth:
		return fmt.Errorf("a depth of %d is out of range; give 1 to %d", a.Depth, maxDepth)
	case a.Channels < 1 || a.Channels > maxBottomChannels>>a.Depth:
		return fmt.Errorf("%d channels is out of range at a depth of %d; give 1 to %d", a.Channels, a.Depth, maxBottomChannels>>a.Depth)
	}
	return nil
}

// Multiple returns the number that must divide each side of an input.
func (a Architecture) Multiple() int { return 1 << a.Depth }

// Halo returns how far a tile must reach past its kept part, in voxels. In the light network, nothing farther away has any effect.
func (a Architecture) Halo() int { return 5 << a.Depth }

// Layer is a convolution. Its weights are the kernel, [z][y][x][In][Out], and then the bias.
type Layer struct {
	In, Out, Kernel int
	Level           int // its output is 2^Level times coarser than the network's input
	Stride          int
	// Transposed layers double the resolution. They store the kernel of the plain
	// convolution that follows the insertion of zeros.
	Transposed bool
}

func (l Layer) kernelSize() int { return l.Kernel * l.Kernel * l.Kernel * l.In * l.Out }

// Layers lists the convolutions in the order of their use.
func (a Architecture) Layers() []Layer {
	var layers []Layer
	channels := a.Inputs()
	add := func(level, out, kernel, stride int) {
		layers = append(layers, Layer{In: channels, Out: out, Kernel: kernel, Level: level, Stride: stride})
		channels = out
	}
	repeat := func(count, level, out int) {
		for range count {
			add(level, out, 3, 1)
		}
	}
	c := a.Channels
	switch a.Kind {
	case packed:
		add(1, c, 2, 2)
		repeat(1, 1, c)
		add(2, 2*c, 2, 2)
		repeat(1, 2, 2*c)
		add(2, c, 1, 1)
		repeat(1, 1, c)
		add(1, 8, 1, 1)
		return layers
	case Light:
		repeat(2, 0, c)
		for level := 1; level <= a.Depth; level++ {
			add(level, c<<level, 3, 2)
			repeat(1, level, c<<level)
		}
		repeat(1, a.Depth, channels)
		for level := a.Depth - 1; level >= 0; level-- {
			add(level+1, c<<level, 1, 1)
			repeat(1, level, c<<level)
		}
	case Paper:
		for level := range a.Depth {
			repeat(3, level, c<<level)
			add(level+1, c<<level, 3, 2)
		}
		repeat(1, a.Depth, 2*channels)
		repeat(1, a.Depth, channels/2)
		for level := a.Depth - 1; level >= 0; level-- {
			repeat(1, level, c<<level)
			layers[len(layers)-1].Transposed = true
			channels *= 2
			repeat(3, level, c<<level)
		}
	}
	add(0, 1, 1, 1)
	return layers
}

// WeightCount returns the number of the network's weights.
func (a Architecture) WeightCount() int {
	count := 0
	for _, layer := range a.Layers() {
		count += layer.kernelSize() + layer.Out
	}
	return count
}

// FlopsPerVoxel returns the cost of a forward pass, counted as direct convolutions.
func (a Architecture) FlopsPerVoxel() float64 {
	flops := 0.0
	for _, layer := range a.Layers() {
		flops += 2 * float64(layer.kernelSize()) / float64(int(1)<<(3*layer.Level))
	}
	return flops
}

// InitialWeights returns random weights for an untrained network. The published network is initialised as in
// PyTorch, and the others start with a last layer of zeros.
func (a Architecture) InitialWeights(random *rand.Rand) []float32 {
	weights := make([]float32, 0, a.WeightCount())
	layers := a.Layers()
	for index, layer := range layers {
		scale := 1 / math.Sqrt(float64(layer.kernelSize()/layer.Out))
		for i := range layer.kernelSize() + layer.Out {
			value := 0.0
			if a.Kind == Paper {
				value = scale * (2*random.Float64() - 1)
			} else if i < layer.kernelSize() && index < len(layers)-1 {
				value = scale * random.NormFloat64()
			}
			weights = append(weights, float32(value))
		}
	}
	return weights
}

// Negated returns the weights of a light or packed network for data of the opposite contrast. If the given
// weights compute f(x), the new ones compute -f(-x).
func (a Architecture) Negated(weights []float32) []float32 {
	layers := a.Layers()
	negated := slices.Clone(weights)
	last := layers[len(layers)-1]
	for _, part := range [][]float32{negated[:layers[0].kernelSize()], negated[len(negated)-last.kernelSize()-last.Out:]} {
		for i := range part {
			part[i] = -part[i]
		}
	}
	return negated
}
