package align

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// mode is one way in which all views can move together. A unit of it moves them by a pixel, as a root mean square.
type mode struct {
	terms []float64 // what a unit adds to each of [tiltModel.terms]
	// A mode that shifts the views has an axis, 0 across the tilt axis or 1 along it, and a shift for each view.
	axis   int
	shifts []float64
	turn   float64 // radians; only the mode that turns the tilt axis has this
	// isSoft marks a mode that moves neighbours alike, so that it changes the sharpness far less than shifts of single views do.
	isSoft bool
}

func (m mode) isAcross() bool { return m.shifts != nil && m.axis == 0 }

// modeGroup is a half-open range of modes that are weighed against their noise together.
type modeGroup struct{ from, to int }

// newModes returns the shifts across the axis and then those along it, each from the smoothest to the roughest, and last the
// turn of the axis. The first mode moves the axis sideways. A motion of the whole specimen changes nothing, so it is no
// mode. Filling is the share of the field that holds the specimen.
func newModes(model *tiltModel, filling float64) (modes []mode, groups []modeGroup) {
	softModes := [2]int{5, 2}
	for axis, firstGroup := range [2]int{1, 2} {
		first := len(modes)
		for order, shifts := range shiftPolynomials(model, axis) {
			terms := model.change(func(model *tiltModel) {
				for i, shift := range shifts {
					var move [2]float64
					move[axis] = shift
					model.move(&model.views[i], move[0], move[1])
				}
			})
			modes = append(modes, mode{terms: terms, axis: axis, shifts: shifts, isSoft: order < softModes[axis]})
		}
		for from, size := first, firstGroup; from < len(modes); from, size = from+size, from+size-first {
			groups = append(groups, modeGroup{from: from, to: min(from+size, len(modes))})
		}
	}
	// A turn counts by how far it moves the specimen, which may fill little of the field.
	radius := math.Hypot(model.field[0], model.field[1]) * math.Sqrt(min(max(filling, 0.05), 1)/12)
	turn := model.change(func(model *tiltModel) { model.shared[termAxis] += 180 / math.Pi / radius })
	groups = append(groups, modeGroup{from: len(modes), to: len(modes) + 1})
	return append(modes, mode{terms: turn, turn: 1 / radius, isSoft: true}), groups
}

// change returns what an edit would add to each of [tiltModel.terms]. It leaves the model as it is.
func (m *tiltModel) change(edit func(*tiltModel)) []float64 {
	edited := m.clone()
	edit(edited)
	before := m.terms()
	change := make([]float64, len(before))
	for i, term := range edited.terms() {
		change[i] = *term - *before[i]
	}
	return change
}

// shiftPolynomials returns orthogonal patterns of shifts along one axis, from the smoothest in the tilt angle to the roughest.
// All are orthogonal to the shifts that a motion of the specimen causes.
func shiftPolynomials(model *tiltModel, axis int) (polynomials [][]float64) {
	count := len(model.views)
	basis := mat.NewDense(count, count, nil)
	for i := range count {
		row := basis.RawRowView(i)
		for order := range row {
			row[order] = cosineWave(order, i, count)
		}
		if axis == 0 {
			row[1], row[2] = sincos(model.angleOf(&model.views[i]))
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

// add adds a multiple of a change to [tiltModel.terms].
func (m *tiltModel) add(factor float64, change []float64) {
	for i, term := range m.terms() {
		*term += factor * change[i]
	}
}

// smoothParts returns the parts of the views' rotations, magnifications and distortions that change slowly with the angle,
// each as a change of [tiltModel.terms]. It omits parts that are 0.
func smoothParts(model *tiltModel) (parts [][]float64) {
	count := len(model.views)
	for _, kind := range [][2]int{
		{termRotation, termRotation + 1},
		{termMagnification, termMagnification + 1},
		{termStretch, viewTermCount},
	} {
		part := make([]float64, len(model.terms()))
		for order := range min(5, count/4) {
			wave := make([]float64, count)
			for i := range wave {
				wave[i] = cosineWave(order, i, count)
			}
			for term := kind[0]; term < kind[1]; term++ {
				share := 0.0
				for i, view := range model.views {
					share += view.terms[term] * wave[i] / floats.Dot(wave, wave)
				}
				for i := range count {
					part[i*viewTermCount+term] += share * wave[i]
				}
			}
		}
		if floats.Norm(part, 1) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// cosineWave returns one view's value of a wave that makes order half cycles over all views.
// Waves of different orders are orthogonal.
func cosineWave(order, view, views int) float64 {
	return math.Cos(float64(order) * math.Pi * (float64(view) + 0.5) / float64(views))
}

// terms returns the terms that a [focus] can fit, in the order of its gradients: those of each view, and then the axis.
func (m *tiltModel) terms() (terms []*float64) {
	for i := range m.views {
		for term := range viewTermCount {
			terms = append(terms, &m.views[i].terms[term])
		}
	}
	return append(terms, &m.shared[termAxis])
}
