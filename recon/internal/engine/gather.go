package engine

import "slices"

// view reads element (i, j, ...) at offset + i*strides[0] + j*strides[1] + ...
type view struct {
	offset        int
	dims, strides []int
}

// simplified merges axes that run on from each other, and has at least two.
func (v view) simplified() view {
	merged := view{offset: v.offset}
	for axis, size := range v.dims {
		last, stride := len(merged.dims)-1, v.strides[axis]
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

// period is after how many elements a simplified view repeats, or 0 if it doesn't.
func (v view) period() int {
	switch {
	case len(v.dims) > 2 || v.strides[0] != 0:
		return 0
	case v.strides[1] == 0:
		return 1
	}
	return v.dims[1]
}

// walk reads a simplified view as runs along its last axis. The axes before that
// are spelled out in a table, as far as they fit, since runs can be very short.
type walk struct {
	outer        view  // where each pass through the table starts
	starts       []int // of the runs, from there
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
	if axis > 0 && len(w.starts) == 1 && v.strides[axis-1] == 0 { // a long repeat
		repeats := longestTable
		for v.dims[axis-1]%repeats != 0 {
			repeats--
		}
		w.starts, v.dims = make([]int, repeats), slices.Clone(v.dims)
		v.dims[axis-1] /= repeats
	}
	w.outer = view{v.offset, v.dims[:axis], v.strides[:axis]}
	return w
}

// place is the offset of element number index. Past the last it begins again.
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
			part, from := dst[:min(len(dst), w.length-column)], base+offset+column*w.step
			if w.step == 1 {
				copy(part, src[from:])
			} else {
				for i := range part {
					part[i] = src[from+i*w.step]
				}
			}
			dst, column = dst[len(part):], 0
			if len(dst) == 0 {
				return
			}
		}
	}
}
