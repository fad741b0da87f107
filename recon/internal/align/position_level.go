package align

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// rise is the angle by which a plane rises along one axis, and the variance of that angle.
type rise struct{ degrees, variance float64 }

// levellingSlopes returns the slopes that level the specimen's faces.
//
// The survey was made at the slopes of the specimen's mean depth.
// Those are the more precise, and are kept where the faces agree with them.
// Soft faces keep the starting slope unless theirs stands out from their roughness and they fill most of the field.
func (s *survey) levellingSlopes(bottom, top float64, mean, start slopes, hasSharpFaces bool) slopes {
	const clearly, surely = 2.5, 3.5 // deviations
	const slight = 1.5               // degrees; a few beads on a face can tilt its plane this far
	filled := s.filledTiles(bottom, top)
	if 4*len(filled) < 3*len(s.tiles) {
		if hasSharpFaces {
			return mean
		}
		return start
	}
	bottoms, middles, tops := s.tileHeights(filled, bottom, top)
	lower, middle, upper := fitPlane(filled, bottoms, s.step), fitPlane(filled, middles, s.step), fitPlane(filled, tops, s.step)
	choose := func(axis int, mean, start, sign float64) float64 {
		lower, upper := lower[axis], upper[axis]
		variance := 1 / (1/lower.variance + 1/upper.variance)
		rest := variance * (lower.degrees/lower.variance + upper.degrees/upper.variance)
		slope := mean + sign*rest
		if math.Abs(lower.degrees-upper.degrees) > max(2*slight, clearly*math.Sqrt(lower.variance+upper.variance)) {
			// The faces aren't parallel. The one that lies flatter on the stage belongs to the support or the ice.
			if math.Abs(mean+sign*upper.degrees-start) < math.Abs(mean+sign*lower.degrees-start) {
				lower = upper
			}
			slope, variance = mean+sign*lower.degrees, lower.variance
		} else if math.Abs(rest) < max(slight, clearly*math.Sqrt(variance)) {
			if hasSharpFaces {
				return mean
			}
			slope, variance = mean, min(variance, middle[axis].variance)
		}
		if math.Abs(slope-start) < surely*math.Sqrt(variance) {
			return start
		}
		return slope
	}
	return slopes{choose(0, mean.offset, start.offset, -1), choose(1, mean.xAxisTilt, start.xAxisTilt, 1)}
}

// filledTiles returns the tiles that hold a fair share of the matter between two heights, or clearly more than noise.
func (s *survey) filledTiles(bottom, top float64) (filled []depthColumn) {
	const fairShare, clearly = 0.2, 6
	from, to := s.indexOf(bottom), s.indexOf(top)
	mean := floats.Sum(s.whole.values[from:to]) / float64(len(s.tiles))
	for _, tile := range s.tiles {
		if floats.Sum(tile.values[from:to]) > min(fairShare*mean, clearly*tile.noise*math.Sqrt(float64(to-from))) {
			filled = append(filled, tile)
		}
	}
	return filled
}

// tileHeights returns the heights at which the matter of each tile starts, has its centre, and ends.
// One threshold serves all tiles, so that a strong film in some of them doesn't move the specimen's own faces.
func (s *survey) tileHeights(tiles []depthColumn, bottom, top float64) (bottoms, middles, tops []float64) {
	const levelShare = 0.25 // of the usual tile's mean
	slack := (top - bottom) / 4
	first, last := s.indexOf(bottom-slack), s.indexOf(top+slack)
	var means []float64
	for _, tile := range tiles {
		means = append(means, floats.Sum(tile.values[first:last])*s.step/(top-bottom))
	}
	for i, tile := range tiles {
		values := tile.values[first:last]
		from, to, _ := bestRun(values, levelShare*min(median(means), 2*means[i]))
		moment := 0.0
		for at := from; at < to; at++ {
			moment += values[at] * s.heightOf(first+at)
		}
		bottoms = append(bottoms, s.heightOf(first+from))
		middles = append(middles, moment/max(floats.Sum(values[from:to]), math.SmallestNonzeroFloat64))
		tops = append(tops, s.heightOf(first+to))
	}
	return bottoms, middles, tops
}

// fitPlane returns the rises, along x and along y, of the plane through the tiles' heights. Tiles far from it count for little.
// The heights are taken to be no more precise than half a step.
func fitPlane(tiles []depthColumn, heights []float64, step float64) (rises [2]rise) {
	const rounds = 6
	residuals := make([]float64, len(tiles))
	deviation := step
	for range rounds {
		normal := mat.NewSymDense(3, nil)
		sums := mat.NewVecDense(3, nil)
		place := func(i int) *mat.VecDense { return mat.NewVecDense(3, []float64{tiles[i].x, tiles[i].y, 1}) }
		for i, residual := range residuals {
			weight := robustWeight(residual / deviation)
			normal.SymRankOne(normal, weight, place(i))
			sums.AddScaledVec(sums, weight*heights[i], place(i))
		}
		var inverse mat.Dense
		var plane mat.VecDense
		_ = inverse.Inverse(normal) // At least three quarters of the tiles are given, so they can't lie on one line.
		plane.MulVec(&inverse, sums)
		for i := range residuals {
			residuals[i] = math.Abs(heights[i] - mat.Dot(&plane, place(i)))
		}
		deviation = max(1.8*median(residuals), step/2)
		for axis := range rises {
			const toDegrees = 180 / math.Pi
			variance := inverse.At(axis, axis) * deviation * deviation
			rises[axis] = rise{math.Atan(plane.AtVec(axis)) * toDegrees, variance * toDegrees * toDegrees}
		}
	}
	return rises
}
