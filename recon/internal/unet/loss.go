package unet

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// fourierLoss returns the mean of weight * |F residual|², for a unitary transform F of
// cubes [batch][z][y][x]. The weights are [batch][kx][ky][kz], and equal at k and -k.
//
// That symmetry lets the real Hartley transform, Re F - Im F, stand in for F.
func fourierLoss(residual, weights *graph.Node) *graph.Node {
	batch, n := residual.Shape().Dim(0), residual.Shape().Dim(1)
	// Each pass transforms the last axis, and the next axis then moves into its place.
	cycle := func(x *graph.Node, outer, moved int) *graph.Node {
		return graph.Transpose(graph.Reshape(x, outer, moved, -1), 1, 2)
	}
	dft := func(partsIn, partsOut int) *graph.Node {
		return graph.Const(residual.Graph(), dftMatrix(n, partsIn, partsOut))
	}
	x := multiplyRows(residual, dft(1, 2))
	x = multiplyRows(cycle(x, batch*n, n), dft(2, 2))
	x = multiplyRows(cycle(x, batch, n), dft(2, 1))
	return graph.ReduceAllMean(graph.Mul(graph.Square(graph.ReshapeWithShape(x, weights.Shape())), weights))
}

// multiplyRows cuts x into rows and multiplies each by the matrix. It is written as
// a convolution, because GoMLX's gradient of a matrix product isn't a matrix product.
func multiplyRows(x, matrix *graph.Node) *graph.Node {
	rows := graph.Reshape(x, 1, 1, 1, -1, matrix.Shape().Dim(0))
	return graph.Reshape(graph.Convolve(rows, graph.InsertAxes(matrix, 0, 0, 0)).NoPadding().Done(), -1, matrix.Shape().Dim(1))
}

// dftMatrix returns the DFT from [part][position] to [frequency][part]. Two parts are the real and the imaginary
// one. A single part is a real number on the input side, and Re - Im on the output side.
func dftMatrix(n, partsIn, partsOut int) [][]float32 {
	matrix := make([][]float32, partsIn*n)
	for row := range matrix {
		for k := range n {
			// The imaginary part of the input is a quarter turn ahead.
			im, re := math.Sincos(2 * math.Pi * (float64(row/n)/4 - float64(k*row%n)/float64(n)))
			re, im = re/math.Sqrt(float64(n)), im/math.Sqrt(float64(n))
			if partsOut == 1 {
				matrix[row] = append(matrix[row], float32(re-im))
			} else {
				matrix[row] = append(matrix[row], float32(re), float32(im))
			}
		}
	}
	return matrix
}
