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

// tapFloats is the size of the kernel at one z and y.
func (g *gradientTiling) tapFloats() int { return 3 * g.InChannels * g.OutChannels }

func (g *gradientTiling) sumStride() int { return g.tapFloats() + stagger }

// product adds a group's part to one of the 6 x 6 sums, once it has its segments.
func (g *gradientTiling) product() simd.Product {
	in, out := g.InChannels, g.OutChannels
	return simd.Product{M: 3 * in, N: out, K: g.width, ARow: 1, AStep: in, BStep: out, CRow: out}
}

// sum computes one partial sum from start to end, all within the cache.
func (g *gradientTiling) sum(call *Call, worker, partial int) {
	in, out := g.InChannels, g.OutChannels
	sums, input := call.Scratch[worker], call.Scratch[worker][36*g.sumStride():]
	halfInput, output, halfOutput := input[6*g.inRow:], input[42*g.inRow:], input[42*g.inRow+6*g.outRow:]
	var ahead simd.Ahead
	product := g.product()
	product.Ahead = &ahead
	first, end := share(g.count, g.partials, partial)
	for start := first; start < end; start += len(g.group) {
		product.Segments, product.Accumulate = g.group[:min(len(g.group), end-start)], start > first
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
