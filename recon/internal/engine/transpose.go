package engine

import "github.com/unwedge/unwedge/recon/internal/simd"

// isTranspose tells whether a simplified view swaps the axes of matrices that fill vectors.
func (v view) isTranspose() bool {
	last := len(v.dims) - 1
	return v.strides[last-1] == 1 && v.strides[last] > 1 && min(v.dims[last-1], v.dims[last]) >= 8
}

func (s *step) transpose(src *slot, v view, workers int) {
	const band, piece = 16, 256 // rows of dst, a cache line of each row of src; and columns
	last := len(v.dims) - 1
	rows, columns := v.dims[last-1], v.dims[last]
	bands, pieces := ceilDiv(rows, band), ceilDiv(columns, piece)
	s.inRanges(s.dst.size/(rows*columns)*bands*pieces, 2*band*min(piece, columns), workers, func(_, start, end int) {
		for index := start; index < end; index++ {
			row, column := index/pieces%bands*band, index%pieces*piece
			first := (index/pieces/bands*rows+row)*columns + column
			simd.TransposeRows(s.dst.data[first:], columns, src.data[v.place(first):], v.strides[last], min(piece, columns-column), min(band, rows-row))
		}
	})
}
