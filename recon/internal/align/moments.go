package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// Row is one line across the tilt axis, in all of a model's aligned views. Its lengths are in the stack's pixels.
//
// The rays of a row stay in one slice of the specimen. So if that slice lies whole in the field, the row has the
// same mass in every view, and its centre of mass moves as a point does.
type Row struct {
	Y       float64
	Masses  []float64 // above the level at the row's ends
	Moments []float64 // of those masses, about the axis
}

// Rows returns those that most of every view shows, from the lowest y.
func (v *Views) Rows(stack *mrcio.Volume, model *Model) (rows []Row) {
	const side = 128 // about which the views are binned to
	binning := max(1, int(max(v.size[0], v.size[1]))/side)
	step := float64(binning)
	for y := (step - model.Field[1]) / 2; y < model.Field[1]/2; y += step {
		rows = append(rows, Row{y, make([]float64, len(model.Views)), make([]float64, len(model.Views))})
	}
	v.pool.For(len(model.Views), func(_, i int) {
		view := imageops.ViewOf(stack, model.Views[i].Index).Binned(binning)
		place := model.unstretched().placement(&model.Views[i])
		for _, row := range rows {
			var first float64
			var line []float64
			for x := -model.Field[0] / 2; x < model.Field[0]/2; x += step {
				if rawX, rawY := place(x, row.Y); math.Abs(rawX) < v.size[0]/2-step && math.Abs(rawY) < v.size[1]/2-step {
					line = append(line, float64(view.LinearAt(rawX/step, rawY/step)))
					first = x - float64(len(line)-1)*step
				}
			}
			row.Masses[i] = math.NaN()
			if float64(len(line))*step > 0.6*model.Field[0] {
				row.Masses[i], row.Moments[i] = weighLine(line, first, step)
			}
		}
	})
	return slices.DeleteFunc(rows, func(row Row) bool { return floats.HasNaN(row.Masses) })
}

// weighLine returns the mass and the moment of a line's values above a slope between its ends. The first value lies at some x.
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
