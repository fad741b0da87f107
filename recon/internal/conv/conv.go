// Package conv cuts 3D convolutions and their kernel gradients into tasks.
//
// Activations are [batch][z][y][x][channel] and kernels [z][y][x][in][out]. How
// sums are grouped depends on the shape alone, so any number of workers gives the
// same bits.
package conv

import "github.com/unwedge/unwedge/recon/internal/simd"

// Shape describes a convolution. Sizes are along z, y and x. Output o reads tap k
// at o*Stride + k - Padding of the input, spread out by Dilation.
type Shape struct {
	Batch, InChannels, OutChannels int
	In, Out, Kernel                [3]int
	Stride, Padding, Dilation      [3]int
}

// Plan is a way to compute one shape. Each stage hands its result to the next, and the last one's is the convolution's.
type Plan []Stage

// Stage is tasks that may run side by side.
type Stage struct {
	Reads           Reads
	Size, PerWorker int // floats of its result, unless it is the last, and of scratch memory
	Work            int // in all its tasks, as so many products
	Tasks           int
	Run             func(call *Call, worker, task int)
}

// Reads says what a stage needs, beside the result of the one before it.
type Reads int

// What stages read.
const (
	ReadsEarlierOnly Reads = iota
	ReadsOperand
	ReadsBoth
)

// ProductsPerFloat is about how many products take as long as one operation's pass over a float.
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
	Scratch    [][]float32 // one a worker
	// Finish is called by the last stage on each part of Dst, while that is still in cache.
	Finish func(worker, start, end int)
	// FinishReads is what Finish reads at the same places as Dst, so that it can be fetched ahead.
	FinishReads [][]float32
}

// expectOutput queues what storing and finishing a part of Dst will touch.
func (c *Call) expectOutput(ahead *simd.Ahead, start, end int) {
	ahead.Add(c.Dst[start:end])
	for _, read := range c.FinishReads {
		ahead.Add(read[start:end])
	}
}

// Forward plans the convolution. With Dilation it is also an input gradient.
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

// inputAt and outputAt give the offset of a voxel's first channel.
func (s *Shape) inputAt(batch, z, y, x int) int {
	return (((batch*s.In[0]+z)*s.In[1]+y)*s.In[2] + x) * s.InChannels
}

func (s *Shape) outputAt(batch, z, y, x int) int {
	return (((batch*s.Out[0]+z)*s.Out[1]+y)*s.Out[2] + x) * s.OutChannels
}

// maxPartials bounds how many separate sums make up a kernel gradient.
const maxPartials = 32

// sumPartials adds up the kernel gradients that lie one after another in Earlier.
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

// cutColumns halves the output's channels while there would be no more tasks than workers, and the matrix kernel stays full.
func (s Shape) cutColumns(tasks, workers int) (columns int) {
	const leastColumns = 16
	for columns = s.OutChannels; 2*tasks <= workers && columns%(2*leastColumns) == 0; columns /= 2 {
		tasks *= 2
	}
	return columns
}

// keepsBusy tells whether equal tasks fill most of the rounds that the workers need for them.
func keepsBusy(tasks, workers int) bool { return 8*tasks >= 7*ceilDiv(tasks, workers)*workers }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// share returns the range of part number index, of count things cut into parts.
func share(count, parts, index int) (start, end int) {
	return count * index / parts, count * (index + 1) / parts
}
