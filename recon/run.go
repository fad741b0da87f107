package recon

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/reconcile"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// ErrNoSignal reports that the two halves of the data have nothing in common.
var ErrNoSignal = errors.New("the two halves of the data share no signal")

// Run does a job, and leaves its input as it was. If ctx ends first, Run returns its error. The volumes never hold NaN.
//
// The data pass through each step once: the CTF is found, the views are screened, the chosen method makes its volume,
// and the WBP is made. Each volume is scored on any held-out views before it is finished for the user.
func Run(ctx context.Context, job Job) (_ *Result, err error) {
	defer engine.Recover(&err)
	p, err := newPlan(job)
	if err != nil {
		return nil, err
	}
	r, pool, err := workload{plans: []plan{p}}.start()
	if err != nil {
		return nil, err
	}
	defer pool.Close()

	views, corrections, err := examine(ctx, pool, p, r)
	if err != nil {
		return nil, err
	}
	scorer := reconcile.NewScorer(pool, p.held, views)

	result := &Result{}
	switch p.method() {
	case MethodSIRT:
		var iterations int
		result.Volume, iterations, err = tomo.SIRT(ctx, pool, views.Views, r.begin(StageIterate))
		result.Label = p.label(fmt.Sprintf("SIRT, %d iterations", iterations))
	case MethodDeepDeWedge:
		result, err = deepDeWedge(ctx, pool, p, views, r)
	}
	if err == nil && result.Volume != nil {
		err = scorer.ScoreResult(ctx, result.Volume)
	}
	if err == nil && result.Volume != nil {
		result.Volume, err = p.layout.Finish(ctx, pool, result.Volume, views.Exponent())
	}

	// The WBP comes last, when the network has freed its memory.
	if err == nil && p.needsWBP() {
		result.WBP, result.WBPLabel, err = plainVolume(ctx, pool, p, views, r.begin(StageBackProject))
		if err == nil {
			r.record.HeldOut, err = scorer.Compare(ctx, result.WBP)
		}
		if err == nil {
			err = deconvolve(ctx, pool, p, corrections.transfer, result.WBP)
		}
		if err == nil {
			result.WBP, err = p.layout.Finish(ctx, pool, result.WBP, views.Exponent())
		}
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	result.Volume = cmp.Or(result.Volume, result.WBP)
	result.Label = cmp.Or(result.Label, result.WBPLabel)
	result.Record = r.close(result.Model)
	return result, nil
}

// Fit trains one model on the inputs of several jobs. The first job's callbacks,
// control, checkpoint and training settings serve for all.
func Fit(ctx context.Context, jobs ...Job) (_ *Model, err error) {
	defer engine.Recover(&err)
	plans, err := newFitPlans(jobs)
	if err != nil {
		return nil, err
	}
	r, pool, err := workload{plans: plans, onlyFits: true}.start()
	if err != nil {
		return nil, err
	}
	defer pool.Close()

	specimens := make([]*clean.Specimen, len(plans))
	for i, p := range plans {
		views, _, err := examine(ctx, pool, p, r)
		if err != nil {
			return nil, err
		}
		specimens[i], err = isolate(ctx, pool, p, views, r)
		if err != nil {
			return nil, err
		}
	}
	return train(ctx, pool, plans, specimens, r)
}

// start begins the first stage, unless the work can't be done. Close the pool after use.
func (w workload) start() (*report, *parallel.Pool, error) {
	if w.isSketched() {
		return nil, nil, errors.New("the series was opened only for an estimate; prepare it again")
	}
	r, err := newReport(w)
	if err != nil {
		return nil, nil, err
	}
	r.begin(StagePrepare)
	return r, parallel.New(w.plans[0].Settings.Threads), nil
}

// examine finds the input's CTF, and screens its views.
func examine(ctx context.Context, pool *parallel.Pool, p plan, r *report) (*clean.Views, ctfCorrections, error) {
	corrections, err := findCTF(ctx, pool, p, r)
	if err != nil {
		return nil, corrections, err
	}
	views, err := screen(ctx, pool, p, corrections, r)
	return views, corrections, err
}

// screen selects the views in use, finds their occlusions and beads, and surveys the specimen. It returns nil for tomograms.
func screen(ctx context.Context, pool *parallel.Pool, p plan, corrections ctfCorrections, r *report) (*clean.Views, error) {
	if p.Series == nil {
		return nil, nil
	}
	views, err := clean.Screen(ctx, pool, p.layout, p.Series.Views, p.Series.FromCounts, p.beadUse())
	if err != nil {
		return nil, err
	}
	views.CTF, views.Flipping = corrections.restoring, corrections.flipping
	r.record.Occluded = views.Occluded()
	r.noteBeads(p, views.BeadVoxels())
	if p.reconciles() { // The model of the background will judge the extent, with frost out of the views.
		return views, nil
	}
	extent, err := views.Extent(ctx, pool)
	if err == nil {
		r.warnOfExtent(p, extent)
	}
	return views, err
}

var filterGains = map[Filter]tomo.Filter{
	FilterRamp: tomo.RampFilter, FilterIMOD: tomo.IMODFilter, FilterHamming: tomo.HammingFilter, FilterSIRTLike: tomo.SIRTLikeFilter,
}

// plainVolume returns the WBP of the working volume, and its label. For tomograms it returns their mean.
func plainVolume(ctx context.Context, pool *parallel.Pool, p plan, views *clean.Views, progress ShareDone) (*mrcio.Volume, string, error) {
	correction := p.wbpCorrection()
	if correction != "" {
		correction = ", " + correction
	}
	if p.Series == nil {
		return clean.MeanOfTomograms(p.layout, p.tomogramHalves()), p.label("mean of the input WBPs" + correction), nil
	}
	filter := cmp.Or(p.Settings.Filter, FilterIMOD)
	volume, err := views.BackProject(ctx, pool, filterGains[filter], progress)
	return volume, p.label(fmt.Sprintf("WBP, %s filter%s", filter, correction)), err
}
