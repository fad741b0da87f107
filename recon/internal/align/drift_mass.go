package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// correctByMass aligns an isolated object by its mass, and reports whether the mass was precise enough for that.
// The method is exact for any shape, but it needs the lowest frequencies, which phase contrast hardly has.
func (d *drift) correctByMass() bool {
	const rounds = 3
	const precise = 0.002 // the most that the estimate may be off, as a share of the field
	model := d.model.clone()
	for _, part := range smoothParts(d.model) {
		model.add(-1, part)
	}
	var variances []float64
	var found estimate
	for left := rounds; left > 0; left-- {
		// The slices agree better with each round, so the limit tightens.
		var isIsolated bool
		found, isIsolated = estimateByMass(d.comparison.massRows(model), d.modes)
		if !isIsolated || !(math.Sqrt(floats.Sum(found.variances)) < float64(left)*precise*model.field[0]) {
			return false
		}
		variances = d.correct(model, found)
	}
	*d.model = *model
	d.variances = variances
	d.boundMisfits(d.modes, found)
	return true
}

// massSlice is the shift of each view that a run of rows measures. Different slices are independent of each other.
type massSlice struct {
	y       float64
	shifts  [2][]float64 // across the axis and along it
	weights [2]float64
}

// estimateByMass returns the amounts of the modes that make each slice's centre of mass move as a point does, and the
// distribution of mass along the axis the same in all views. It reports whether the object has about the same mass in all
// views, as an isolated one does.
func estimateByMass(rows []massRow, modes []mode) (found estimate, isIsolated bool) {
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
		if m == 0 { // An axis in the wrong direction is displaced sideways in proportion to y.
			floats.Scale(float64(len(weights))/floats.Sum(weights), weights) // The regression treats weights as counts.
			_, slope := stat.LinearRegression(ys, amounts, weights, false)
			floats.AddScaled(amounts, -slope, ys)
			_, variance := meanAndVariance(amounts, weights)
			sideways := stat.Mean(mode.shifts, nil)
			turn = -slope / sideways
			turnVariance = variance / stat.PopVariance(ys, weights) / (sideways * sideways)
		}
		found.add(meanAndVariance(amounts, weights))
	}
	return found, true
}

// meanAndVariance returns the weighted mean of independent values, and the variance of that mean as their scatter shows it.
func meanAndVariance(values, weights []float64) (mean, variance float64) {
	mean = stat.Mean(values, weights)
	total := floats.Sum(weights)
	count := float64(len(values))
	for i, value := range values {
		influence := (value - mean) * weights[i] / total
		variance += influence * influence * count / (count - 1)
	}
	return mean, variance
}

// sliceRows divides the rows that hold an object into slices. It returns nil unless the object has about the same mass in all views.
func sliceRows(rows []massRow) (parts []massSlice) {
	const faint, steady = 0.1, 0.15 // as shares of the heaviest row's mass, and of the whole mass
	means := make([]float64, len(rows))
	for r, row := range rows {
		means[r] = stat.Mean(row.masses, nil)
	}
	var held []int
	for r := 1; r < len(rows)-1; r++ {
		if math.Abs(means[r]) > faint*floats.Norm(means, math.Inf(1)) {
			held = append(held, r)
		}
	}
	if len(held) < stripCount {
		return nil
	}
	views := len(rows[0].masses)
	totals := make([]float64, views)
	for _, r := range held {
		floats.Add(totals, rows[r].masses)
	}
	total, deviation := stat.MeanStdDev(totals, nil)
	if !(deviation < steady*math.Abs(total)) {
		return nil
	}
	for strip := range stripCount {
		run := held[strip*len(held)/stripCount : (strip+1)*len(held)/stripCount]
		part := massSlice{shifts: [2][]float64{make([]float64, views), make([]float64, views)}}
		masses := make([]float64, views)
		for _, r := range run {
			rise := (means[r+1] - means[r-1]) / (rows[r+1].y - rows[r-1].y)
			for i, mass := range rows[r].masses {
				part.shifts[1][i] -= rise * (mass*total/totals[i] - means[r])
			}
			part.weights[1] += rise * rise
			part.y += rows[r].y / float64(len(run))
			floats.Add(masses, rows[r].masses)
			floats.Add(part.shifts[0], rows[r].moments)
		}
		floats.Div(part.shifts[0], masses)
		floats.Scale(1/part.weights[1], part.shifts[1])
		part.weights[0] = floats.Dot(masses, masses)
		parts = append(parts, part)
	}
	return parts
}

// massRow is one line across the tilt axis, in all of a model's aligned views.
//
// The rays of a row stay in one slice of the specimen.
// So if that slice lies wholly in the field, the row has the same mass in every view, and its centre of mass moves as a point does.
type massRow struct {
	y       float64
	masses  []float64 // in each view, above the level at the row's ends
	moments []float64 // of those masses, about the axis
}

// massRows returns, from the lowest y, the rows of which every view shows the greater part.
func (p *pyramid) massRows(model *tiltModel) (rows []massRow) {
	const side = 128 // pixels; the views are binned to about this side
	binning := max(1, int(max(p.size[0], p.size[1]))/side)
	step := float64(binning)
	for y := (step - model.field[1]) / 2; y < model.field[1]/2; y += step {
		rows = append(rows, massRow{y, make([]float64, len(model.views)), make([]float64, len(model.views))})
	}
	p.pool.For(len(model.views), func(_, i int) {
		view := imageops.ViewOf(p.stack, model.views[i].index).Binned(binning)
		place := model.unstretched().placement(&model.views[i])
		for _, row := range rows {
			var first float64
			var line []float64
			for x := -model.field[0] / 2; x < model.field[0]/2; x += step {
				if rawX, rawY := place(x, row.y); math.Abs(rawX) < p.size[0]/2-step && math.Abs(rawY) < p.size[1]/2-step {
					line = append(line, float64(view.LinearAt(rawX/step, rawY/step)))
					first = x - float64(len(line)-1)*step
				}
			}
			row.masses[i] = math.NaN()
			if float64(len(line))*step > 0.6*model.field[0] {
				row.masses[i], row.moments[i] = weighLine(line, first, step)
			}
		}
	})
	return slices.DeleteFunc(rows, func(row massRow) bool { return floats.HasNaN(row.masses) })
}

// weighLine returns the mass and the moment of a line's values above a straight baseline between its ends.
// The values lie a step apart, from the position first.
func weighLine(line []float64, first, step float64) (mass, moment float64) {
	end := max(1, len(line)/8)
	left, right := stat.Mean(line[:end], nil), stat.Mean(line[len(line)-end:], nil)
	for at := end; at < len(line)-end; at++ {
		value := line[at] - left - (right-left)*(float64(at)-float64(end-1)/2)/float64(len(line)-end)
		mass += value
		moment += value * (first + float64(at)*step)
	}
	return mass, moment
}
