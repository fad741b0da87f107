package reconcile

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/blend"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

// correctBox corrects a specimen that lies within the box, or half tomograms, which have no views to agree with.
func correctBox(ctx context.Context, pool *parallel.Pool, source *ddw.Source, estimate ddw.Estimate, strength strength,
	progress cost.Progress) (evidence.Corrections, error) {
	m, err := chooseMix(ctx, source, estimate, blend.All)
	if err != nil {
		return m.Corrections, err
	}
	weights := m.weights.WithLinear(strength.linearShare())
	if err := source.Mix(ctx, weights, estimate.Volume, ddw.All, source.Box, progress.Part(0.1, 0.3)); err != nil {
		return m.Corrections, err
	}
	var fit *boxFit
	if source.HasViews() {
		grid.ReleaseLarge(estimate.Volume)
		fit, err = chooseFit(ctx, pool, source, m.halves, strength)
		if err != nil {
			return m.Corrections, err
		}
		views := source.Views()
		m.Fit = &evidence.Fit{Rays: views.Geometry.Rays.String(), Blur: fit.prior.Blur, Damping: fit.prior.Damping, WedgeGain: fit.wedgeGain}
		if err := fit.apply(ctx, pool, estimate.Volume, views, progress.Part(0.3, 1)); err != nil {
			return m.Corrections, err
		}
	}
	if source.Single {
		return m.Corrections, nil
	}

	// Each half goes through the same steps, so that the scores are those of the result as it is.
	var scores blend.Evidence
	for half, volume := range m.halves {
		if weights != m.weights {
			copy(volume.Data, estimate.Halves[half].Data)
			err = source.Mix(ctx, weights, volume, ddw.Part(half), source.Sample, cost.Unreported)
		}
		if err == nil && fit != nil {
			err = fit.apply(ctx, pool, volume, source.SampleViews(ddw.Part(half)), cost.Unreported)
		}
		if err == nil {
			err = strength.score(ctx, source, &scores, ddw.Part(half), volume)
		}
		if err != nil {
			return m.Corrections, err
		}
	}
	for shell, predicted := range scores.Predicted() {
		m.Scales[shell].Linear, m.Scales[shell].ResultPredicts = weights.Linear[shell], predicted
	}
	return m.Corrections, nil
}

// boxFit makes a box agree with its views, by damped least squares.
type boxFit struct {
	prior     leastsquares.Prior
	steps     int
	measured  wbp.Range
	wedgeGain float64 // the share of the wedge's filling that is kept
}

// chooseFit cross-validates the fit on the halves' blended estimates of the sample.
func chooseFit(ctx context.Context, pool *parallel.Pool, source *ddw.Source, estimates [2]*mrcio.Volume, strength strength) (*boxFit, error) {
	halves, steps := source.SampleHalves(), leastsquares.Steps
	prior, err := halves.Choose(ctx, estimates, steps)
	if err != nil {
		return nil, err
	}
	// With hardly any damping, the solution converges slowly. Only a small volume can wait for that.
	if prior.Damping < 1 && source.Sample == source.Box {
		steps *= 4
	}
	// A box's faces carry a little of the wedge into the views, which can so tell if it is overfilled.
	unfilled := [2]*mrcio.Volume{ddw.MeasuredPart(pool, estimates[0], source.Measured), ddw.MeasuredPart(pool, estimates[1], source.Measured)}
	excess, err := halves.Preference(ctx, estimates, unfilled, prior, steps)
	prior.Withheld = 1 - strength.linearShare()
	return &boxFit{prior: prior, steps: steps, measured: source.Measured, wedgeGain: 1 - excess}, err
}

// apply fits a volume to some views, in place.
func (f *boxFit) apply(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, views projection.Views, progress cost.Progress) error {
	if f.wedgeGain < 1 {
		ddw.ScaleWedge(pool, volume, f.measured, f.wedgeGain)
	}
	return leastsquares.New(pool, views.Geometry).Correct(ctx, volume, views.Stack, f.prior, f.steps, progress)
}
