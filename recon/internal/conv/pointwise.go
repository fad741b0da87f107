package conv

import "github.com/unwedge/unwedge/recon/internal/simd"

// pointwiseForward plans a 1 x 1 x 1 convolution, which is one matrix product.
func pointwiseForward(s Shape, workers int) Plan {
	// If there are too few output channels to fill a vector, eight voxels count as one, with the kernel repeated down a diagonal.
	fold := 1
	if s.OutChannels < 8 && s.positions()%8 == 0 {
		fold = 8
	}
	in, out := fold*s.InChannels, fold*s.OutChannels
	// A task has whole blocks of the matrix kernel, and enough multiplications to be worth handing to a worker.
	const blockRows, leastProducts = 6, 32 << 10
	rows := s.positions() / fold
	rowsPerTask := blockRows * max(1, min(1024/max(in, out), ceilDiv(max(ceilDiv(rows, workers), leastProducts/(in*out)), blockRows)))
	voxels := make([]simd.Segment, fold)
	for i := range voxels {
		voxels[i] = simd.Segment{A: i * s.InChannels, B: i * s.InChannels * out}
	}
	var plan Plan
	if fold > 1 {
		plan = Plan{{Reads: ReadsOperand, Size: in * out, Tasks: 1, Run: func(call *Call, _, _ int) {
			clear(call.Dst)
			for row := range in {
				copy(call.Dst[row*out+row/s.InChannels*s.OutChannels:], call.Operand[row%s.InChannels*s.OutChannels:][:s.OutChannels])
			}
		}}}
	}
	multiply := Stage{Reads: ReadsBoth, Work: rows * in * out}
	return append(plan, multiply.inRanges(rows, rowsPerTask, func(call *Call, worker, start, end int) {
		kernel := call.Operand
		if fold > 1 {
			kernel = call.Earlier
		}
		var ahead simd.Ahead
		product := simd.Product{
			M: end - start, N: out, K: s.InChannels, ARow: in, AStep: 1, BStep: out, CRow: out, Segments: voxels, Ahead: &ahead,
		}
		next := min(rows, end+rowsPerTask)
		ahead.Add(call.Input[end*in : next*in])
		call.expectOutput(&ahead, end*out, next*out)
		product.Run(call.Dst[start*out:], call.Input[start*in:], kernel)
		call.Finish(worker, start*out, end*out)
	}))
}

func pointwiseGradient(s Shape, workers int) Plan {
	const rowsInCache = 128
	in, out := s.InChannels, s.OutChannels
	partials := min(maxPartials, ceilDiv(s.positions(), 2*rowsInCache))
	strip := in // the rows of the gradient that a task takes
	for 2*partials*in/strip <= workers && strip%16 == 0 {
		strip /= 2
	}
	run := func(call *Call, _, task int) {
		index, row := task%partials, task/partials*strip
		first, end := share(s.positions(), partials, index)
		for start := first; start < end; start += rowsInCache {
			product := simd.Product{M: strip, N: out, ARow: 1, AStep: in, BStep: out, CRow: out}
			a, b := call.Input[start*in+row:], call.Operand[start*out:]
			if out == 1 { // The transposed product has the same layout, and fills the vectors.
				product, a, b = simd.Product{M: 1, N: strip, AStep: 1, BStep: in}, b, a
			}
			product.K = min(rowsInCache, end-start)
			product.Accumulate = start > first
			product.Run(call.Dst[(index*in+row)*out:], a, b)
		}
	}
	sums := Stage{Reads: ReadsBoth, Size: partials * in * out, Work: s.products(), Tasks: partials * in / strip, Run: run}
	return Plan{sums, s.sumPartials(partials)}
}
