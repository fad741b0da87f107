// Package reconcile makes the network's estimate into the result. Each correction is chosen on the
// source's sample, by how well it lets one half of the data predict the other.
package reconcile

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/blend"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/scales"
	"github.com/unwedge/unwedge/recon/internal/specimen"
)

// Run corrects the estimate's volume in place. That of the published recipe is only described, unless the strength is low.
func Run(ctx context.Context, pool *parallel.Pool, s *specimen.Specimen, estimate ddw.Estimate, published bool, wanted float64,
	progress cost.Progress) (found evidence.Corrections, err error) {
	source, strength := s.Source, strength(wanted)
	fullness := func(volume *mrcio.Volume) float64 {
		return ddw.Fullness(pool, grid.Crop(volume, source.Sample), source.Measured)
	}
	wedge := evidence.Wedge{Network: fullness(estimate.Volume), Gain: estimate.WedgeGain}
	switch {
	case published:
	case s.Background != nil:
		found, err = correctSlab(ctx, pool, s, estimate, strength, progress)
	default:
		found, err = correctBox(ctx, pool, source, estimate, strength, progress)
	}
	found.ScoredStrength = &wanted
	if err == nil {
		err = strength.unfilter(ctx, source, ddw.All, source.Box, estimate.Volume)
	}
	if err != nil {
		return found, err
	}
	plain, err := source.Plain(ctx, source.Sample)
	if err != nil {
		return found, err
	}
	if found.Fit != nil {
		wedge.Gain = found.Fit.WedgeGain
	}
	wedge.WBP, wedge.Result = ddw.Fullness(pool, plain, source.Measured), fullness(estimate.Volume)
	if wedge.Result > 0 {
		found.Wedge = &wedge
	}
	return found, nil
}

// mix is a choice of the blend.
type mix struct {
	evidence.Corrections
	weights blend.Weights
	halves  [2]*mrcio.Volume // the halves' estimates of the sample, blended
}

// chooseMix scales the estimates down as far as the halves fail to bear them out, and then chooses the blend of the allowed parts.
func chooseMix(ctx context.Context, source *ddw.Source, estimate ddw.Estimate, allowed blend.Parts) (m mix, err error) {
	m.Gain, err = source.Gain(ctx, source.Sample, estimate.Halves)
	if err != nil {
		return m, err
	}
	for _, volume := range []*mrcio.Volume{estimate.Volume, estimate.Halves[0], estimate.Halves[1]} {
		grid.Rescale(volume, m.Gain, 0)
	}
	if source.Single {
		m.weights, m.halves = blend.Unchanged(), estimate.Halves
		return m, nil
	}
	weighed, err := source.Weigh(ctx, estimate.Halves)
	if err != nil {
		return m, err
	}
	weights, scores := weighed.Choose(allowed)
	for shell, score := range scores {
		weights.Wedge[shell] *= estimate.WedgeGain
		m.Scales = append(m.Scales, evidence.Scale{
			From: scales.Edges[shell], To: scales.Edges[shell+1],
			Network: weights.Network[shell], Adaptive: weights.Local[shell], Linear: weights.Linear[shell],
			NetworkPredicts: score.Network, FilterPredicts: score.Filter, ResultPredicts: score.Mix,
		})
	}
	m.weights = weights
	for half, volume := range estimate.Halves {
		m.halves[half] = grid.Copy(volume)
		if err := source.Mix(ctx, weights, m.halves[half], ddw.Part(half), source.Sample, cost.Unreported); err != nil {
			return m, err
		}
	}
	return m, nil
}
