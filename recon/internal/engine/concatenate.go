package engine

import (
	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/shapeinference"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/unwedge/unwedge/recon/internal/parallel"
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
	return f.add(node{op: opConcatenate, shape: shape, rows: rows}, inputs...), nil
}

// runConcatenate joins the parts, each of so many rows, row by row.
func runConcatenate(pool *parallel.Pool, dst []float32, parts []*slot, rows int) {
	length := len(dst) / rows
	rowsPerTask := max(1, taskFloats/length)
	// Long rows are shared out by their parts.
	partsPerTask := len(parts)
	if length > taskFloats {
		partsPerTask = 1
	}
	groups := len(parts) / partsPerTask
	pool.For((rows+rowsPerTask-1)/rowsPerTask*groups, func(_, task int) {
		firstRow, firstPart, column := task/groups*rowsPerTask, task%groups, 0
		for index, part := range parts[:firstPart+partsPerTask] {
			width := part.size / rows
			for row := firstRow; index >= firstPart && row < min(rows, firstRow+rowsPerTask); row++ {
				copy(dst[row*length+column:], part.data[row*width:][:width])
			}
			column += width
		}
	})
}
