package tomo

import (
	"context"

	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// converged is the share of its first energy at which a lane has only rounding left.
const converged = 1e-9

// lanes holds a number for each lane of a band.
type lanes [simd.RowLanes]float64

// solver finds x with (K + damping) x = residual, where K = P G G' P', for each
// lane and for several dampings at the price of one. The correction is G G' P' x.
//
// It is multi-shift conjugate gradients in the inner product of K. That takes the
// same steps as least squares on the volume would, but with vectors the size of the views.
type solver struct {
	corrector *Corrector
	blur      *blur

	residual              []simd.Row   // the input, which solve uses up
	image, imageDirection []simd.Row   // K times the residual, and times the first direction
	solutions, directions [][]simd.Row // for each damping
}

func newSolver(f *Corrector, blur *blur, dampings int) *solver {
	rows := len(f.views)
	s := &solver{corrector: f, blur: blur, residual: imageops.NewBand(rows), image: imageops.NewBand(rows), imageDirection: imageops.NewBand(rows)}
	for range dampings {
		s.solutions, s.directions = append(s.solutions, imageops.NewBand(rows)), append(s.directions, imageops.NewBand(rows))
	}
	return s
}

// correction leaves G G' P' x in the corrector's band of the volume, and returns that.
func (s *solver) correction(x []simd.Row) []simd.Row {
	s.corrector.projector.Backward(s.corrector.volume, x)
	s.blur.apply(s.corrector.volume)
	return s.corrector.volume
}

// solve wants the least damping first. It gives up early if ctx ends.
func (s *solver) solve(ctx context.Context, dampings []lanes, steps int) {
	for i := range dampings {
		clear(s.solutions[i])
		copy(s.directions[i], s.residual)
	}
	s.corrector.projector.Forward(s.image, s.correction(s.residual))
	copy(s.imageDirection, s.image)
	r := newRecurrence(dampings, imageops.BandDot(s.residual, s.image))
	one, least, product := imageops.UniformBand(1), dampings[0].row(1), s.corrector.views
	for step := 1; ctx.Err() == nil; step++ {
		simd.CombineRows(product, one, s.imageDirection, least, s.directions[0])
		lengths := r.stepLengths(imageops.BandDot(product, s.imageDirection))
		s.corrector.pool.For(len(dampings), func(_, i int) {
			simd.CombineRows(s.solutions[i], one, s.solutions[i], lengths[i].row(1), s.directions[i])
		})
		if step >= steps {
			return
		}
		simd.CombineRows(s.residual, one, s.residual, lengths[0].row(-1), product)
		s.corrector.projector.Forward(s.image, s.correction(s.residual))
		betas := r.betas(imageops.BandDot(s.residual, s.image))
		simd.CombineRows(s.imageDirection, one, s.image, betas[0].row(1), s.imageDirection)
		s.corrector.pool.For(len(dampings), func(_, i int) {
			simd.CombineRows(s.directions[i], r.ratios[i].row(1), s.residual, betas[i].row(1), s.directions[i])
		})
	}
}

// recurrence holds the scalars of multi-shift conjugate gradients.
type recurrence struct {
	dampings            []lanes
	energy, firstEnergy lanes
	length, beta        lanes   // the last α and β of the first damping; α is 0 once a lane is done
	ratios, shrinks     []lanes // each damping's residual over the first's, and its last change
}

func newRecurrence(dampings []lanes, energy lanes) *recurrence {
	var ones lanes
	for lane := range ones {
		ones[lane] = 1
	}
	r := &recurrence{dampings: dampings, energy: energy, firstEnergy: energy, length: ones}
	for range dampings {
		r.ratios, r.shrinks = append(r.ratios, ones), append(r.shrinks, ones)
	}
	return r
}

func (r *recurrence) stepLengths(curvature lanes) []lanes {
	lengths := make([]lanes, len(r.dampings))
	for lane, previous := range r.length {
		r.length[lane] = 0
		if previous == 0 || curvature[lane] <= 0 || r.energy[lane] <= converged*max(0, r.firstEnergy[lane]) {
			continue
		}
		length := r.energy[lane] / curvature[lane]
		r.length[lane] = length
		for i := range lengths {
			shift := r.dampings[i][lane] - r.dampings[0][lane]
			shrink := 1 / (1 + length*shift + length*r.beta[lane]/previous*(1-r.shrinks[i][lane]))
			r.shrinks[i][lane] = shrink
			// A damping that has converged stops, before its vectors become denormal and slow.
			r.ratios[i][lane] *= shrink
			if r.ratios[i][lane] < converged {
				r.ratios[i][lane] = 0
			}
			lengths[i][lane] = length * shrink
		}
	}
	return lengths
}

func (r *recurrence) betas(energy lanes) []lanes {
	betas := make([]lanes, len(r.dampings))
	for lane, length := range r.length {
		if length == 0 {
			continue
		}
		r.beta[lane] = energy[lane] / r.energy[lane]
		for i := range betas {
			if r.ratios[i][lane] > 0 {
				betas[i][lane] = r.beta[lane] * r.shrinks[i][lane] * r.shrinks[i][lane]
			}
		}
	}
	r.energy = energy
	return betas
}

func (l *lanes) row(factor float64) *simd.Row {
	var row simd.Row
	for lane, value := range l {
		row[lane] = float32(factor * value)
	}
	return &row
}
