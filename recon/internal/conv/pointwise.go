package conv

import "github.com/unwedge/unwedge/recon/internal/simd"

// pointwiseForward is a 1 x 1 x 1 convolution: one matrix product.
func pointwiseForward(s Shape) Plan {
	// Too few outputs to fill a vector: take eight voxels as one, with the kernel
	// repeated down a diagonal.
	fold := 1
	if s.OutChannels < 8 && s.positions()%8 == 0 {
		fold = 8
	}
	in, out := fold*s.InChannels, fold*s.OutChannels
	rowsPerTask := 6 * max(1, 1024/max(in, out))
	voxels := make([]simd.Segment, fold)
	for i := range voxels {
		voxels[i] = simd.Segment{A: i * s.InChannels, B: i * s.InChannels * out}
	}
	shared := 0
	if fold > 1 {
		shared = in * out
	}
	return Plan{Shared: shared, Run: func(call *Call) {
		kernel := call.Operand
		if fold > 1 {
			kernel = call.Shared[:shared]
			clear(kernel)
			for row := range in {
				copy(kernel[row*out+row/s.InChannels*s.OutChannels:], call.Operand[row%s.InChannels*s.OutChannels:][:s.OutChannels])
			}
		}
		call.Pool.Ranges(s.positions()/fold, rowsPerTask, func(worker, start, end int) {
			var ahead simd.Ahead
			product := simd.Product{
				M: end - start, N: out, K: s.InChannels, ARow: in, AStep: 1, BStep: out, CRow: out, Segments: voxels, Ahead: &ahead,
			}
			next := min(s.positions()/fold, end+rowsPerTask)
			ahead.Add(call.Input[end*in : next*in])
			call.expectOutput(&ahead, end*out, next*out)
			product.Run(call.Dst[start*out:], call.Input[start*in:], kernel)
			call.Finish(worker, start*out, end*out)
		})
	}}
}

func pointwiseGradient(s Shape) Plan {
	const rowsInCache = 128
	in, out := s.InChannels, s.OutChannels
	partials := min(maxPartials, ceilDiv(s.positions(), 2*rowsInCache))
	return Plan{Shared: partials * in * out, Run: func(call *Call) {
		call.Pool.For(partials, func(_, index int) {
			first, end := share(s.positions(), partials, index)
			for start := first; start < end; start += rowsInCache {
				product := simd.Product{M: in, N: out, ARow: 1, AStep: in, BStep: out, CRow: out}
				a, b := call.Input[start*in:], call.Operand[start*out:]
				if out == 1 { // the transpose has the same layout, and fills the vectors
					product, a, b = simd.Product{M: 1, N: in, AStep: 1, BStep: in}, b, a
				}
				product.K, product.Accumulate = min(rowsInCache, end-start), start > first
				product.Run(call.Shared[index*in*out:], a, b)
			}
		})
		sumPartials(call, partials)
	}}
}
