package conv

import "github.com/unwedge/unwedge/recon/internal/simd"

// tiling cuts a 3 x 3 x 3 convolution up for Winograd's F(4 x 4, 3 x 3) over z and
// y, which needs a quarter of the products. Along x the taps are summed directly:
// a row of voxels with its channels is then both one vector for the transforms and
// the left factor of a matrix product.
type tiling struct {
	Shape
	width         int // voxels of a tile along x
	columns       int // the output channels that a task takes
	along         [3]int
	count         int
	inRow, outRow int // floats from one scratch row to the next
	zeros         []float32
}

// tile is 4 x 4 x width outputs.
type tile struct{ batch, z, y, x, width int }

const (
	// tileRowFloats keeps the 36 rows of a tile, in and out, within a level 2 cache.
	tileRowFloats = 512
	// stagger keeps scratch rows out of each other's cache sets.
	stagger = 16
)

func newTiling(s Shape, width, columns int) *tiling {
	t := &tiling{Shape: s, width: width, columns: columns, inRow: (width+2)*s.InChannels + stagger, outRow: width*columns + stagger}
	t.along = [3]int{ceilDiv(s.Out[0], 4), ceilDiv(s.Out[1], 4), ceilDiv(s.Out[2], width)}
	t.count = s.Batch * t.along[0] * t.along[1] * t.along[2]
	t.zeros = make([]float32, max(t.inRow, t.outRow))
	return t
}

func (s Shape) widestTile() int { return max(16, tileRowFloats/max(s.InChannels, s.OutChannels)) }

// tileScratch returns the floats of scratch memory for a tile: 36 half-transformed and 6 fully transformed rows
// of its input, and 24 and 6 such rows of its output.
func (t *tiling) tileScratch() int { return 42*t.inRow + 30*t.outRow }

// tile returns the tile with an index. They are counted with y fastest, since neighbours in y share input rows.
func (t *tiling) tile(index int) tile {
	y, rest := index%t.along[1], index/t.along[1]
	x, rest := rest%t.along[2]*t.width, rest/t.along[2]
	return tile{batch: rest / t.along[0], z: rest % t.along[0] * 4, y: y * 4, x: x, width: min(t.width, t.Out[2]-x)}
}

// eachRow visits the start and end of each row of a tile in a tensor, with a halo of 0 or 1 voxel. It leaves out
// the rows that the previous tile has read.
func (t *tiling) eachRow(at tile, channels, halo int, visit func(start, end int)) {
	firstY := at.y
	firstX := max(0, at.x-halo)
	endX := min(t.Out[2], at.x+at.width+halo)
	if at.y > 0 {
		firstY += halo
	}
	for z := max(0, at.z-halo); z < min(t.Out[0], at.z+4+halo); z++ {
		for y := firstY; y < min(t.Out[1], at.y+4+halo); y++ {
			row := ((at.batch*t.Out[0]+z)*t.Out[1] + y) * t.Out[2]
			visit((row+firstX)*channels, (row+endX)*channels)
		}
	}
}

// expect queues for prefetching the rows of count tiles, from the index first on.
func (t *tiling) expect(ahead *simd.Ahead, tensor []float32, channels, halo, first, count int) {
	for index := first; index < min(t.count, first+count); index++ {
		t.eachRow(t.tile(index), channels, halo, func(start, end int) { ahead.Add(tensor[start:end]) })
	}
}

// inputAlongY transforms a tile's input along y into half, [6 z][6][inRow].
func (t *tiling) inputAlongY(half, input []float32, at tile) {
	channels := t.InChannels
	firstX, endX := max(0, at.x-1), min(t.In[2], at.x+at.width+1)
	left := (firstX - at.x + 1) * channels
	n := (endX - firstX) * channels
	var src, dst simd.Rows
	for dz := range 6 {
		plane := half[dz*6*t.inRow:][:6*t.inRow]
		z := at.z - 1 + dz
		if z < 0 || z >= t.In[0] {
			clear(plane)
			continue
		}
		for dy := range 6 {
			src[dy] = t.zeros
			if y := at.y - 1 + dy; y >= 0 && y < t.In[1] {
				src[dy] = input[t.inputAt(at.batch, z, y, firstX):]
			}
			row := plane[dy*t.inRow:]
			clear(row[:left])
			clear(row[left+n : (at.width+2)*channels])
			dst[dy] = row[left:]
		}
		simd.Input.Apply(&dst, &src, n)
	}
}

// inputAlongZ finishes column j of inputAlongY's result into six rows.
func (t *tiling) inputAlongZ(rows, half []float32, j, width int) {
	transform(simd.Input, rows, t.inRow, half[j*t.inRow:], 6*t.inRow, (width+2)*t.InChannels)
}

// transform applies a transform between evenly spaced rows of n floats.
func transform(kind simd.Transform, dst []float32, dstStride int, src []float32, srcStride, n int) {
	var to, from simd.Rows
	outputs, inputs := kind.Size()
	to.Spaced(dst, outputs, dstStride)
	from.Spaced(src, inputs, srcStride)
	kind.Apply(&to, &from, n)
}

// tapChunk is how many floats of each kernel tap are transformed at a time.
const tapChunk = 256

// transformTaps transforms n floats of each tap of a kernel from 3 x 3 taps to 6 x 6, or back. It needs tapScratch floats of scratch.
func transformTaps(kind simd.Transform, dst []float32, dstStride int, src []float32, srcStride, n int, scratch []float32) {
	const row = tapChunk + stagger
	outputs, inputs := kind.Size()
	for start := 0; start < n; start += tapChunk {
		length := min(tapChunk, n-start)
		for z := range inputs {
			transform(kind, scratch[z*outputs*row:], row, src[z*inputs*srcStride+start:], srcStride, length)
		}
		for y := range outputs {
			transform(kind, dst[y*dstStride+start:], outputs*dstStride, scratch[y*row:], outputs*row, length)
		}
	}
}

const tapScratch = 18 * (tapChunk + stagger)
