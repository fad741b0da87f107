package engine

import (
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/shapeinference"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/unwedge/unwedge/recon/internal/simd"
)

// ReduceSum sums over each run of neighbouring axes in turn, outermost first.
func (f *function) ReduceSum(x backends.Value, axes ...int) (backends.Value, error) {
	sum := x.(*node)
	dims := sum.shape.Dimensions
	if len(axes) == 0 {
		axes = firstAxes(len(dims))
	}
	shape, err := shapeinference.ReduceOp(sum.shape, axes)
	if err != nil {
		return nil, err
	}
	rows := 1
	inner := sum.shape.Size()
	for axis, size := range dims {
		if slices.Contains(axes, axis) {
			rows *= size
		} else if size > 1 {
			sum = f.sumRows(sum, rows, inner)
			rows = 1
		}
		inner /= size
	}
	return f.Reshape(f.sumRows(sum, rows, 1), shape.Dimensions...)
}

// sumRows sums x, seen as [outer][rows][inner], over its rows. A long sum is taken in stages, which spreads it
// over the workers and reduces rounding errors.
func (f *function) sumRows(x *node, rows, inner int) *node {
	const vector, longestSum = 16, 256
	size := x.shape.Size()
	switch {
	case rows == 1:
		return x
	case inner == 1 && rows == size && rows > vector:
		stages := (size + longestSum*vector - 1) / (longestSum * vector)
		return f.sumRows(f.sum(x, stages*vector, longestSum, vector), stages*vector, 1)
	case inner == 1 && rows > vector && rows%vector == 0:
		return f.sumRows(f.sumRows(x, rows/vector, vector), vector, 1)
	}
	for part := longestSum; rows > longestSum && part > 1; part-- {
		if rows%part == 0 {
			return f.sumRows(f.sumRows(x, part, inner), rows/part, inner)
		}
	}
	return f.sum(x, size/rows, rows, inner)
}

// sum returns an opSum with a result of the given size. An x that is too short counts as padded with zeros.
func (f *function) sum(x *node, size, rows, inner int) *node {
	return newNode(node{op: opSum, shape: shapes.Make(x.shape.DType, size), rows: rows, inner: inner}, x)
}

func (s *step) sum(src *slot, rows, inner, workers int) {
	one := []float32{1}
	s.inRanges(s.dst.size/inner, rows*inner, workers, func(_, start, end int) {
		product := simd.Product{M: 1, N: inner, K: rows, BStep: inner}
		for outer := start; outer < end; outer++ {
			sum := s.dst.data[outer*inner:][:inner]
			terms := src.data[outer*rows*inner:]
			switch {
			case len(terms) < rows*inner:
				product.K = len(terms) / inner
				product.Run(sum, one, terms)
				rest := terms[product.K*inner:]
				simd.Add.Apply(sum[:len(rest)], sum, rest, 0)
			case rows == 2:
				simd.Add.Apply(sum, terms, terms[inner:], 0)
			default:
				product.Run(sum, one, terms)
			}
		}
	})
}
