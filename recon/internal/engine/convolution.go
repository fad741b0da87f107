package engine

import (
	"fmt"
	"reflect"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/shapeinference"

	"github.com/unwedge/unwedge/recon/internal/conv"
)

// GoMLX emits a channels-last 3D convolution in these three forms.
var (
	forwardAxes = backends.ConvolveAxesConfig{
		InputBatch: 0, InputSpatial: []int{1, 2, 3}, InputChannels: 4,
		KernelSpatial: []int{0, 1, 2}, KernelInputChannels: 3, KernelOutputChannels: 4,
		OutputBatch: 0, OutputSpatial: []int{1, 2, 3}, OutputChannels: 4,
	}
	inputGradientAxes = backends.ConvolveAxesConfig{
		InputBatch: 0, InputSpatial: []int{1, 2, 3}, InputChannels: 4,
		KernelSpatial: []int{0, 1, 2}, KernelInputChannels: 4, KernelOutputChannels: 3,
		OutputBatch: 0, OutputSpatial: []int{1, 2, 3}, OutputChannels: 4,
	}
	kernelGradientAxes = backends.ConvolveAxesConfig{
		InputBatch: 4, InputSpatial: []int{1, 2, 3}, InputChannels: 0,
		KernelSpatial: []int{1, 2, 3}, KernelInputChannels: 0, KernelOutputChannels: 4,
		OutputBatch: 3, OutputSpatial: []int{0, 1, 2}, OutputChannels: 4,
	}
)

var unitSteps = [3]int{1, 1, 1}

// orOnes fills in the strides and dilations that GoMLX's gradients leave empty.
func orOnes(steps []int) [3]int {
	filled := unitSteps
	copy(filled[:], steps)
	return filled
}

func (f *function) ConvGeneral(input, kernel backends.Value, axes backends.ConvolveAxesConfig, strides []int,
	paddings [][2]int, inputDilations, kernelDilations []int, channelGroups, batchGroups int,
) (backends.Value, error) {
	x, operand := input.(*node), kernel.(*node)
	stride, dilation, kernelDilation := orOnes(strides), orOnes(inputDilations), orOnes(kernelDilations)
	padding := make([][2]int, 3)
	copy(padding, paddings)
	shape, err := shapeinference.ConvGeneralOp(x.shape, operand.shape, axes, stride[:], padding,
		dilation[:], kernelDilation[:], max(1, channelGroups), max(1, batchGroups))
	if err != nil {
		return nil, err
	}
	if reflect.DeepEqual(axes, inputGradientAxes) {
		axes = forwardAxes
		operand = f.transpose(operand, 0, 1, 2, 4, 3)
	}
	in, other, out := x.shape.Dimensions, operand.shape.Dimensions, shape.Dimensions
	s := conv.Shape{
		Batch: in[0], In: [3]int(in[1:4]), InChannels: in[4], OutChannels: out[4],
		Padding: [3]int{padding[0][0], padding[1][0], padding[2][0]}, Dilation: dilation,
	}
	switch {
	case channelGroups > 1 || batchGroups > 1 || min(s.Padding[0], s.Padding[1], s.Padding[2]) < 0:
	case reflect.DeepEqual(axes, forwardAxes) && kernelDilation == unitSteps:
		s.Kernel, s.Out, s.Stride = [3]int(other[:3]), [3]int(out[1:4]), stride
		return newNode(node{op: opConvolve, shape: shape, conv: s}, x, operand), nil
	case reflect.DeepEqual(axes, kernelGradientAxes) && stride == unitSteps && dilation == unitSteps:
		s.Kernel, s.Out, s.Stride = [3]int(out[:3]), [3]int(other[1:4]), kernelDilation
		return newNode(node{op: opKernelGradient, shape: shape, conv: s}, x, operand), nil
	}
	return nil, fmt.Errorf("the CPU backend has only ungrouped, channels-last 3D convolutions and their gradients: %w",
		backends.ErrNotImplemented)
}
