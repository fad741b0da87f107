package unet

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/recon/internal/engine"
)

func TestOrthogonaliseEvensOutSingularValuesAtAnyScale(t *testing.T) {
	const rows, columns, size = 96, 8, 3
	for _, scale := range []float32{1e-8, 1, 1e6} {
		matrix := normals(rand.New(rand.NewPCG(5, 5)), rows*columns)
		for i := range matrix {
			matrix[i] *= scale * float32(1+4*(i%columns))
		}
		c := newComputation(engine.New(nil), "orthogonalise")
		c.Compile(orthogonalise(c.input("matrix", rows, columns), size))
		download(matrix, c.Backend(), c.run(nil, matrix)[0])
		dense := mat.NewDense(rows, columns, nil)
		for i, value := range matrix {
			dense.Set(i/columns, i%columns, float64(value))
		}
		var svd mat.SVD
		svd.Factorize(dense, mat.SVDNone)
		if values := svd.Values(nil); !(values[0] < 1.25*size && values[columns-1] > 0.6*size) {
			t.Errorf("at a scale of %g the singular values are %.2f, want about %d", scale, values, size)
		}
	}
}
