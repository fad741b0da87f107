package align

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// termFreedom holds the deviation of each term's Gaussian prior, whose mean is 0. A term with a deviation of 0 is held at 0.
type termFreedom struct {
	view   [viewTermCount]float64
	shared [sharedTermCount]float64
}

// withSlopes returns the freedom with the slab's two slopes freed as well.
func (f termFreedom) withSlopes() termFreedom {
	f.shared[termOffset], f.shared[termXAxisTilt] = 20, 10
	return f
}

// safeShare is the share of a Newton step that doesn't overshoot, although the curvature is predicted and not measured.
const safeShare = 0.75

// equations holds the gradient and the curvature of the log-likelihood with respect to some of a model's terms: each view's,
// and then the shared ones. The cells are coloured as a chequerboard, and each colour has its own sums for cross-validation.
type equations struct {
	model                  *tiltModel
	viewTerms, sharedTerms []int
	gradients              [2][]float64
	curvatures             [2][]float64 // [term][term]; only the upper triangle is complete
}

// freeTerms returns the indices of the deviations that are above 0.
func freeTerms(deviations []float64) (terms []int) {
	for term, deviation := range deviations {
		if deviation > 0 {
			terms = append(terms, term)
		}
	}
	return terms
}

// equations returns the equations for the terms that are free.
func (m *measurement) equations(model *tiltModel, freedom termFreedom) *equations {
	e := &equations{model: model, viewTerms: freeTerms(freedom.view[:]), sharedTerms: freeTerms(freedom.shared[:])}
	motions := make([][cells][2][]float64, len(model.views))
	m.grid.pool.For(len(motions), func(_, i int) { motions[i] = e.motions(&m.grid, i) })
	m.grid.pool.For(2, func(_, colour int) {
		e.gradients[colour] = make([]float64, e.size())
		e.curvatures[colour] = make([]float64, e.size()*e.size())
		motion := make([][]float64, len(motions))
		for cell := range cells {
			for axis := 0; axis < 2 && (cell+cell/cellsAcross)%2 == colour; axis++ {
				for i := range motion {
					motion[i] = motions[i][cell][axis]
				}
				e.add(m, colour, cell, axis, motion)
			}
		}
	})
	return e
}

func (e *equations) size() int { return len(e.model.views)*len(e.viewTerms) + len(e.sharedTerms) }

// motions returns how far a unit of each term moves each cell of view i, in the grid's pixels along x and y.
// The view's own terms come first, and then the shared ones.
func (e *equations) motions(f *grid, i int) (motions [cells][2][]float64) {
	const nudge = 1e-5
	model := *e.model
	view := e.model.views[i]
	binning := f.pixel()
	var terms []*float64
	for _, term := range e.viewTerms {
		terms = append(terms, &view.terms[term])
	}
	for _, term := range e.sharedTerms {
		terms = append(terms, &model.shared[term])
	}
	var places [cells][2]float64
	var steps [cells][2][2]float64 // the step in the raw view for one pixel of the grid
	place := model.placement(&view)
	for cell := range cells {
		x, y := f.inCell(cell, 0.5, 0.5)
		rawX, rawY := place(x*binning, y*binning)
		rightX, rightY := place((x+1)*binning, y*binning)
		downX, downY := place(x*binning, (y+1)*binning)
		places[cell] = [2]float64{rawX, rawY}
		steps[cell] = [2][2]float64{{rightX - rawX, downX - rawX}, {rightY - rawY, downY - rawY}}
		motions[cell] = [2][]float64{make([]float64, len(terms)), make([]float64, len(terms))}
	}
	for t, term := range terms {
		before := *term
		*term += nudge
		place = model.placement(&view)
		for cell := range cells {
			x, y := f.inCell(cell, 0.5, 0.5)
			rawX, rawY := place(x*binning, y*binning)
			motion := tomo.Unturned(mrcio.Transform{A: steps[cell]}, (rawX-places[cell][0])/nudge, (rawY-places[cell][1])/nudge)
			motions[cell][0][t], motions[cell][1][t] = motion[0], motion[1]
		}
		*term = before
	}
	return motions
}

// add adds the pulls and the ties of one cell along one axis. Motion is [view][term].
// Only the differences between the views' motions count.
func (e *equations) add(m *measurement, colour, cell, axis int, motion [][]float64) {
	n := len(motion)
	own := len(e.viewTerms)
	size := e.size()
	gradient, curvature := e.gradients[colour], e.curvatures[colour]
	// An edge pulls all views the same way, which says nothing about their relative positions. So the common pull is removed.
	stiffnesses := make([]float64, n)
	common := 0.0
	total := math.SmallestNonzeroFloat64
	for i := range n {
		stiffnesses[i] = m.stiffness(i, cell, axis)
		total += stiffnesses[i]
		if stiffnesses[i] > 0 {
			common += m.pulls[i][cell][axis]
		}
	}
	ties := make([]float64, n)
	shared := make([]float64, len(e.sharedTerms))
	for i, moved := range motion {
		if stiffnesses[i] == 0 {
			continue
		}
		clear(ties)
		for j, tie := range m.ties.stiffness[axis][i*n:][:n] {
			if j != i && stiffnesses[j] > 0 {
				ties[j] = -tie * m.cover[i][cell] * m.cover[j][cell] * m.grid.cellArea()
				ties[i] -= ties[j]
			}
		}
		clear(shared)
		for j, tie := range ties {
			for t, value := range motion[j][own:] {
				shared[t] += tie * value
			}
		}
		pull := m.pulls[i][cell][axis] - common*(stiffnesses[i]/total)
		for t, value := range moved {
			index := i*own + t
			if t >= own {
				index = (n-1)*own + t
			}
			row := curvature[index*size:][:size]
			gradient[index] += pull * value
			for s, tied := range shared {
				row[n*own+s] += value * tied
			}
			for j := i; j < n && t < own && math.Abs(value) > 1e-6; j++ {
				factor := value * ties[j]
				part := row[j*own:][:own]
				for s, other := range motion[j][:own] {
					part[s] += factor * other
				}
			}
		}
	}
}

// terms returns the model's terms in the equations' order, and the deviation of each one's prior.
func (e *equations) terms(freedom termFreedom) (terms []*float64, deviations []float64) {
	for i := range e.model.views {
		for _, term := range e.viewTerms {
			terms = append(terms, &e.model.views[i].terms[term])
			deviations = append(deviations, freedom.view[term])
		}
	}
	for _, term := range e.sharedTerms {
		terms = append(terms, &e.model.shared[term])
		deviations = append(deviations, freedom.shared[term])
	}
	return terms, deviations
}

// solve returns the most probable change of each term, given the cells of some colours. A term that is not free goes back to 0.
func (e *equations) solve(freedom termFreedom, colours ...int) []float64 {
	terms, deviations := e.terms(freedom)
	size := e.size()
	free := freeTerms(deviations)
	change := make([]float64, e.size())
	curvature := func(a, b int) (sum float64) {
		for _, colour := range colours {
			sum += e.curvatures[colour][min(a, b)*size+max(a, b)]
		}
		return sum
	}
	system := mat.NewSymDense(len(free), nil)
	gradient := mat.NewVecDense(len(free), nil)
	for row, a := range free {
		for column := row; column < len(free); column++ {
			system.SetSym(row, column, curvature(a, free[column]))
		}
		sum := -*terms[a] / (deviations[a] * deviations[a])
		for _, colour := range colours {
			sum += e.gradients[colour][a]
		}
		gradient.SetVec(row, sum)
	}
	for b, term := range terms {
		if deviations[b] == 0 && *term != 0 {
			change[b] = -*term
			for row, a := range free {
				gradient.SetVec(row, gradient.AtVec(row)-curvature(a, b)*change[b])
			}
		}
	}
	// Where views show different parts, the curvature may not be positive until it is damped.
	for damping := 1e-6; damping < 1e3; damping *= 10 {
		for row, a := range free {
			system.SetSym(row, row, curvature(a, a)+damping*math.Abs(curvature(a, a))+1/(deviations[a]*deviations[a]))
		}
		var factors mat.Cholesky
		if factors.Factorize(system) {
			_ = factors.SolveVecTo(gradient, gradient) // The error only warns of terms on different scales.
			for row, a := range free {
				change[a] = gradient.AtVec(row)
			}
			break
		}
	}
	return change
}

// apply moves the model by a share of the Newton step, or by less if the step would turn the slab or the axis far.
func (e *equations) apply(freedom termFreedom, share float64) {
	const widestTurn = 5 // degrees
	terms, _ := e.terms(freedom)
	change := e.solve(freedom, 0, 1)
	for i, term := range e.sharedTerms {
		if term < termCurve {
			share = min(share, widestTurn/math.Abs(change[e.size()-len(e.sharedTerms)+i]))
		}
	}
	for i, term := range terms {
		if step := share * change[i]; !math.IsNaN(step) {
			*term += step
		}
	}
}

// heldOutGain returns by how much the log-likelihood of each colour's cells rises under the terms that are fitted to the
// other colour.
func (e *equations) heldOutGain(freedom termFreedom) (gain float64) {
	for colour := range 2 {
		change := e.solve(freedom, 1-colour)
		size := e.size()
		for a, step := range change {
			row := e.curvatures[colour][a*size:][:size]
			rise := e.gradients[colour][a] - row[a]*step/2
			for b := a + 1; b < size; b++ {
				rise -= row[b] * change[b]
			}
			gain += step * rise
		}
	}
	return gain
}
