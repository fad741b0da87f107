// Package conv cuts 3D convolutions and their kernel gradients into tasks for a pool of workers.
//
// Activations are [batch][z][y][x][channel] and kernels [z][y][x][in][out]. The order
// of every sum depends on the shape alone, so any number of workers gives the same bits.
package conv

import "github.com/unwedge/unwedge/recon/internal/simd"

// Shape describes a convolution. Sizes are along z, y and x. For tap k, output o reads position o*Stride + k -
// Padding of the input, after the input has been spread out by Dilation.
type Shape struct {
	Batch, InChannels, OutChannels int
	In, Out, Kernel                [3]int
	Stride, Padding, Dilation      [3]int
}

// Plan is the stages that compute one shape. Each stage hands its result to the next, and the last one writes the output.
type Plan []Stage

// Stage is a set of tasks that may run side by side.
type Stage struct {
	Reads     Reads
	Size      int // floats in its result; unused for the last stage
	PerWorker int // floats of scratch memory
	Work      int // the cost of all its tasks, in multiplications
	Tasks     int
	Run       func(call *Call, worker, task int)
}

// Reads says which inputs a stage needs, besides the result of the stage before it.
type Reads int

// A stage reads neither input, only the operand, or both.
const (
	ReadsEarlierOnly Reads = iota
	ReadsOperand
	ReadsBoth
)

// ProductsPerFloat is about how many multiplications take as long as an element-wise operation on one float.
const ProductsPerFloat = 8

// inRanges gives a stage a task for each range of at most size indices.
func (s Stage) inRanges(count, size int, run func(call *Call, worker, start, end int)) Stage {
	s.Tasks = ceilDiv(count, size)
	s.Run = func(call *Call, worker, task int) { run(call, worker, task*size, min(count, (task+1)*size)) }
	return s
}

// Call holds the memory for one run of a [Stage].
type Call struct {
	Dst, Input []float32
	Operand    []float32   // the kernel or, for a kernel gradient, the output's gradient
	Earlier    []float32   // the result of the stage before
	Scratch    [][]float32 // one for each worker
	// Finish is called by the last stage on each part of Dst, while that is still in cache.
	Finish func(worker, start, end int)
	// FinishReads are the tensors that Finish reads at the same indices as Dst, so that they can be prefetched.
	FinishReads [][]float32
}

// expectOutput queues for prefetching the memory that is needed to store and finish a part of Dst.
func (c *Call) expectOutput(ahead *simd.Ahead, start, end int) {
	ahead.Add(c.Dst[start:end])
	for _, read := range c.FinishReads {
		ahead.Add(read[start:end])
	}
}

// Forward plans a convolution. An input gradient is one too, with a Dilation equal to the layer's stride.
func Forward(s Shape, workers int) Plan {
	switch {
	case s.isPointwise():
		return pointwiseForward(s, workers)
	case s.suitsWinograd():
		return winogradForward(s, workers)
	}
	return directForward(s, workers)
}

// KernelGradient plans the gradient with respect to the kernel. Dilation must be 1.
func KernelGradient(s Shape, workers int) Plan {
	switch {
	case s.isPointwise():
		return pointwiseGradient(s, workers)
	case s.suitsWinograd():
		return winogradGradient(s, workers)
	}
	return directGradient(s, workers)
}

func (s Shape) keepsSize(kernel int) bool {
	all := func(n int) [3]int { return [3]int{n, n, n} }
	return s.Kernel == all(kernel) && s.Padding == all(kernel/2) && s.Stride == all(1) && s.Dilation == all(1) && s.In == s.Out
}

func (s Shape) isPointwise() bool { return s.keepsSize(1) }

func (s Shape) suitsWinograd() bool {
	// With fewer positions, transforming the kernel costs more than is saved.
	const minPositions = 256
	return s.keepsSize(3) && s.InChannels%8 == 0 && s.OutChannels%8 == 0 && s.positions() >= minPositions
}

// positions counts the output's voxels.
func (s Shape) positions() int { return s.Batch * s.Out[0] * s.Out[1] * s.Out[2] }

func (s Shape) kernelSize() int {
	return s.Kernel[0] * s.Kernel[1] * s.Kernel[2] * s.InChannels * s.OutChannels
}

// products counts the multiplications of a direct convolution.
func (s Shape) products() int { return s.positions() * s.kernelSize() }

// inputAt returns the offset of a voxel's first channel in the input, as outputAt does in the output.
func (s *Shape) inputAt(batch, z, y, x int) int {
	return (((batch*s.In[0]+z)*s.In[1]+y)*s.In[2] + x) * s.InChannels
}

func (s *Shape) outputAt(batch, z, y, x int) int {
	return (((batch*s.Out[0]+z)*s.Out[1]+y)*s.Out[2] + x) * s.OutChannels
}

// maxPartials bounds how many separate sums make up a kernel gradient.
const maxPartials = 32

// sumPartials returns the stage that adds up the partial kernel gradients, which lie one after another in Earlier.
func (s Shape) sumPartials(count int) Stage {
	const taskFloats = 16 << 10
	size := s.kernelSize()
	return Stage{Work: count * size * ProductsPerFloat}.inRanges(size, (taskFloats/count)&^15, func(call *Call, worker, start, end int) {
		sum := call.Dst[start:end]
		copy(sum, call.Earlier[start:end])
		for i := 1; i < count; i++ {
			simd.Add.Apply(sum, sum, call.Earlier[i*size+start:], 0)
		}
		call.Finish(worker, start, end)
	})
}

// cutColumns returns how many output channels a task takes. It halves them for as long as there are enough
// workers for the doubled tasks, and enough channels to fill the matrix kernel.
func (s Shape) cutColumns(tasks, workers int) (columns int) {
	const leastColumns = 16
	for columns = s.OutChannels; 2*tasks <= workers && columns%(2*leastColumns) == 0; columns /= 2 {
		tasks *= 2
	}
	return columns
}

// keepsBusy reports whether equal tasks keep the workers busy for at least seven eighths of the time.
func keepsBusy(tasks, workers int) bool { return 8*tasks >= 7*ceilDiv(tasks, workers)*workers }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// share cuts count items into nearly equal parts, and returns the range of the part with the given index.
func share(count, parts, index int) (start, end int) {
	return count * index / parts, count * (index + 1) / parts
}
