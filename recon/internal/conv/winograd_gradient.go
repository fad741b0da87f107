package conv

import "github.com/unwedge/unwedge/recon/internal/simd"

// gradientTiling sums the kernel's gradient in Winograd's domain, over groups of
// tiles of equal width.
type gradientTiling struct {
	*tiling
	group    []simd.Segment // where each tile of a group has its rows
	partials int
	rows     int // of the 3 x InChannels rows of a tap, how many one task takes
}

func winogradGradient(s Shape, workers int) Plan {
	width := min(s.Out[2], s.widestTile())
	for s.Out[2]%width != 0 {
		width--
	}
	g := gradientTiling{tiling: newTiling(s, width)}
	for k := range max(1, groupWidth/width) {
		g.group = append(g.group, simd.Segment{A: k * g.tileScratch(), B: k * g.tileScratch()})
	}
	// Each partial sum is transformed back, so it must cover enough voxels to pay for that.
	g.partials = max(1, min(maxPartials, g.count*width/(4*groupWidth)))
	tapRows := 3 * s.InChannels
	g.rows = 6 * ceilDiv(tapRows/6, ceilDiv(workers, g.partials))
	bands := ceilDiv(tapRows, g.rows)
	return Plan{
		Shared:    g.partials * s.kernelSize(),
		PerWorker: 36*g.sumStride() + max(tapScratch, len(g.group)*g.tileScratch()),
		Run: func(call *Call) {
			call.Pool.For(g.partials*bands, func(worker, task int) {
				firstRow := task % bands * g.rows
				g.sum(call, call.Scratch[worker], task/bands, firstRow, min(g.rows, tapRows-firstRow))
			})
			sumPartials(call, g.partials)
		},
	}
}

func (g *gradientTiling) sumStride() int { return g.rows*g.OutChannels + stagger }

func (g *gradientTiling) sum(call *Call, scratch []float32, partial, firstRow, rows int) {
	in, out := g.InChannels, g.OutChannels
	sums, input := scratch, scratch[36*g.sumStride():]
	halfInput, output, halfOutput := input[6*g.inRow:], input[42*g.inRow:], input[42*g.inRow+6*g.outRow:]
	product := simd.Product{M: rows, N: out, K: g.width, ARow: 1, AStep: in, BStep: out, CRow: out, Ahead: new(simd.Ahead)}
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
				transform(simd.OutputTransposed, output[place.B:], g.outRow, halfOutput[place.B+j*g.outRow:], 6*g.outRow, g.width*out)
			}
			for i := range 6 {
				product.Run(sums[(6*i+j)*g.sumStride():], input[i*g.inRow+firstRow:], output[i*g.outRow:])
			}
		}
	}
	gradient := call.Shared[partial*g.kernelSize()+firstRow*out:]
	transformTaps(simd.FilterTransposed, gradient, 3*in*out, sums, g.sumStride(), rows*out, input)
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
