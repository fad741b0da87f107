package conv

import "github.com/unwedge/unwedge/recon/internal/simd"

// inStages plans the same sums for more workers than there are partial sums. It transforms
// all tiles first, so that each of the 6 x 6 products of each partial sum is a task of its own.
func (g *gradientTiling) inStages(workers int) Plan {
	// A transformed tile is [6 j][6 i] rows of the input, and then as many of the output's gradient.
	tileFloats := 36 * (g.inRow + g.outRow)
	group := make([]simd.Segment, len(g.group))
	for k := range group {
		group[k] = simd.Segment{A: k * tileFloats, B: k * tileFloats}
	}
	transformTile := func(call *Call, worker, index int) {
		half, input, output := call.Scratch[worker], call.Dst[index*tileFloats:], call.Dst[index*tileFloats+36*g.inRow:]
		g.inputAlongY(half, call.Input, g.tile(index))
		for j := range 6 {
			g.inputAlongZ(input[6*j*g.inRow:], half, j, g.width)
		}
		g.outputAlongY(half, call.Operand, g.tile(index))
		for j := range 6 {
			g.outputAlongZ(output[6*j*g.outRow:], half, j)
		}
	}
	multiply := func(call *Call, _, task int) {
		product, row := g.product(), task%6*6+task/6%6
		first, end := share(g.count, g.partials, task/36)
		for start := first; start < end; start += len(group) {
			product.Segments, product.Accumulate = group[:min(len(group), end-start)], start > first
			tiles := call.Earlier[start*tileFloats:]
			product.Run(call.Dst[task*g.sumStride():], tiles[row*g.inRow:], tiles[36*g.inRow+row*g.outRow:])
		}
	}
	sums := 36 * g.partials * g.sumStride()
	back := Stage{PerWorker: tapScratch + 9*tapChunk, Work: 2 * sums * ProductsPerFloat}
	return Plan{
		{Reads: ReadsBoth, Size: g.count * tileFloats, PerWorker: g.tileScratch(), Work: g.products() / 4, Tasks: g.count, Run: transformTile},
		{Size: sums, Work: g.products() / 4, Tasks: 36 * g.partials, Run: multiply},
		back.inRanges(g.tapFloats(), min(max(g.tapFloats()/workers&^15, tapChunk/8), tapChunk), g.transformBack),
	}
}

// transformBack adds up a range of floats in each tap of the partial sums.
func (g *gradientTiling) transformBack(call *Call, worker, start, end int) {
	scratch, taps, n := call.Scratch[worker], call.Scratch[worker][tapScratch:], end-start
	transformTaps(simd.FilterTransposed, call.Dst[start:], g.tapFloats(), call.Earlier[start:], g.sumStride(), n, scratch)
	for partial := 1; partial < g.partials; partial++ {
		transformTaps(simd.FilterTransposed, taps, tapChunk, call.Earlier[36*partial*g.sumStride()+start:], g.sumStride(), n, scratch)
		for tap := range 9 {
			sum := call.Dst[tap*g.tapFloats()+start:][:n]
			simd.Add.Apply(sum, sum, taps[tap*tapChunk:], 0)
		}
	}
	for tap := range 9 {
		call.Finish(worker, tap*g.tapFloats()+start, tap*g.tapFloats()+end)
	}
}
