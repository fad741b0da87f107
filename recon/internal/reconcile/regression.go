package reconcile

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// The terms that can be added to an estimate. Each but the first is the back-projection of filtered data:
// of the estimate's residual or of its own prediction, through the sharp filter or the smooth one.
const (
	estimateTerm = iota
	sharpResidual
	smoothResidual
	sharpPrediction
	smoothPrediction
	termCount
)

// change says how much of each term is added to an estimate, in one shell.
type change [termCount]float64

// clearGain is a χ² that chance hardly ever reaches.
const clearGain = 8

// chanceGain is the χ² that a shell's two filters gain on pure noise, just by being fitted.
const chanceGain = 2

// regression holds, for each shell, how well the terms predict the held-out data.
type regression [ScaleCount]shell

// shell holds sums over one shell. The error is the held-out data less the estimate's prediction.
type shell struct {
	products  [termCount][termCount]float64
	withError [termCount]float64 // each term's product with the error, in the held-out lines
	error     float64            // the error's energy
	// variance / weight is the variance of withError under noise alone, for a term of unit energy.
	variance, weight float64
}

// add compares each term's prediction of the held-out data with the estimate's error, in the given lines of y.
// A nil term stands for zeros. The volumes are overwritten.
func (r *regression) add(ctx context.Context, pool *parallel.Pool, held dataset, terms [termCount]*mrcio.Volume, residual *mrcio.Volume,
	lines []int) error {
	unseen := inLines(residual, lines)
	factor := float64(residual.NY) / float64(len(lines))
	// The lines stand for the whole by their share of the specimen, which may be larger than their share of the height.
	if within := imageops.Energy(inLines(terms[estimateTerm], lines).Data); within > 0 {
		factor = min(factor, imageops.Energy(terms[estimateTerm].Data)/within)
	}
	imageops.Rescale(unseen, factor, 0)
	for _, values := range append(terms[:], residual, unseen) {
		if values == nil {
			continue
		}
		if err := held.transform(ctx, values); err != nil {
			return err
		}
	}
	sections := make([]regression, residual.NZ)
	pool.For(residual.NZ, func(_, section int) {
		for i, index := range held.shells(residual, section) {
			s := &sections[section][index]
			at := section*residual.NX*residual.NY + i
			var values [termCount]float64
			for a, term := range terms {
				if term != nil {
					values[a] = float64(term.Data[at])
				}
				s.withError[a] += values[a] * float64(unseen.Data[at])
				for b := range a + 1 {
					s.products[a][b] += values[a] * values[b]
				}
			}
			// The error is strongest where the residual is, so its mean would understate the noise.
			weight := values[sharpResidual] * values[sharpResidual]
			squared := float64(residual.Data[at] * residual.Data[at])
			s.variance += factor * weight * squared
			s.weight += weight
			s.error += squared
		}
	})
	for _, section := range sections {
		for index, s := range section {
			r[index].add(s)
		}
	}
	return nil
}

// inLines returns a copy of some values that is 0 outside some lines of y.
func inLines(values *mrcio.Volume, lines []int) *mrcio.Volume {
	kept := imageops.BoxOf(values).NewVolume()
	for z := range values.NZ {
		for _, y := range lines {
			copy(kept.Section(z)[y*values.NX:][:values.NX], values.Section(z)[y*values.NX:])
		}
	}
	return kept
}

// add adds another shell's sums, which need hold only the lower triangle of their products.
func (s *shell) add(other shell) {
	s.variance += other.variance
	s.weight += other.weight
	s.error += other.error
	for a := range termCount {
		s.withError[a] += other.withError[a]
		for b := range termCount {
			s.products[a][b] += other.products[max(a, b)][min(a, b)]
		}
	}
}

func (s *shell) product(a, b change) (sum float64) {
	for i, row := range s.products {
		sum += a[i] * floats.Dot(row[:], b[:])
	}
	return sum
}

// gain returns how much a change lowers the error's energy.
func (s *shell) gain(c change) float64 { return 2*floats.Dot(c[:], s.withError[:]) - s.product(c, c) }

// predicted returns the share of the held-out data that is predicted after a change.
// It is negative for a volume that does worse than an empty one.
func (s *shell) predicted(c change) float64 {
	empty := s.gain(change{estimateTerm: -1})
	return (s.gain(c) - empty) / max(s.error-empty, s.error, math.SmallestNonzeroFloat32)
}

// best returns the change that gains most, among a start plus any positive amounts of some directions.
func (s *shell) best(start change, directions ...change) change {
	best := start
	for subset := 1; subset < 1<<len(directions); subset++ {
		var used []change
		for i, direction := range directions {
			if subset>>i&1 == 1 {
				used = append(used, direction)
			}
		}
		normal := mat.NewSymDense(len(used), nil)
		amounts := mat.NewVecDense(len(used), nil)
		for a, direction := range used {
			for b := range a {
				normal.SetSym(a, b, s.product(direction, used[b]))
			}
			normal.SetSym(a, a, 1.001*s.product(direction, direction))
			amounts.SetVec(a, floats.Dot(direction[:], s.withError[:])-s.product(direction, start))
		}
		if amounts.SolveVec(normal, amounts) != nil || mat.Min(amounts) < 0 {
			continue
		}
		trial := start
		for a, direction := range used {
			floats.AddScaled(trial[:], amounts.AtVec(a), direction[:])
		}
		if s.gain(trial) > s.gain(best) {
			best = trial
		}
	}
	return best
}

// bestFilter returns the change that puts the best linear filter of the data in the estimate's place.
func (s *shell) bestFilter() change {
	return s.best(change{estimateTerm: -1}, change{sharpResidual: 1, sharpPrediction: 1}, change{smoothResidual: 1, smoothPrediction: 1})
}

// choose returns how much of the residual to add. The amount shrinks to 0 as its gain falls to the χ² that is put down to chance.
func (s *shell) choose(chance float64) change {
	best := s.best(change{}, change{sharpResidual: 1}, change{smoothResidual: 1})
	if !(s.variance > 0 && s.gain(best) > 0) {
		return change{}
	}
	floats.Scale(max(0, 1-chance*s.variance/s.weight/s.gain(best)), best[:])
	return best
}

// prefersFilters reports whether the best linear filters predict clearly more than the corrected estimate, over the shells
// of detail. The coarsest shells don't count, since frost and uneven light are stronger there than a specimen.
func (r *regression) prefersFilters() bool {
	const coarseShells = 2
	var advantage, chance float64
	for _, s := range r[coarseShells:] {
		if s.variance > 0 {
			// Only a clear gain counts for the estimate. With enough residual, even a useless one would pass for a filter.
			advantage += s.gain(s.bestFilter()) - s.gain(s.choose(clearGain))
			chance += chanceGain * s.variance / s.weight
		}
	}
	return advantage > chance
}
