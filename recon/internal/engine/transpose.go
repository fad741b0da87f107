package engine

import "github.com/unwedge/unwedge/recon/internal/simd"

// isTranspose tells whether a simplified view swaps the axes of matrices that fill vectors.
func (v view) isTranspose() bool {
	last := len(v.dims) - 1
	return v.strides[last-1] == 1 && v.strides[last] > 1 && min(v.dims[last-1], v.dims[last]) >= 8
}

func (s *step) transpose(src *slot, v view, workers int) {
	const band = 16 // rows of dst: a cache line of each row of src
	last := len(v.dims) - 1
	rows, columns := v.dims[last-1], v.dims[last]
	bands := (rows + band - 1) / band
	s.inRanges(s.dst.size/(rows*columns)*bands, 2*band*columns, workers, func(_, start, end int) {
		for index := start; index < end; index++ {
			row := index % bands * band
			first := (index/bands*rows + row) * columns
			simd.TransposeRows(s.dst.data[first:], columns, src.data[v.place(first):], v.strides[last], columns, min(band, rows-row))
		}
	})
}
