package movie

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// pathPrior holds the kinds of path that a specimen may take. Its velocity is a Gaussian process, which keeps its direction for some
// time, and may die down as the beam's first push does. Each kind is a matrix that turns independent normal numbers into
// a path, as x and y of each fraction in turn.
type pathPrior []*mat.Dense

func newPathPrior(fractions int) (kinds pathPrior) {
	steps := fractions - 1
	for _, memory := range []float64{0.05, 0.5, 5} { // in lengths of the movie
		for _, decay := range []float64{0, 2.5} { // over the movie, in powers of e
			kept := math.Exp(-1 / (memory * float64(steps)))
			kind := mat.NewDense(2*fractions, 2*steps, nil)
			for push := range steps {
				// A push changes the velocity of its own step, and less and less that of the later ones.
				velocity := math.Sqrt(1 - kept*kept)
				if push == 0 {
					velocity = 1
				}
				place := 0.0
				for step := push; step < steps; step++ {
					place += velocity * math.Exp(-decay*float64(step)/float64(steps)) / float64(steps)
					velocity *= kept
					kind.Set(2*(step+1), 2*push, place)
					kind.Set(2*(step+1)+1, 2*push+1, place)
				}
			}
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// likeliest returns the path that the data and the prior make likeliest, about its mean place. The kind of path and its
// length are those with the greatest evidence, so faint data give a smooth path, and data with no signal give none.
func (kinds pathPrior) likeliest(near [][2]float64, shares []float64, l likelihood) [][2]float64 {
	const shortest, longest = 1. / 16, 128 // binned pixels
	size := 2 * len(near)
	curvature, pull := mat.NewDense(size, size, nil), mat.NewVecDense(size, nil)
	for i := range size {
		atZero := l.slopes[i/2][i%2]
		for j := range size {
			coupling := -shares[i/2] * shares[j/2]
			if i/2 == j/2 {
				coupling += shares[i/2]
			}
			curvature.Set(i, j, coupling*l.curvature[i%2][j%2])
			atZero += curvature.At(i, j) * near[j/2][j%2]
		}
		pull.SetVec(i, atZero)
	}
	best, bestEvidence := mat.NewVecDense(size, nil), 0.0
	for _, kind := range kinds {
		var kindCurvature mat.Dense
		var kindPull, pushes mat.VecDense
		kindCurvature.Product(kind.T(), curvature, kind)
		kindPull.MulVec(kind.T(), pull)
		for length := shortest; length <= longest; length *= 2 {
			precision := mat.NewSymDense(size-2, nil)
			for i := range size - 2 {
				for j := i; j < size-2; j++ {
					precision.SetSym(i, j, length*length*kindCurvature.At(i, j))
				}
				precision.SetSym(i, i, precision.At(i, i)+1)
			}
			var factors mat.Cholesky
			if !factors.Factorize(precision) || factors.SolveVecTo(&pushes, &kindPull) != nil {
				continue
			}
			if evidence := length*length*mat.Dot(&kindPull, &pushes) - factors.LogDet(); evidence > bestEvidence {
				bestEvidence = evidence
				best.MulVec(kind, &pushes)
				best.ScaleVec(length*length, best)
			}
		}
	}
	var mean [2]float64
	for i := range size {
		mean[i%2] += shares[i/2] * best.AtVec(i)
	}
	path := make([][2]float64, len(near))
	for i := range size {
		path[i/2][i%2] = best.AtVec(i) - mean[i%2]
	}
	return path
}
