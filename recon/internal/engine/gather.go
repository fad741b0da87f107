package engine

import (
	"slices"

	"github.com/unwedge/unwedge/recon/internal/simd"
)

// view reads element (i, j, ...) at offset + i*strides[0] + j*strides[1] + ...
type view struct {
	offset        int
	dims, strides []int
}

// simplified returns the view with contiguous axes merged. The result has at least two axes.
func (v view) simplified() view {
	merged := view{offset: v.offset}
	for axis, size := range v.dims {
		last := len(merged.dims) - 1
		stride := v.strides[axis]
		switch {
		case size == 1:
		case last >= 0 && merged.strides[last] == size*stride:
			merged.dims[last], merged.strides[last] = merged.dims[last]*size, stride
		default:
			merged.dims, merged.strides = append(merged.dims, size), append(merged.strides, stride)
		}
	}
	for len(merged.dims) < 2 {
		merged.dims, merged.strides = append([]int{1}, merged.dims...), append([]int{0}, merged.strides...)
	}
	return merged
}

// period returns the number of elements after which a simplified view repeats, or 0 if it doesn't.
func (v view) period() int {
	switch {
	case len(v.dims) > 2 || v.strides[0] != 0:
		return 0
	case v.strides[1] == 0:
		return 1
	}
	return v.dims[1]
}

// walk reads a simplified view as runs along its last axis. Runs can be very short, so their starts are listed
// in a table, for as many of the other axes as fit.
type walk struct {
	outer        view  // where each pass through the table starts
	starts       []int // the offset of each run from the start of its pass
	length, step int
}

func (v view) walk() walk {
	const longestTable = 4096
	axis := len(v.dims) - 1
	w := walk{starts: []int{0}, length: v.dims[axis], step: v.strides[axis]}
	for ; axis > 0 && len(w.starts)*v.dims[axis-1] <= longestTable; axis-- {
		inner := len(w.starts)
		for i := inner; i < inner*v.dims[axis-1]; i++ {
			w.starts = append(w.starts, w.starts[i-inner]+v.strides[axis-1])
		}
	}
	if axis > 0 && len(w.starts) == 1 && v.strides[axis-1] == 0 { // The axis repeats too often for the table.
		repeats := longestTable
		for v.dims[axis-1]%repeats != 0 {
			repeats--
		}
		w.starts = make([]int, repeats)
		v.dims = slices.Clone(v.dims)
		v.dims[axis-1] /= repeats
	}
	w.outer = view{v.offset, v.dims[:axis], v.strides[:axis]}
	return w
}

// place returns the offset of the element with an index. An index past the last element wraps round.
func (v view) place(index int) int {
	offset := v.offset
	for axis := len(v.dims) - 1; axis >= 0; axis-- {
		offset += index % v.dims[axis] * v.strides[axis]
		index /= v.dims[axis]
	}
	return offset
}

// gather fills dst with the view's elements from number start on.
func (w *walk) gather(dst, src []float32, start int) {
	column, run := start%w.length, start/w.length
	for pass, first := run/len(w.starts), run%len(w.starts); len(dst) > 0; pass, first = pass+1, 0 {
		base := w.outer.place(pass)
		for _, offset := range w.starts[first:] {
			part := dst[:min(len(dst), w.length-column)]
			from := base + offset + column*w.step
			if w.step == 1 {
				copy(part, src[from:])
			} else {
				for i := range part {
					part[i] = src[from+i*w.step]
				}
			}
			dst = dst[len(part):]
			column = 0
			if len(dst) == 0 {
				return
			}
		}
	}
}

// isTranspose reports whether a simplified view transposes matrices that are large enough to fill vectors.
func (v view) isTranspose() bool {
	last := len(v.dims) - 1
	return v.strides[last-1] == 1 && v.strides[last] > 1 && min(v.dims[last-1], v.dims[last]) >= 8
}

func (s *step) transpose(src *slot, v view, workers int) {
	const band = 16   // rows of dst in a task, which is a cache line of each row of src
	const piece = 256 // columns of dst in a task
	last := len(v.dims) - 1
	rows, columns := v.dims[last-1], v.dims[last]
	bands, pieces := ceilDiv(rows, band), ceilDiv(columns, piece)
	s.inRanges(s.dst.size/(rows*columns)*bands*pieces, 2*band*min(piece, columns), workers, func(_, start, end int) {
		for index := start; index < end; index++ {
			row, column := index/pieces%bands*band, index%pieces*piece
			first := (index/pieces/bands*rows+row)*columns + column
			simd.TransposeRows(s.dst.data[first:], columns, src.data[v.place(first):], v.strides[last],
				min(piece, columns-column), min(band, rows-row))
		}
	})
}
