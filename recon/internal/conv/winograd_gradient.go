package conv

import "github.com/unwedge/unwedge/recon/internal/simd"

// gradientTiling sums the kernel's gradient in Winograd's domain, over groups of
// tiles of equal width.
type gradientTiling struct {
	*tiling
	group    []simd.Segment // where each tile of a group has its rows
	partials int
}

func winogradGradient(s Shape, workers int) Plan {
	width := min(s.Out[2], s.widestTile())
	for s.Out[2]%width != 0 {
		width--
	}
	g := gradientTiling{tiling: newTiling(s, width, s.OutChannels)}
	for k := range max(1, groupWidth/width) {
		g.group = append(g.group, simd.Segment{A: k * g.tileScratch(), B: k * g.tileScratch()})
	}
	// Each partial sum is transformed back, so it must cover enough voxels to pay for that.
	g.partials = max(1, min(maxPartials, g.count*width/(4*groupWidth)))
	if 2*g.partials <= min(workers, maxPartials) {
		return g.inStages(workers)
	}
	scratch := 36*g.sumStride() + max(tapScratch, len(g.group)*g.tileScratch())
	return Plan{
		{Reads: ReadsBoth, Size: g.partials * s.kernelSize(), PerWorker: scratch, Work: s.products() / 2, Tasks: g.partials, Run: g.sum},
		s.sumPartials(g.partials),
	}
}

// tapFloats returns the size of the kernel at one z and y.
func (g *gradientTiling) tapFloats() int { return 3 * g.InChannels * g.OutChannels }

func (g *gradientTiling) sumStride() int { return g.tapFloats() + stagger }

// product returns the product that adds a group of tiles to one of the 6 x 6 sums. The caller sets its segments.
func (g *gradientTiling) product() simd.Product {
	in, out := g.InChannels, g.OutChannels
	return simd.Product{M: 3 * in, N: out, K: g.width, ARow: 1, AStep: in, BStep: out, CRow: out}
}

// sum computes the whole of one partial sum, within the cache.
func (g *gradientTiling) sum(call *Call, worker, partial int) {
	in, out := g.InChannels, g.OutChannels
	sums := call.Scratch[worker]
	input := call.Scratch[worker][36*g.sumStride():]
	halfInput, output, halfOutput := input[6*g.inRow:], input[42*g.inRow:], input[42*g.inRow+6*g.outRow:]
	var ahead simd.Ahead
	product := g.product()
	product.Ahead = &ahead
	first, end := share(g.count, g.partials, partial)
	for start := first; start < end; start += len(g.group) {
		product.Segments = g.group[:min(len(g.group), end-start)]
		product.Accumulate = start > first
		for k, place := range product.Segments {
			at := g.tile(start + k)
			g.inputAlongY(halfInput[place.A:], call.Input, at)
			g.outputAlongY(halfOutput[place.B:], call.Operand, at)
		}
		product.Ahead.Reset()
		g.expect(product.Ahead, call.Input, in, 1, start+len(product.Segments), len(g.group))
		g.expect(product.Ahead, call.Operand, out, 0, start+len(product.Segments), len(g.group))
		for j := range 6 {
			for _, place := range product.Segments {
				g.inputAlongZ(input[place.A:], halfInput[place.A:], j, g.width)
				g.outputAlongZ(output[place.B:], halfOutput[place.B:], j)
			}
			for i := range 6 {
				product.Run(sums[(6*i+j)*g.sumStride():], input[i*g.inRow:], output[i*g.outRow:])
			}
		}
	}
	transformTaps(simd.FilterTransposed, call.Dst[partial*g.kernelSize():], g.tapFloats(), sums, g.sumStride(), g.tapFloats(), input)
}

// outputAlongY transforms a tile of the output's gradient along y into half, [4 z][6][outRow].
func (g *gradientTiling) outputAlongY(half, gradient []float32, at tile) {
	var src, dst simd.Rows
	for dz := range 4 {
		for dy := range 4 {
			src[dy] = g.zeros
			if at.z+dz < g.Out[0] && at.y+dy < g.Out[1] {
				src[dy] = gradient[g.outputAt(at.batch, at.z+dz, at.y+dy, at.x):]
			}
		}
		dst.Spaced(half[dz*6*g.outRow:], 6, g.outRow)
		simd.OutputTransposed.Apply(&dst, &src, g.width*g.OutChannels)
	}
}

// outputAlongZ finishes column j of outputAlongY's result into six rows.
func (g *gradientTiling) outputAlongZ(rows, half []float32, j int) {
	transform(simd.OutputTransposed, rows, g.outRow, half[j*g.outRow:], 6*g.outRow, g.width*g.OutChannels)
}

// inStages plans the same sums for when there are far more workers than partial sums. It transforms all tiles
// first, so that each of the 6 x 6 products of each partial sum can be a task of its own.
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
		product := g.product()
		row := task%6*6 + task/6%6
		first, end := share(g.count, g.partials, task/36)
		for start := first; start < end; start += len(group) {
			product.Segments = group[:min(len(group), end-start)]
			product.Accumulate = start > first
			tiles := call.Earlier[start*tileFloats:]
			product.Run(call.Dst[task*g.sumStride():], tiles[row*g.inRow:], tiles[36*g.inRow+row*g.outRow:])
		}
	}
	work := g.products() / 4
	sums := 36 * g.partials * g.sumStride()
	back := Stage{PerWorker: tapScratch + 9*tapChunk, Work: 2 * sums * ProductsPerFloat}
	return Plan{
		{Reads: ReadsBoth, Size: g.count * tileFloats, PerWorker: g.tileScratch(), Work: work, Tasks: g.count, Run: transformTile},
		{Size: sums, Work: work, Tasks: 36 * g.partials, Run: multiply},
		back.inRanges(g.tapFloats(), min(max(g.tapFloats()/workers&^15, tapChunk/8), tapChunk), g.transformBack),
	}
}

// transformBack transforms a range of floats of each partial sum back to 3 x 3 taps, and adds the sums up.
func (g *gradientTiling) transformBack(call *Call, worker, start, end int) {
	scratch := call.Scratch[worker]
	taps := call.Scratch[worker][tapScratch:]
	n := end - start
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
