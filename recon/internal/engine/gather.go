package engine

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

// gather fills dst with a simplified view's elements from number start on. Past
// the last it begins again.
func (v view) gather(dst, src []float32, start int) {
	last := len(v.dims) - 1
	length, step := v.dims[last], v.strides[last]
	place := make([]int, 0, 12)
	place = append(place, v.dims[:last]...)
	offset, column := v.offset, start%length
	for axis, rest := last-1, start/length; axis >= 0; axis-- {
		place[axis], rest = rest%v.dims[axis], rest/v.dims[axis]
		offset += place[axis] * v.strides[axis]
	}
	for len(dst) > 0 {
		run, from := dst[:min(len(dst), length-column)], offset+column*step
		if step == 1 {
			copy(run, src[from:])
		} else {
			for i := range run {
				run[i] = src[from]
				from += step
			}
		}
		dst, column = dst[len(run):], 0
		for axis := last - 1; axis >= 0; axis-- {
			offset += v.strides[axis]
			if place[axis]++; place[axis] < v.dims[axis] {
				break
			}
			offset, place[axis] = offset-v.dims[axis]*v.strides[axis], 0
		}
	}
}
