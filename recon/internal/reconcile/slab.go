package reconcile

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/blend"
	"github.com/unwedge/unwedge/recon/internal/consistency"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/scales"
	"github.com/unwedge/unwedge/recon/internal/specimen"
)

// correctSlab corrects the detail of a specimen that reaches past the box. Its linear filter is the consistency step itself.
func correctSlab(ctx context.Context, pool *parallel.Pool, s *specimen.Specimen, estimate ddw.Estimate, strength strength,
	progress cost.Progress) (evidence.Corrections, error) {
	source := s.Source
	m, err := chooseMix(ctx, source, estimate, blend.Nonlinear)
	if err != nil {
		return m.Corrections, err
	}
	halves := [2]projection.Views{source.SampleViews(ddw.Even), source.SampleViews(ddw.Odd)}
	correction, err := consistency.NewCorrection(ctx, pool, halves, s.Background.Margin)
	if err != nil {
		return m.Corrections, err
	}
	verdicts, err := correction.ChooseShares(ctx, pool, halves, m.halves, source.CheckedLines())
	if err != nil {
		return m.Corrections, err
	}
	m.Fit = &evidence.Fit{Rays: projection.Slab.String(), WedgeGain: estimate.WedgeGain}
	best := correction
	for shell, verdict := range verdicts {
		if verdict.UseFilter {
			m.weights.Network[shell], m.weights.Wedge[shell], m.weights.Local[shell] = 0, 0, 0
		} else {
			correction.Shares[shell] *= strength.linearShare()
		}
		scale := &m.Scales[shell]
		scale.Network, scale.Adaptive, scale.Linear = m.weights.Network[shell], m.weights.Local[shell], correction.Shares[shell]
		scale.FilterPredicts, scale.ResultPredicts = verdict.Filter, verdict.Corrected
	}
	if strength != BestStrength {
		changes, err := changeByStrength(ctx, pool, source, estimate, m.weights, [2]consistency.Correction{best, correction}, strength)
		if err != nil {
			return m.Corrections, err
		}
		for shell, change := range changes {
			m.Scales[shell].ResultPredicts += change
		}
	}
	err = source.Mix(ctx, m.weights, estimate.Volume, ddw.All, source.Box, progress.Part(0.2, 0.6))
	if err != nil || correction.Shares == (scales.Curve{}) {
		return m.Corrections, err
	}
	grid.ReleaseLarge(estimate.Volume)
	if err := correction.Apply(ctx, pool, estimate.Volume, source.Views(), s.Background.Mask, progress.Part(0.6, 1)); err != nil {
		return m.Corrections, err
	}
	// The network saw the CTF undone as for the slab's middle. The other layers now get what their own defocus adds.
	return m.Corrections, s.EachLayer(ctx, pool, func(from, to int, gained projection.Views) error {
		grid.Rescale(gained.Stack, strength.linearShare(), 0)
		return correction.AddToLayer(ctx, pool, estimate.Volume, from, to, gained)
	})
}

// changeByStrength is how much more of the other half is predicted at some strength than at the best. The corrections are
// those for the best and for that one. Only the change is taken, since these volumes lack the margin that the verdicts' had.
func changeByStrength(ctx context.Context, pool *parallel.Pool, source *ddw.Source, estimate ddw.Estimate, weights blend.Weights,
	corrections [2]consistency.Correction, wanted strength) (changes scales.Curve, err error) {
	var scores [2]blend.Evidence
	for half, volume := range estimate.Halves {
		blended, views := grid.Copy(volume), source.SampleViews(ddw.Part(half))
		if err := source.Mix(ctx, weights, blended, ddw.Part(half), source.Sample, cost.Unreported); err != nil {
			return changes, err
		}
		for i, strength := range [2]strength{BestStrength, wanted} {
			result := grid.Copy(blended)
			if err := corrections[i].Apply(ctx, pool, result, views, func(*mrcio.Volume) {}, cost.Unreported); err != nil {
				return changes, err
			}
			if err := strength.score(ctx, source, &scores[i], ddw.Part(half), result); err != nil {
				return changes, err
			}
		}
	}
	atBest := scores[0].Predicted()
	for shell, predicted := range scores[1].Predicted() {
		changes[shell] = predicted - atBest[shell]
	}
	return changes, nil
}
