package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/recon/evidence"
)

// marker is a tracked bead, as a model sees it.
type marker struct {
	track   Track
	seen    *mat.VecDense // u and v in each aligned view that shows it
	rays    *mat.Dense    // which take its x, y and z to those
	weights []float64     // of each u and v
}

func newMarker(model *Model, track Track) *marker {
	rows := 2 * len(track.Sightings)
	m := &marker{track, mat.NewVecDense(rows, nil), mat.NewDense(rows, 3, nil), slices.Repeat([]float64{1}, rows)}
	for s, sighting := range track.Sightings {
		view := &model.Views[sighting.View]
		sin, cos := math.Sincos(model.AngleOf(view) * math.Pi / 180)
		u, v := model.Aligned(view, sighting.Raw)
		m.seen.SetVec(2*s, u)
		m.seen.SetVec(2*s+1, v)
		m.rays.SetRow(2*s, []float64{cos, 0, sin})
		m.rays.SetRow(2*s+1, []float64{0, 1, 0})
	}
	return m
}

// unexplained returns what is left of each column of changes to u and v, once the bead has moved to follow it.
func (m *marker) unexplained(changes mat.Matrix) *mat.Dense {
	var weighted, normal, sums, moves, left mat.Dense
	weighted.Mul(m.rays.T(), mat.NewDiagDense(len(m.weights), m.weights))
	normal.Mul(&weighted, m.rays)
	sums.Mul(&weighted, changes)
	if moves.Solve(&normal, &sums) != nil { // All of its views have one angle.
		return mat.DenseCopyOf(changes)
	}
	left.Mul(m.rays, &moves)
	left.Sub(changes, &left)
	return &left
}

// motions returns how a unit of each mode moves the sightings.
func (m *marker) motions(modes []mode) *mat.Dense {
	motions := mat.NewDense(m.seen.Len(), len(modes), nil)
	for s, sighting := range m.track.Sightings {
		for column, mode := range modes {
			if mode.shifts != nil {
				motions.Set(2*s+mode.axis, column, -mode.shifts[sighting.View])
			} else {
				motions.Set(2*s, column, mode.turn*m.seen.AtVec(2*s+1))
				motions.Set(2*s+1, column, -mode.turn*m.seen.AtVec(2*s))
			}
		}
	}
	return motions
}

// fitBeads returns the amounts of the modes that suit the beads best. Sightings far from their tracks count for little.
// The amounts are as uncertain as the beads disagree, since what lies near a bead displaces it alike in many views.
func fitBeads(model *Model, tracks []Track, modes []mode) (found estimate) {
	const rounds = 3
	const finest = 0.03 // the least deviation of a sighting, in pixels
	var markers []*marker
	for _, track := range tracks {
		markers = append(markers, newMarker(model, track))
	}
	amounts := mat.NewVecDense(len(modes), nil)
	slopes := mat.NewDense(len(markers), len(modes), nil)
	var inverse mat.Dense
	var deviation float64
	for range rounds {
		misses := make([][]float64, len(markers))
		for bead, m := range markers {
			var moved mat.VecDense
			moved.MulVec(m.motions(modes), amounts)
			moved.AddVec(&moved, m.seen)
			misses[bead] = mat.Col(nil, 0, m.unexplained(&moved))
		}
		deviation = max(finest, robustDeviation(slices.Concat(misses...)))
		// A view that shows no bead is held by a hundredth of a sighting.
		curvature := mat.DenseCopyOf(mat.NewDiagDense(len(modes), slices.Repeat([]float64{float64(len(model.Views)) / 100}, len(modes))))
		slope := mat.NewVecDense(len(modes), nil)
		for bead, m := range markers {
			for row, miss := range misses[bead] {
				m.weights[row] = RobustWeight(miss / deviation)
			}
			own, ownSlope := m.equations(modes, misses[bead])
			curvature.Add(curvature, own)
			slope.AddVec(slope, ownSlope)
			slopes.SetRow(bead, ownSlope.RawVector().Data)
		}
		_ = inverse.Inverse(curvature) // It is positive definite.
		var step mat.VecDense
		step.MulVec(&inverse, slope)
		amounts.SubVec(amounts, &step)
	}
	var influences mat.Dense
	influences.Mul(slopes, &inverse)
	found.amounts = amounts.RawVector().Data
	for m := range modes {
		influence := mat.Col(nil, m, &influences)
		scatter := max(floats.Dot(influence, influence), deviation*deviation*inverse.At(m, m))
		found.variances = append(found.variances, scatter*float64(len(markers))/float64(len(markers)-1))
	}
	return found
}

// equations returns the curvature and the slope of half of the bead's weighted squared misses, in the modes.
func (m *marker) equations(modes []mode, misses []float64) (*mat.Dense, *mat.VecDense) {
	motions := m.unexplained(m.motions(modes))
	weighted := mat.DenseCopyOf(motions)
	for row, weight := range m.weights {
		floats.Scale(weight, weighted.RawRowView(row))
	}
	var curvature mat.Dense
	var slope mat.VecDense
	curvature.Mul(weighted.T(), motions)
	slope.MulVec(weighted.T(), mat.NewVecDense(len(misses), misses))
	return &curvature, &slope
}

// robustDeviation goes by the median magnitude. It changes the values.
func robustDeviation(values []float64) float64 {
	for i, value := range values {
		values[i] = math.Abs(value)
	}
	slices.Sort(values)
	return 1.48 * values[len(values)/2]
}

// beadTracks says where the model's aligned views show the beads, and where it puts them.
func beadTracks(model *Model, tracks []Track) (beads []evidence.BeadTrack) {
	for _, track := range tracks {
		m := newMarker(model, track)
		misses := m.unexplained(m.seen)
		bead := evidence.BeadTrack{Radius: track.Radius}
		for s, sighting := range track.Sightings {
			u, v := m.seen.AtVec(2*s), m.seen.AtVec(2*s+1)
			bead.Sightings = append(bead.Sightings, evidence.BeadSighting{
				View:   model.Views[sighting.View].Index,
				Found:  [2]float64{u, v},
				Fitted: [2]float64{u - misses.At(2*s, 0), v - misses.At(2*s+1, 0)},
			})
		}
		beads = append(beads, bead)
	}
	return beads
}

// boundMisfitsByBeads lowers a view's misfit to that of its beads, which no shape of the specimen can raise.
func (a *aligner) boundMisfitsByBeads() {
	distances := make([][]float64, len(a.misfits))
	for _, track := range a.tracks {
		m := newMarker(a.model, track)
		misses := m.unexplained(m.seen)
		for s, sighting := range track.Sightings {
			distances[sighting.View] = append(distances[sighting.View], math.Hypot(misses.At(2*s, 0), misses.At(2*s+1, 0)))
		}
	}
	for i, ofView := range distances {
		if len(ofView) >= LeastBeads {
			a.misfits[i] = min(a.misfits[i], rootMeanSquare(ofView))
		}
	}
}
