package engine

import (
	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/shapeinference"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

func (f *function) Concatenate(axis int, operands ...backends.Value) (backends.Value, error) {
	inputs, inputShapes := make([]*node, len(operands)), make([]shapes.Shape, len(operands))
	for i, operand := range operands {
		inputs[i] = operand.(*node)
		inputShapes[i] = inputs[i].shape
	}
	shape, err := shapeinference.ConcatenateOp(inputShapes, axis)
	if err != nil {
		return nil, err
	}
	rows := shapes.Make(shape.DType, shape.Dimensions[:axis]...).Size()
	return newNode(node{op: opConcatenate, shape: shape, rows: rows}, inputs...), nil
}

// concatenate makes s join the tensors that it reads, row by row. Each of them has the given number of rows.
func (s *step) concatenate(rows, workers int) {
	length := s.dst.size / rows
	s.inRanges(s.dst.size, 1, workers, func(_, start, end int) {
		for row := start / length; row*length < end; row++ {
			at := row * length
			for _, part := range s.reads {
				width := part.size / rows
				if from, to := max(start, at), min(end, at+width); from < to {
					copy(s.dst.data[from:to], part.data[row*width+from-at:])
				}
				at += width
			}
		}
	})
}
