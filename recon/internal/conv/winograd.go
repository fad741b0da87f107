package conv

import "github.com/unwedge/unwedge/recon/internal/simd"

// groupWidth is how many voxels along x, over a group of tiles, share one pass
// through the transformed kernel or its gradient.
const groupWidth = 32

// winogradForward works through a group of tiles one column of the 6 x 6 at a
// time, so that the rows between the transforms and the products stay in cache.
func winogradForward(s Shape, workers int) Plan {
	t := evenTiling(s, workers)
	group := max(1, groupWidth/t.width)
	for group > 1 && !keepsBusy(t.count, group*workers) {
		group--
	}
	tap := 3 * s.InChannels * s.OutChannels // floats of the kernel at one z and y
	kernel := Stage{Reads: ReadsOperand, Size: 36 * (tap + stagger), PerWorker: tapScratch, Work: 54 * tap * ProductsPerFloat}
	groups := ceilDiv(t.count, group)
	tiles := Stage{Reads: ReadsBoth, PerWorker: group * t.tileScratch(), Work: s.products() / 2, Tasks: s.OutChannels / t.columns * groups}
	tiles.Run = func(call *Call, worker, task int) {
		start := task % groups * group
		t.forward(call, worker, start, min(t.count, start+group), task/groups*t.columns)
	}
	return Plan{
		kernel.inRanges(tap, tapChunk, func(call *Call, worker, start, end int) {
			transformTaps(simd.Filter, call.Dst[start:], tap+stagger, call.Operand[start:], tap, end-start, call.Scratch[worker])
		}),
		tiles,
	}
}

// evenTiling returns the tiling that the workers finish soonest. Narrow tiles share out more evenly, but each tile has a fixed cost.
func evenTiling(s Shape, workers int) *tiling {
	const narrowest, fixedCost = 4, 3 // voxels
	cuts := ceilDiv(s.Out[2], s.widestTile())
	widest := newTiling(s, ceilDiv(s.Out[2], cuts), s.OutChannels)
	columns := s.cutColumns(widest.count, workers)
	cost := func(t *tiling) int { return ceilDiv(t.count*s.OutChannels/columns, workers) * (t.width + fixedCost) }
	best := newTiling(s, widest.width, columns)
	for cuts++; ceilDiv(s.Out[2], cuts) >= narrowest; cuts++ {
		if t := newTiling(s, ceilDiv(s.Out[2], cuts), columns); cost(t) < cost(best) {
			best = t
		}
	}
	return best
}

// forwardTile is a tile with its scratch memory.
type forwardTile struct {
	tile
	halfIn, in   []float32 // 36 and 6 rows
	out, halfOut []float32 // 6 and 24 rows
}

// forward computes the tiles from start to before end, in the channels from column on.
func (t *tiling) forward(call *Call, worker, start, end, column int) {
	in, out := t.InChannels, t.OutChannels
	tiles := make([]forwardTile, 0, groupWidth)
	var ahead simd.Ahead
	for index := start; index < end; index++ {
		memory := call.Scratch[worker][len(tiles)*t.tileScratch():]
		at := forwardTile{t.tile(index), memory, memory[36*t.inRow:], memory[42*t.inRow:], memory[42*t.inRow+6*t.outRow:]}
		t.inputAlongY(at.halfIn, call.Input, at.tile)
		t.eachRow(at.tile, out, 0, func(start, end int) { call.expectOutput(&ahead, start, end) })
		tiles = append(tiles, at)
	}
	t.expect(&ahead, call.Input, in, 1, end, end-start)
	product := simd.Product{N: t.columns, K: 3 * in, ARow: in, AStep: 1, BStep: out, CRow: t.columns, Ahead: &ahead}
	for j := range 6 {
		for k := range tiles {
			t.inputAlongZ(tiles[k].in, tiles[k].halfIn, j, tiles[k].width)
		}
		for i := range 6 {
			kernel := call.Earlier[(6*i+j)*(3*in*out+stagger)+column:]
			for k := range tiles {
				product.M = tiles[k].width
				product.Run(tiles[k].out[i*t.outRow:], tiles[k].in[i*t.inRow:], kernel)
			}
		}
		for k := range tiles {
			transform(simd.Output, tiles[k].halfOut[j*t.outRow:], 6*t.outRow, tiles[k].out, t.outRow, tiles[k].width*t.columns)
		}
	}
	for k := range tiles {
		if t.columns == out {
			t.storeTile(call, worker, &tiles[k])
		} else {
			t.storeColumns(call, worker, &tiles[k], column)
		}
	}
}

// storeTile transforms a tile's output along y, and writes it to Dst.
func (t *tiling) storeTile(call *Call, worker int, at *forwardTile) {
	n := at.width * t.OutChannels
	rows := min(4, t.Out[1]-at.y)
	rowStride := t.Out[2] * t.OutChannels
	var src, dst simd.Rows
	dst.Spaced(at.out, 4, t.outRow) // Rows past the volume's edge go to scratch memory.
	for dz := range min(4, t.Out[0]-at.z) {
		first := t.outputAt(at.batch, at.z+dz, at.y, at.x)
		src.Spaced(at.halfOut[dz*6*t.outRow:], 6, t.outRow)
		dst.Spaced(call.Dst[first:], rows, rowStride)
		simd.Output.Apply(&dst, &src, n)
		if n == rowStride {
			call.Finish(worker, first, first+rows*n)
			continue
		}
		for dy := range rows {
			call.Finish(worker, first+dy*rowStride, first+dy*rowStride+n)
		}
	}
}

// storeColumns is storeTile for only some of the channels, which aren't contiguous from one voxel to the next.
func (t *tiling) storeColumns(call *Call, worker int, at *forwardTile, column int) {
	for dz := range min(4, t.Out[0]-at.z) {
		transform(simd.Output, at.out, t.outRow, at.halfOut[dz*6*t.outRow:], t.outRow, at.width*t.columns)
		for dy := range min(4, t.Out[1]-at.y) {
			for dx := range at.width {
				first := t.outputAt(at.batch, at.z+dz, at.y+dy, at.x+dx) + column
				copy(call.Dst[first:first+t.columns], at.out[dy*t.outRow+dx*t.columns:])
				call.Finish(worker, first, first+t.columns)
			}
		}
	}
}
