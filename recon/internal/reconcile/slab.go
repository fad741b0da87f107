package reconcile

import (
	"context"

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
func correctSlab(ctx context.Context, pool *parallel.Pool, s *specimen.Specimen, estimate ddw.Estimate, letBack float64, progress cost.Progress) (evidence.Corrections, error) {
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
	for shell, verdict := range verdicts {
		if verdict.UseFilter {
			m.weights.Network[shell], m.weights.Wedge[shell], m.weights.Local[shell] = 0, 0, 0
		} else {
			correction.Shares[shell] *= letBack
		}
		scale := &m.Scales[shell]
		scale.Network, scale.Adaptive, scale.Linear = m.weights.Network[shell], m.weights.Local[shell], correction.Shares[shell]
		scale.FilterPredicts, scale.ResultPredicts = verdict.Filter, verdict.Corrected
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
		grid.Rescale(gained.Stack, letBack, 0)
		return correction.AddToLayer(ctx, pool, estimate.Volume, from, to, gained)
	})
}
