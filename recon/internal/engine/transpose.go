package engine

import (
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// isTranspose tells whether a simplified view swaps the axes of matrices that fill vectors.
func (v view) isTranspose() bool {
	last := len(v.dims) - 1
	return v.strides[last-1] == 1 && v.strides[last] > 1 && min(v.dims[last-1], v.dims[last]) >= 8
}

func runTranspose(pool *parallel.Pool, dst, src []float32, v view) {
	const band = 16 // rows of dst: a cache line of each row of src
	last := len(v.dims) - 1
	rows, columns := v.dims[last-1], v.dims[last]
	bands := (rows + band - 1) / band
	pool.Ranges(len(dst)/(rows*columns)*bands, max(1, taskFloats/(band*columns)), func(_, start, end int) {
		for index := start; index < end; index++ {
			row := index % bands * band
			first := (index/bands*rows + row) * columns
			simd.TransposeRows(dst[first:], columns, src[v.place(first):], v.strides[last], columns, min(band, rows-row))
		}
	})
}
