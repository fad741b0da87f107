package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/recon/evidence"
)

// marker is a tracked bead in the aligned views of a model.
type marker struct {
	track   beadTrack
	seen    *mat.VecDense // u and v in each aligned view that shows it
	rays    *mat.Dense    // projects the bead's x, y and z to each u and v
	weights []float64     // of each u and v
}

func newMarker(model *tiltModel, track beadTrack) *marker {
	rows := 2 * len(track.sightings)
	m := &marker{track, mat.NewVecDense(rows, nil), mat.NewDense(rows, 3, nil), slices.Repeat([]float64{1}, rows)}
	for s, sighting := range track.sightings {
		view := &model.views[sighting.view]
		sin, cos := sincos(model.angleOf(view))
		u, v := model.aligned(view, sighting.raw)
		m.seen.SetVec(2*s, u)
		m.seen.SetVec(2*s+1, v)
		m.rays.SetRow(2*s, []float64{cos, 0, sin})
		m.rays.SetRow(2*s+1, []float64{0, 1, 0})
	}
	return m
}

// unexplained returns the residual of each column of changes to u and v, after the bead has been moved to fit that column.
func (m *marker) unexplained(changes mat.Matrix) *mat.Dense {
	var weighted, normal, sums, moves, left mat.Dense
	weighted.Mul(m.rays.T(), mat.NewDiagDense(len(m.weights), m.weights))
	normal.Mul(&weighted, m.rays)
	sums.Mul(&weighted, changes)
	if moves.Solve(&normal, &sums) != nil { // The bead's depth is undetermined if all of its views have one angle.
		return mat.DenseCopyOf(changes)
	}
	left.Mul(m.rays, &moves)
	left.Sub(changes, &left)
	return &left
}

// motions returns how far a unit of each mode moves each u and v.
func (m *marker) motions(modes []mode) *mat.Dense {
	motions := mat.NewDense(m.seen.Len(), len(modes), nil)
	for s, sighting := range m.track.sightings {
		for column, mode := range modes {
			if mode.shifts != nil {
				motions.Set(2*s+mode.axis, column, -mode.shifts[sighting.view])
			} else {
				motions.Set(2*s, column, mode.turn*m.seen.AtVec(2*s+1))
				motions.Set(2*s+1, column, -mode.turn*m.seen.AtVec(2*s))
			}
		}
	}
	return motions
}

// fitBeads returns the amounts of the modes that fit the beads best. Sightings far from their tracks count for little.
// The variances come from the disagreement between beads, since matter near a bead displaces it alike in many views.
func fitBeads(model *tiltModel, tracks []beadTrack, modes []mode) (found estimate) {
	const rounds = 3
	const finest = 0.03 // the least deviation of a sighting, in pixels
	var markers []*marker
	for _, track := range tracks {
		markers = append(markers, newMarker(model, track))
	}
	amounts := mat.NewVecDense(len(modes), nil)
	gradients := mat.NewDense(len(markers), len(modes), nil)
	var inverse mat.Dense
	var deviation float64
	for range rounds {
		residuals := make([][]float64, len(markers))
		for bead, m := range markers {
			var moved mat.VecDense
			moved.MulVec(m.motions(modes), amounts)
			moved.AddVec(&moved, m.seen)
			residuals[bead] = mat.Col(nil, 0, m.unexplained(&moved))
		}
		deviation = max(finest, robustDeviation(slices.Concat(residuals...)))
		// A ridge of a hundredth of a sighting keeps a view that shows no bead in place.
		curvature := mat.DenseCopyOf(mat.NewDiagDense(len(modes), slices.Repeat([]float64{float64(len(model.views)) / 100}, len(modes))))
		gradient := mat.NewVecDense(len(modes), nil)
		for bead, m := range markers {
			for row, residual := range residuals[bead] {
				m.weights[row] = robustWeight(residual / deviation)
			}
			own, ownGradient := m.equations(modes, residuals[bead])
			curvature.Add(curvature, own)
			gradient.AddVec(gradient, ownGradient)
			gradients.SetRow(bead, ownGradient.RawVector().Data)
		}
		_ = inverse.Inverse(curvature) // It is positive definite.
		var step mat.VecDense
		step.MulVec(&inverse, gradient)
		amounts.SubVec(amounts, &step)
	}
	var influences mat.Dense
	influences.Mul(gradients, &inverse)
	found.amounts = amounts.RawVector().Data
	for m := range modes {
		influence := mat.Col(nil, m, &influences)
		scatter := max(floats.Dot(influence, influence), deviation*deviation*inverse.At(m, m))
		found.variances = append(found.variances, scatter*float64(len(markers))/float64(len(markers)-1))
	}
	return found
}

// equations returns the curvature and the gradient, with respect to the modes, of half of the bead's weighted squared residuals.
func (m *marker) equations(modes []mode, residuals []float64) (*mat.Dense, *mat.VecDense) {
	motions := m.unexplained(m.motions(modes))
	weighted := mat.DenseCopyOf(motions)
	for row, weight := range m.weights {
		floats.Scale(weight, weighted.RawRowView(row))
	}
	var curvature mat.Dense
	var gradient mat.VecDense
	curvature.Mul(weighted.T(), motions)
	gradient.MulVec(weighted.T(), mat.NewVecDense(len(residuals), residuals))
	return &curvature, &gradient
}

// reportedTracks returns where each bead was found in the aligned views, and where the model puts it.
func reportedTracks(model *tiltModel, tracks []beadTrack) (beads []evidence.BeadTrack) {
	for _, track := range tracks {
		m := newMarker(model, track)
		residuals := m.unexplained(m.seen)
		bead := evidence.BeadTrack{Radius: track.radius}
		for s, sighting := range track.sightings {
			u, v := m.seen.AtVec(2*s), m.seen.AtVec(2*s+1)
			bead.Sightings = append(bead.Sightings, evidence.BeadSighting{
				View:   model.views[sighting.view].index,
				Found:  [2]float64{u, v},
				Fitted: [2]float64{u - residuals.At(2*s, 0), v - residuals.At(2*s+1, 0)},
			})
		}
		beads = append(beads, bead)
	}
	return beads
}

// boundMisfitsByBeads lowers each view's misfit to the residual of its beads, which doesn't depend on the specimen's shape.
func (d *drift) boundMisfitsByBeads() {
	distances := make([][]float64, len(d.misfits))
	for _, track := range d.tracks {
		m := newMarker(d.model, track)
		residuals := m.unexplained(m.seen)
		for s, sighting := range track.sightings {
			distances[sighting.view] = append(distances[sighting.view], math.Hypot(residuals.At(2*s, 0), residuals.At(2*s+1, 0)))
		}
	}
	for i, ofView := range distances {
		if len(ofView) >= leastBeads {
			d.misfits[i] = min(d.misfits[i], rootMeanSquare(ofView))
		}
	}
}
