package align

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// Freedom is how far each term is expected to lie from 0, as a deviation. A term with none is held at 0.
type Freedom struct {
	View   [ViewTerms]float64
	Shared [SharedTerms]float64
}

// Level frees what says how the slab lies.
func (f Freedom) Level() Freedom {
	f.Shared[Offset], f.Shared[XAxisTilt] = 20, 10
	return f
}

// SafeShare is the share of a step that doesn't overshoot, given that the curvature comes from a model.
const SafeShare = 0.75

// Equations are the log-likelihood's slope and curvature in some of a model's terms: each view's, and
// then the shared ones. They are kept apart for the black and the white cells of a chequerboard.
type Equations struct {
	model                  *Model
	viewTerms, sharedTerms []int
	slopes                 [2][]float64
	curvatures             [2][]float64 // [term][term]; only the upper triangle is whole
}

func freeTerms(deviations []float64) (terms []int) {
	for term, deviation := range deviations {
		if deviation > 0 {
			terms = append(terms, term)
		}
	}
	return terms
}

// Equations are for the terms that have any freedom.
func (e *Evidence) Equations(model *Model, freedom Freedom) *Equations {
	q := &Equations{model: model, viewTerms: freeTerms(freedom.View[:]), sharedTerms: freeTerms(freedom.Shared[:])}
	motions := make([][cells][2][]float64, len(model.Views))
	e.frame.pool.For(len(motions), func(_, i int) { motions[i] = q.motions(&e.frame, i) })
	e.frame.pool.For(2, func(_, colour int) {
		q.slopes[colour], q.curvatures[colour] = make([]float64, q.size()), make([]float64, q.size()*q.size())
		motion := make([][]float64, len(motions))
		for cell := range cells {
			for axis := 0; axis < 2 && (cell+cell/cellsAcross)%2 == colour; axis++ {
				for i := range motion {
					motion[i] = motions[i][cell][axis]
				}
				q.add(e, colour, cell, axis, motion)
			}
		}
	})
	return q
}

func (q *Equations) size() int { return len(q.model.Views)*len(q.viewTerms) + len(q.sharedTerms) }

// motions give how far each term moves a view's cells on the grid: its own terms, and then the shared ones.
func (q *Equations) motions(f *frame, i int) (motions [cells][2][]float64) {
	const nudge = 1e-5
	model, view, binning := *q.model, q.model.Views[i], float64(f.binning)
	var terms []*float64
	for _, term := range q.viewTerms {
		terms = append(terms, &view.Terms[term])
	}
	for _, term := range q.sharedTerms {
		terms = append(terms, &model.Shared[term])
	}
	var places [cells][2]float64
	var steps [cells][2][2]float64 // in the raw view, for a pixel of the grid
	place := model.placement(&view)
	for cell := range cells {
		x, y := f.inCell(cell, 0.5, 0.5)
		rawX, rawY := place(x*binning, y*binning)
		rightX, rightY := place((x+1)*binning, y*binning)
		downX, downY := place(x*binning, (y+1)*binning)
		places[cell], steps[cell] = [2]float64{rawX, rawY}, [2][2]float64{{rightX - rawX, downX - rawX}, {rightY - rawY, downY - rawY}}
		motions[cell] = [2][]float64{make([]float64, len(terms)), make([]float64, len(terms))}
	}
	for t, term := range terms {
		before := *term
		*term += nudge
		place = model.placement(&view)
		for cell := range cells {
			x, y := f.inCell(cell, 0.5, 0.5)
			rawX, rawY := place(x*binning, y*binning)
			motions[cell][0][t], motions[cell][1][t] = solve2(steps[cell], (rawX-places[cell][0])/nudge, (rawY-places[cell][1])/nudge)
		}
		*term = before
	}
	return motions
}

// add takes in one cell along one axis. Only the differences between the views' motions count.
func (q *Equations) add(e *Evidence, colour, cell, axis int, motion [][]float64) {
	n, own, size := len(motion), len(q.viewTerms), q.size()
	slope, curvature := q.slopes[colour], q.curvatures[colour]
	// Edges pull all views the same way, which says nothing of how they lie to each other.
	stiffnesses, common, total := make([]float64, n), 0.0, math.SmallestNonzeroFloat64
	for i := range n {
		stiffnesses[i] = e.stiffness(i, cell, axis)
		total += stiffnesses[i]
		if stiffnesses[i] > 0 {
			common += e.pulls[i][cell][axis]
		}
	}
	ties, shared := make([]float64, n), make([]float64, len(q.sharedTerms))
	for i, moved := range motion {
		if stiffnesses[i] == 0 {
			continue
		}
		clear(ties)
		for j, tie := range e.ties.stiffness[axis][i*n:][:n] {
			if j != i && stiffnesses[j] > 0 {
				ties[j] = -tie * e.cover[i][cell] * e.cover[j][cell] * e.frame.cellArea()
				ties[i] -= ties[j]
			}
		}
		clear(shared)
		for j, tie := range ties {
			for t, value := range motion[j][own:] {
				shared[t] += tie * value
			}
		}
		pull := e.pulls[i][cell][axis] - common*(stiffnesses[i]/total)
		for t, value := range moved {
			index := i*own + t
			if t >= own {
				index = (n-1)*own + t
			}
			row := curvature[index*size:][:size]
			slope[index] += pull * value
			for s, tied := range shared {
				row[n*own+s] += value * tied
			}
			for j := i; j < n && t < own && math.Abs(value) > 1e-6; j++ {
				factor, part := value*ties[j], row[j*own:][:own]
				for s, other := range motion[j][:own] {
					part[s] += factor * other
				}
			}
		}
	}
}

// terms gives the model's terms in the equations' order, and the freedom of each.
func (q *Equations) terms(freedom Freedom) (terms []*float64, deviations []float64) {
	for i := range q.model.Views {
		for _, term := range q.viewTerms {
			terms, deviations = append(terms, &q.model.Views[i].Terms[term]), append(deviations, freedom.View[term])
		}
	}
	for _, term := range q.sharedTerms {
		terms, deviations = append(terms, &q.model.Shared[term]), append(deviations, freedom.Shared[term])
	}
	return terms, deviations
}

// solve returns the likeliest change of each term, given the cells of some colours.
func (q *Equations) solve(freedom Freedom, colours ...int) []float64 {
	terms, deviations := q.terms(freedom)
	size, free, change := q.size(), freeTerms(deviations), make([]float64, q.size())
	curvature := func(a, b int) (sum float64) {
		for _, colour := range colours {
			sum += q.curvatures[colour][min(a, b)*size+max(a, b)]
		}
		return sum
	}
	system, slope := mat.NewSymDense(len(free), nil), mat.NewVecDense(len(free), nil)
	for row, a := range free {
		for column := row; column < len(free); column++ {
			system.SetSym(row, column, curvature(a, free[column]))
		}
		sum := -*terms[a] / (deviations[a] * deviations[a])
		for _, colour := range colours {
			sum += q.slopes[colour][a]
		}
		slope.SetVec(row, sum)
	}
	for b, term := range terms {
		if deviations[b] == 0 && *term != 0 {
			change[b] = -*term
			for row, a := range free {
				slope.SetVec(row, slope.AtVec(row)-curvature(a, b)*change[b])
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
			_ = factors.SolveVecTo(slope, slope) // It complains of terms on different scales, and solves them all the same.
			for row, a := range free {
				change[a] = slope.AtVec(row)
			}
			break
		}
	}
	return change
}

// Apply moves the model a share of the way to the likeliest terms, or less if that turns the slab or the axis far.
func (q *Equations) Apply(freedom Freedom, share float64) {
	const widestTurn = 5 // degrees
	terms, _ := q.terms(freedom)
	change := q.solve(freedom, 0, 1)
	for i, term := range q.sharedTerms {
		if term < Curve {
			share = min(share, widestTurn/math.Abs(change[q.size()-len(q.sharedTerms)+i]))
		}
	}
	for i, term := range terms {
		if step := share * change[i]; !math.IsNaN(step) {
			*term += step
		}
	}
}

// HeldOutGain is how much the log-likelihood of each colour's cells rises with the terms that suit the other's.
func (q *Equations) HeldOutGain(freedom Freedom) (gain float64) {
	for colour := range 2 {
		change, size := q.solve(freedom, 1-colour), q.size()
		for a, step := range change {
			row := q.curvatures[colour][a*size:][:size]
			rise := q.slopes[colour][a] - row[a]*step/2
			for b := a + 1; b < size; b++ {
				rise -= row[b] * change[b]
			}
			gain += step * rise
		}
	}
	return gain
}

// RobustWeight is what a measurement counts for that misses a fit by so many deviations. It is Cauchy's weight.
func RobustWeight(deviations float64) float64 {
	const half = 2.4 // costs normal errors a twentieth of their precision
	return 1 / (1 + deviations*deviations/(half*half))
}
