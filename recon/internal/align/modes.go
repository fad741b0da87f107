package align

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// mode is one way in which all views can move together. A unit of it moves them by a pixel, as a root mean square.
type mode struct {
	terms []float64 // what a unit adds to each of the model's Terms
	// Of a mode that shifts the views: along which axis, and how far for each view.
	axis   int
	shifts []float64
	turn   float64 // of the mode that turns the axis, in radians
	// isSoft marks a mode that moves neighbours alike, so that its curvature is far below that of single views.
	isSoft bool
}

func (m mode) isAcross() bool { return m.shifts != nil && m.axis == 0 }

// modeGroup is a run of modes whose fit is kept or dropped together.
type modeGroup struct{ from, to int }

// newModes returns the shifts across the axis and then along it, each from the smoothest to the roughest, and last the axis.
// The first mode moves the axis sideways. Moving the whole specimen changes nothing, and is no mode.
func (a *aligner) newModes() (modes []mode, groups []modeGroup) {
	softModes := [2]int{5, 2}
	for axis, firstGroup := range [2]int{1, 2} {
		first := len(modes)
		for order, shifts := range a.shiftPolynomials(axis) {
			terms := a.change(func(model *Model) {
				for i, shift := range shifts {
					var move [2]float64
					move[axis] = shift
					model.Move(&model.Views[i], move[0], move[1])
				}
			})
			modes = append(modes, mode{terms: terms, axis: axis, shifts: shifts, isSoft: order < softModes[axis]})
		}
		for from, size := first, firstGroup; from < len(modes); from, size = from+size, from+size-first {
			groups = append(groups, modeGroup{from: from, to: min(from+size, len(modes))})
		}
	}
	// A turn counts by how far it moves the specimen, which may fill little of the field.
	radius := math.Hypot(a.model.Field[0], a.model.Field[1]) * math.Sqrt(min(max(a.filling, 0.05), 1)/12)
	turn := a.change(func(model *Model) { model.Shared[AxisTerm] += 180 / math.Pi / radius })
	groups = append(groups, modeGroup{from: len(modes), to: len(modes) + 1})
	return append(modes, mode{terms: turn, turn: 1 / radius, isSoft: true}), groups
}

// change returns what an edit adds to each of the model's Terms, and leaves the model as it is.
func (a *aligner) change(edit func(*Model)) []float64 {
	edited := a.model.Clone()
	edit(edited)
	before := a.model.Terms()
	change := make([]float64, len(before))
	for i, term := range edited.Terms() {
		change[i] = *term - *before[i]
	}
	return change
}

// shiftPolynomials returns orthogonal shifts of the views along one axis, by rising order in the angle.
// All are orthogonal to the shifts that come of moving the specimen.
func (a *aligner) shiftPolynomials(axis int) (polynomials [][]float64) {
	count := len(a.model.Views)
	basis := mat.NewDense(count, count, nil)
	for i := range count {
		row := basis.RawRowView(i)
		for order := range row {
			row[order] = cosineWave(order, i, count)
		}
		if axis == 0 {
			row[1], row[2] = math.Sincos(a.model.AngleOf(&a.model.Views[i]) * math.Pi / 180)
			row[0], row[2] = row[2], 1
		}
	}
	var factors mat.QR
	var orthogonal mat.Dense
	factors.Factorize(basis)
	factors.QTo(&orthogonal)
	orthogonal.Scale(math.Sqrt(float64(count)), &orthogonal)
	for order := 2 - axis; order < count; order++ {
		polynomials = append(polynomials, mat.Col(nil, order, &orthogonal))
	}
	return polynomials
}

// add adds a multiple of a change to the model's Terms.
func add(model *Model, factor float64, change []float64) {
	for i, term := range model.Terms() {
		*term += factor * change[i]
	}
}

// smoothParts returns the parts of the views' rotations, magnifications and distortions that change slowly with the angle.
// It omits those that are 0.
func (a *aligner) smoothParts() (parts [][]float64) {
	count := len(a.model.Views)
	for _, kind := range [][2]int{
		{Rotation, Rotation + 1},
		{Magnification, Magnification + 1},
		{Stretch, ViewTerms},
	} {
		part := make([]float64, len(a.model.Terms()))
		for order := range min(5, count/4) {
			wave := make([]float64, count)
			for i := range wave {
				wave[i] = cosineWave(order, i, count)
			}
			for term := kind[0]; term < kind[1]; term++ {
				share := 0.0
				for i, view := range a.model.Views {
					share += view.Terms[term] * wave[i] / floats.Dot(wave, wave)
				}
				for i := range count {
					part[i*ViewTerms+term] += share * wave[i]
				}
			}
		}
		if floats.Norm(part, 1) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// cosineWave makes so many half cycles over all views. The waves of different orders are orthogonal.
func cosineWave(order, view, views int) float64 {
	return math.Cos(float64(order) * math.Pi * (float64(view) + 0.5) / float64(views))
}
