package reconcile

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// boxFit makes a box agree with its views, by damped least squares.
type boxFit struct {
	prior     tomo.Prior
	steps     int
	measured  tomo.TiltRange
	wedgeGain float64 // the share of the wedge's filling that is kept
}

// chooseFit returns the fit that cross-validation on the two halves' trials prefers. The fit will make a share of its full correction.
func (j *judge) chooseFit(ctx context.Context, share float64) (*boxFit, error) {
	pool := j.pool
	source := j.source
	steps := tomo.SolverSteps
	halves := source.HalvesOf([]ddw.Trial{j.trials[0].Trial, j.trials[1].Trial})
	estimates := [2]*mrcio.Volume{j.trials[0].Volume, j.trials[1].Volume}
	prior, err := halves.Choose(ctx, estimates, steps)
	if err != nil {
		return nil, err
	}
	// With hardly any damping, the solution converges slowly. Only a small volume can wait for that.
	if prior.Damping < 1 && source.Sample == source.Box {
		steps *= 4
	}
	// A box's faces carry a little of the wedge into the views, so the views can tell whether the wedge is overfilled.
	var unfilled [2]*mrcio.Volume
	for half, estimate := range estimates {
		unfilled[half] = ddw.MeasuredPart(pool, estimate, source.Measured)
	}
	excess, err := halves.Preference(ctx, estimates, unfilled, prior, steps)
	prior.Withheld = 1 - share
	return &boxFit{prior: prior, steps: steps, measured: source.Measured, wedgeGain: 1 - excess}, err
}

// apply fits a volume to some views, in place.
func (f *boxFit) apply(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, views tomo.Views, progress parallel.Progress) error {
	if f.wedgeGain < 1 {
		ddw.ScaleWedge(pool, volume, f.measured, f.wedgeGain)
	}
	return tomo.NewOperator(pool, views.Geometry).Fit(ctx, volume, views.Stack, f.prior, f.steps, progress)
}
