package align

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// balance aligns an isolated object by its mass, and reports whether that was precise enough to do so.
// It is exact for any shape, but takes the coarsest contrast, which phase contrast hardly has.
func (a *aligner) balance(d *drift) bool {
	const rounds = 3
	const precise = 0.002 // the most that the estimate may be off, as a share of the field
	model := a.model.Clone()
	for _, part := range a.smoothParts() {
		add(model, -1, part)
	}
	var trial *drift
	var found estimate
	for left := rounds; left > 0; left-- {
		// The slices agree better with each round.
		var isIsolated bool
		found, isIsolated = weigh(a.views.Rows(a.series.Stack, model), d.modes)
		if !isIsolated || !(math.Sqrt(floats.Sum(found.variances)) < float64(left)*precise*model.Field[0]) {
			return false
		}
		trial = d.clone()
		trial.correct(model, found)
	}
	*a.model, d.doubts = *model, trial.doubts
	a.boundMisfits(d.modes, found)
	return true
}

// slice is what a run of rows says of each view's shift. It is one independent test.
type slice struct {
	y       float64
	shifts  [2][]float64 // across the axis and along it
	weights [2]float64
}

// weigh returns the amounts that make each slice's centre of mass move as a point, and the masses along the axis
// the same in all views. It reports whether the object has about one mass in all views, as an isolated one does.
func weigh(rows []Row, modes []mode) (found estimate, isIsolated bool) {
	parts := sliceRows(rows)
	if parts == nil {
		return found, false
	}
	var turn, turnVariance float64
	for m, mode := range modes {
		if mode.shifts == nil {
			found.add(turn/mode.turn, turnVariance/(mode.turn*mode.turn))
			continue
		}
		var amounts, weights, ys []float64
		for _, part := range parts {
			amounts = append(amounts, floats.Dot(part.shifts[mode.axis], mode.shifts)/float64(len(mode.shifts)))
			weights = append(weights, part.weights[mode.axis])
			ys = append(ys, part.y)
		}
		if m == 0 { // A wrong direction of the axis moves it sideways by more with y.
			floats.Scale(float64(len(weights))/floats.Sum(weights), weights) // The regression takes them for counts.
			_, slope := stat.LinearRegression(ys, amounts, weights, false)
			floats.AddScaled(amounts, -slope, ys)
			_, variance := meanAndVariance(amounts, weights)
			sideways := stat.Mean(mode.shifts, nil)
			turn, turnVariance = -slope/sideways, variance/stat.PopVariance(ys, weights)/(sideways*sideways)
		}
		found.add(meanAndVariance(amounts, weights))
	}
	return found, true
}

// meanAndVariance returns the weighted mean of independent values, and the variance of that mean by their scatter.
func meanAndVariance(values, weights []float64) (mean, variance float64) {
	mean = stat.Mean(values, weights)
	total, count := floats.Sum(weights), float64(len(values))
	for i, value := range values {
		influence := (value - mean) * weights[i] / total
		variance += influence * influence * count / (count - 1)
	}
	return mean, variance
}

// sliceRows divides the rows that hold an object into slices. It returns nil unless their masses are about the same in all views.
func sliceRows(rows []Row) (parts []slice) {
	const faint, steady = 0.1, 0.15 // as shares of the heaviest row's mass, and of the whole mass
	means := make([]float64, len(rows))
	for r, row := range rows {
		means[r] = stat.Mean(row.Masses, nil)
	}
	var held []int
	for r := 1; r < len(rows)-1; r++ {
		if math.Abs(means[r]) > faint*floats.Norm(means, math.Inf(1)) {
			held = append(held, r)
		}
	}
	if len(held) < Strips {
		return nil
	}
	views := len(rows[0].Masses)
	totals := make([]float64, views)
	for _, r := range held {
		floats.Add(totals, rows[r].Masses)
	}
	total, deviation := stat.MeanStdDev(totals, nil)
	if !(deviation < steady*math.Abs(total)) {
		return nil
	}
	for strip := range Strips {
		run := held[strip*len(held)/Strips : (strip+1)*len(held)/Strips]
		part, masses := slice{shifts: [2][]float64{make([]float64, views), make([]float64, views)}}, make([]float64, views)
		for _, r := range run {
			rise := (means[r+1] - means[r-1]) / (rows[r+1].Y - rows[r-1].Y)
			for i, mass := range rows[r].Masses {
				part.shifts[1][i] -= rise * (mass*total/totals[i] - means[r])
			}
			part.weights[1] += rise * rise
			part.y += rows[r].Y / float64(len(run))
			floats.Add(masses, rows[r].Masses)
			floats.Add(part.shifts[0], rows[r].Moments)
		}
		floats.Div(part.shifts[0], masses)
		floats.Scale(1/part.weights[1], part.shifts[1])
		part.weights[0] = floats.Dot(masses, masses)
		parts = append(parts, part)
	}
	return parts
}
