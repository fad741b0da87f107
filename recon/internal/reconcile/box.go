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
)

// correctBox corrects a specimen that lies within the box, or half tomograms, which have no views to agree with.
func correctBox(ctx context.Context, pool *parallel.Pool, source *ddw.Source, estimate ddw.Estimate, letBack float64, progress cost.Progress) (evidence.Corrections, error) {
	m, err := chooseMix(ctx, source, estimate, blend.All)
	if err != nil {
		return m.Corrections, err
	}
	err = source.Mix(ctx, m.weights.WithLinear(letBack), estimate.Volume, ddw.All, source.Box, progress.Part(0.1, 0.3))
	if err != nil || !source.HasViews() {
		return m.Corrections, err
	}
	grid.ReleaseLarge(estimate.Volume)
	m.Fit, err = makeConsistent(ctx, pool, source, estimate.Volume, m.halves, letBack, progress.Part(0.3, 1))
	return m.Corrections, err
}

// makeConsistent makes a box agree with its views, by damped least squares.
func makeConsistent(ctx context.Context, pool *parallel.Pool, source *ddw.Source, volume *mrcio.Volume, estimates [2]*mrcio.Volume, letBack float64, progress cost.Progress) (*evidence.Fit, error) {
	halves, views, steps := source.SampleHalves(), source.Views(), leastsquares.Steps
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
	if err != nil {
		return nil, err
	}
	if excess > 0 {
		ddw.ScaleWedge(pool, volume, source.Measured, 1-excess)
	}
	prior.Withheld = 1 - letBack
	chosen := &evidence.Fit{Rays: views.Geometry.Rays.String(), Blur: prior.Blur, Damping: prior.Damping, WedgeGain: 1 - excess}
	return chosen, leastsquares.New(pool, views.Geometry).Correct(ctx, volume, views.Stack, prior, steps, progress)
}
