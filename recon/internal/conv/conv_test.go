package conv

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

func randomShape(random *rand.Rand) Shape {
	channels := []int{1, 3, 8, 16, 24}
	s := Shape{Batch: 1 + random.IntN(2), InChannels: channels[random.IntN(5)], OutChannels: channels[random.IntN(5)]}
	kernel, stride, dilation := 3, 1, 1
	limits := []int{7, 9, 45}
	switch random.IntN(6) {
	case 0:
		kernel = 1
	case 1:
		stride = 2
	case 2:
		dilation = 2
	case 3, 4:
		s.InChannels, s.OutChannels = channels[2+random.IntN(3)], channels[2+random.IntN(3)]
	}
	if random.IntN(4) == 0 { // a coarse level, whose tasks share out the channels
		s.InChannels, s.OutChannels, limits = 16*(1+random.IntN(2)), 32*(1+random.IntN(2)), []int{8, 8, 12}
	}
	for i, limit := range limits {
		s.In[i], s.Kernel[i], s.Stride[i], s.Dilation[i], s.Padding[i] = 1+random.IntN(limit), kernel, stride, dilation, kernel/2
		s.Out[i] = ceilDiv(s.In[i], stride)*dilation - random.IntN(dilation)
	}
	return s
}

// eachProduct is the definition: it visits every input, kernel and output element that meet.
func (s Shape) eachProduct(visit func(input, kernel, output int)) {
	for position := range s.positions() {
		out := [3]int{position / s.Out[2] / s.Out[1] % s.Out[0], position / s.Out[2] % s.Out[1], position % s.Out[2]}
	taps:
		for tap := range s.Kernel[0] * s.Kernel[1] * s.Kernel[2] {
			in := [3]int{tap / s.Kernel[2] / s.Kernel[1], tap / s.Kernel[2] % s.Kernel[1], tap % s.Kernel[2]}
			for i := range in {
				place := out[i]*s.Stride[i] + in[i] - s.Padding[i]
				in[i] = place / s.Dilation[i]
				if place < 0 || place%s.Dilation[i] != 0 || in[i] >= s.In[i] {
					continue taps
				}
			}
			first := s.inputAt(position/s.Out[2]/s.Out[1]/s.Out[0], in[0], in[1], in[2])
			for c := range s.InChannels {
				for k := range s.OutChannels {
					visit(first+c, (tap*s.InChannels+c)*s.OutChannels+k, position*s.OutChannels+k)
				}
			}
		}
	}
}

// run gives the plan dirty memory, and doubles the result in Finish.
func run(plan Plan, pool *parallel.Pool, size int, input, operand []float32) []float32 {
	dirty := func(n int) []float32 { return slices.Repeat([]float32{float32(math.NaN())}, n) }
	var earlier []float32
	for index, stage := range plan {
		call := &Call{Dst: dirty(stage.Size), Earlier: earlier}
		if stage.Reads >= ReadsOperand {
			call.Operand = operand
		}
		if stage.Reads == ReadsBoth {
			call.Input = input
		}
		for range pool.Workers() {
			call.Scratch = append(call.Scratch, dirty(stage.PerWorker))
		}
		if index == len(plan)-1 {
			call.Dst = dirty(size)
			call.Finish = func(_, start, end int) {
				for i := start; i < end; i++ {
					call.Dst[i] *= 2
				}
			}
		}
		pool.For(stage.Tasks, func(worker, task int) { stage.Run(call, worker, task) })
		earlier = call.Dst
	}
	return earlier
}

func TestConvolutionsMatchTheDefinitionWithAnyWorkers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	normals := func(n int) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(random.NormFloat64())
		}
		return values
	}
	pool := parallel.New(32)
	defer pool.Close()
	for range 120 {
		s := randomShape(random)
		input, kernel, gradient := normals(s.inputAt(s.Batch, 0, 0, 0)), normals(s.kernelSize()), normals(s.positions()*s.OutChannels)
		wantOutput, wantKernel := make([]float64, len(gradient)), make([]float64, len(kernel))
		s.eachProduct(func(i, k, o int) {
			wantOutput[o] += 2 * float64(input[i]*kernel[k])
			wantKernel[k] += 2 * float64(input[i]*gradient[o])
		})
		check := func(name string, plan func(Shape, int) Plan, operand []float32, want []float64) {
			got := run(plan(s, 1), nil, len(want), input, operand)
			tolerance := 1e-5 * max(slices.Max(want), -slices.Min(want), 1)
			for i := range want {
				if !(math.Abs(float64(got[i])-want[i]) < tolerance) {
					t.Fatalf("%s of %+v: element %d is %g, want %g", name, s, i, got[i], want[i])
				}
			}
			if !slices.Equal(got, run(plan(s, pool.Workers()), pool, len(want), input, operand)) {
				t.Fatalf("%s of %+v depends on the number of workers", name, s)
			}
		}
		check("output", Forward, kernel, wantOutput)
		if s.Dilation[0] == 1 {
			check("kernel gradient", KernelGradient, gradient, wantKernel)
		}
	}
}
