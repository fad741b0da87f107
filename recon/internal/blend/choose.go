package blend

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/fft"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/scales"
)

// The parts of the mix.
const (
	Network = iota
	Local
	Linear
	parts
)

// Parts is a set of them, a bit for each.
type Parts int

// The sets that a mix may be chosen from.
const (
	Nonlinear Parts = 1<<Network | 1<<Local
	All             = Nonlinear | 1<<Linear
)

// clearGain is the χ² by which other weights must beat the network's estimate as it is.
const clearGain = 12

// Evidence gathers how well each part, made from one half of the data, predicts the other half.
type Evidence [scales.Count]shell

// shell holds sums over one scale. The miss is what the network's estimate leaves of the other half.
type shell struct {
	products [parts][parts]float64
	withMiss [parts]float64 // in the lines that the network didn't learn from
	variance float64        // of withMiss by chance, for a part of unit energy
	weight   float64
	missed   float64 // the miss's energy
}

// Prediction is the other half as each part predicts it, and what the network's part misses of it.
type Prediction struct {
	Parts [parts]*mrcio.Volume
	Miss  *mrcio.Volume
	// Views says that these are stacks, and not WBPs.
	Views bool
}

// Add compares a prediction with its miss, in the given lines of y only. It uses up the volumes.
func (e *Evidence) Add(ctx context.Context, pool *parallel.Pool, p Prediction, lines []int) error {
	predictions, miss, unseen := p.Parts, p.Miss, grid.Copy(p.Miss)
	factor, transform := scales.KeepLines(unseen, lines), fft.CosineOfVolume
	if p.Views {
		transform = fft.CosineOfViews
	}
	for _, v := range append(predictions[:], miss, unseen) {
		if err := transform(ctx, pool, v, false); err != nil {
			return err
		}
	}
	sections := make([]Evidence, miss.NZ)
	pool.For(miss.NZ, func(_, z int) {
		first, kz := z*miss.NX*miss.NY, float64(z)/float64(2*miss.NZ)
		if p.Views {
			kz = 0
		}
		for i, index := range scales.OfCosines(miss.NX, miss.NY, kz) {
			ramp := 1.0
			if p.Views {
				ramp = math.Sqrt(scales.Ramp(float64(i%miss.NX) / float64(2*miss.NX)))
			}
			at := func(v *mrcio.Volume) float64 { return ramp * float64(v.Data[first+i]) }
			s, missed, values := &sections[z][index], at(miss), [parts]float64{at(predictions[0]), at(predictions[1]), at(predictions[2])}
			for a, value := range values {
				s.withMiss[a] += value * at(unseen)
				for b, other := range values {
					s.products[a][b] += value * other
				}
			}
			// The miss is strongest where the linear part is, so its mean would understate the noise.
			weight := values[Linear] * values[Linear]
			s.variance, s.weight, s.missed = s.variance+factor*weight*missed*missed, s.weight+weight, s.missed+missed*missed
		}
	})
	for _, section := range sections {
		for index, s := range section {
			e[index].add(s)
		}
	}
	return nil
}

func (s *shell) add(other shell) {
	s.variance, s.weight, s.missed = s.variance+other.variance, s.weight+other.weight, s.missed+other.missed
	for a := range parts {
		s.withMiss[a] += other.withMiss[a]
		for b := range parts {
			s.products[a][b] += other.products[a][b]
		}
	}
}

// gain is how much less a mix misses than the network's estimate does.
func (s *shell) gain(mix [parts]float64) (gain float64) {
	mix[Network]--
	for a := range parts {
		gain += 2 * mix[a] * s.withMiss[a]
		for b := range parts {
			gain -= mix[a] * mix[b] * s.products[a][b]
		}
	}
	return gain
}

// best is the mix of the allowed parts that misses least. No weight is negative.
func (s *shell) best(allowed Parts) (best [parts]float64) {
	for subset := allowed; subset > 0; subset = (subset - 1) & allowed {
		normal, sums := mat.NewSymDense(parts, nil), mat.NewVecDense(parts, nil)
		var norms, mix [parts]float64
		for a := range parts {
			if subset>>a&1 == 1 && s.products[a][a] > 0 {
				norms[a] = 1 / math.Sqrt(s.products[a][a])
			}
			for b := range a {
				normal.SetSym(a, b, s.products[a][b]*norms[a]*norms[b])
			}
			normal.SetSym(a, a, 1+1e-4)
			sums.SetVec(a, (s.withMiss[a]+s.products[a][Network])*norms[a])
		}
		if sums.SolveVec(normal, sums) != nil {
			continue
		}
		for a := range mix {
			mix[a] = sums.AtVec(a) * norms[a]
		}
		if min(mix[0], mix[1], mix[2]) >= 0 && s.gain(mix) > s.gain(best) {
			best = mix
		}
	}
	return best
}

// Score is the share of the other half, at one scale, that is predicted.
type Score struct{ Network, Filter, Mix float64 }

// share is how much of the other half a mix predicts. It is negative for one that does worse than an empty volume.
func (s *shell) share(mix [parts]float64) float64 {
	none := s.gain([parts]float64{})
	return (s.gain(mix) - none) / max(s.missed-none, s.missed, math.SmallestNonzeroFloat32)
}

// Predicted is the share of the other half that the network's part predicts at each scale, as it is.
func (e *Evidence) Predicted() (shares scales.Curve) {
	for index := range e {
		shares[index] = e[index].share([parts]float64{Network: 1})
	}
	return shares
}

// Choose returns the best weights, and how well they do. They leave the network's
// estimate alone unless a change is clearly better.
func (e *Evidence) Choose(allowed Parts) (w Weights, scores [scales.Count]Score) {
	w = Unchanged()
	for index := range e {
		s := &e[index]
		mix := s.best(allowed)
		if !(s.variance > 0) {
			continue
		}
		trust := max(0, 1-clearGain*s.variance/s.weight/max(s.gain(mix), math.SmallestNonzeroFloat32))
		wedge := min(s.best(1 << Network)[Network], 1)
		if mix[Network] == 0 && trust > 0 {
			trust, wedge = 1, 0
		}
		for a := range mix {
			mix[a] *= trust
		}
		// More than all of the estimate would only undo the projector's own blur.
		mix[Network] = min(mix[Network]+1-trust, 1)
		w.Network[index], w.Local[index], w.Linear[index], w.Wedge[index] = mix[Network], mix[Local], mix[Linear], 1+trust*(wedge-1)
		scores[index] = Score{s.share([parts]float64{Network: 1}), s.share(s.best(1 << Linear)), s.share(mix)}
	}
	return w, scores
}
