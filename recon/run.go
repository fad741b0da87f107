package recon

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/reconcile"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// ErrNoSignal says that the two halves of the data have nothing in common.
var ErrNoSignal = errors.New("the two halves of the data share no signal")

// Run does a job, and leaves its input as it was. If ctx ends first, Run returns
// its error. The volumes never hold NaN.
func Run(ctx context.Context, job Job) (_ *Result, err error) {
	defer engine.Recover(&err)
	p, err := newPlan(job)
	if err != nil {
		return nil, err
	}
	r, err := newReport(workload{plans: []plan{p}})
	if err != nil {
		return nil, err
	}
	pool := parallel.New(job.Settings.Threads)
	defer pool.Close()
	result := &Result{}

	r.begin(StagePrepare)
	views, err := screen(ctx, pool, p, r)
	if err != nil {
		return nil, err
	}
	transfer, err := findCTF(ctx, pool, p, views, r)
	if err != nil {
		return nil, err
	}
	scorer := reconcile.NewScorer(pool, p.held, views)

	var volume *mrcio.Volume
	switch p.method() {
	case MethodSIRT:
		var iterations int
		volume, iterations, err = tomo.SIRT(ctx, pool, views.Views, r.begin(StageIterate))
		result.Label = p.label(fmt.Sprintf("SIRT, %d iterations", iterations))
	case MethodDeepDeWedge:
		volume, err = refine(ctx, pool, p, views, r, result)
	}
	if err == nil && volume != nil {
		err = scorer.ScoreResult(ctx, volume)
	}
	if err == nil && volume != nil {
		result.Volume, err = p.layout.Finish(ctx, pool, volume, views.Exponent())
	}
	if err != nil {
		return nil, err
	}

	// The WBP comes last, when the network has let go of its memory.
	if p.needsWBP() {
		volume, result.WBPLabel, err = plainVolume(ctx, pool, p, views, r.begin(StageBackProject))
		if err == nil {
			r.record.HeldOut, err = scorer.Compare(ctx, volume)
		}
		if err == nil {
			err = deconvolve(ctx, pool, p, transfer, volume)
		}
		if err == nil {
			result.WBP, err = p.layout.Finish(ctx, pool, volume, views.Exponent())
		}
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	result.Volume, result.Label = cmp.Or(result.Volume, result.WBP), cmp.Or(result.Label, result.WBPLabel)
	result.Record = r.close(result.Model)
	return result, nil
}

// screen selects the views in use, finds their occlusions and beads, and surveys the specimen. Tomograms have no views.
func screen(ctx context.Context, pool *parallel.Pool, p plan, r *report) (*clean.Views, error) {
	if p.Series == nil {
		return nil, nil
	}
	views, err := clean.Screen(ctx, pool, p.layout, p.Series.Views, p.Series.FromCounts, p.beadUse())
	if err != nil {
		return nil, err
	}
	r.record.Occluded, r.record.BeadVoxels = views.Occluded(), views.BeadVoxels()
	if p.Settings.EraseGold {
		r.noteErasure(p)
	}
	if p.reconciles() { // The extent is judged later, once frost is out of the views.
		return views, nil
	}
	extent, err := views.Extent(ctx, pool)
	if err == nil {
		r.warnOfExtent(p, extent)
	}
	return views, err
}

// refine is DeepDeWedge. It returns the working volume, and gives the result its label, model, halves and disagreement.
func refine(ctx context.Context, pool *parallel.Pool, p plan, views *clean.Views, r *report, result *Result) (*mrcio.Volume, error) {
	s, err := isolate(ctx, pool, p, views, r)
	if err != nil {
		return nil, err
	}
	model := p.Model
	if model != nil {
		r.warnOfMismatch(p, model)
	} else {
		model, p.network, err = train(ctx, pool, []plan{p}, []*clean.Specimen{s}, r)
	}
	if err != nil {
		return nil, err
	}
	method := fmt.Sprintf("DeepDeWedge, %d steps", model.Steps())
	if model.Steps() == 0 && model.header.Network.Pretrained != "" {
		method = "DeepDeWedge, instant"
	}
	if s.CTFRestored {
		method += ", CTF-corrected"
	}
	result.Model, result.Label = model, p.label(method)

	estimate, correction, halves, err := apply(ctx, pool, p, s, model, r)
	if err != nil {
		return nil, err
	}
	imageops.ReleaseLarge(estimate.Volume)

	r.record.Corrections, err = correction.Apply(ctx, pool, s, estimate, r.begin(StageReconcile))
	if err != nil {
		return nil, err
	}
	r.warnOfGain(p)

	s.Restore(estimate.Volume, s.Source.Box)
	if !p.VolumeOnly {
		s.FinishHalves(halves, correction.Gain())
		result.Halves = halves
	}
	result.Disagreement, err = s.FinishVariance(ctx, pool, estimate.Variance)
	return estimate.Volume, err
}

// isolate takes the background out of the data and deals them to two halves, which must share some signal.
func isolate(ctx context.Context, pool *parallel.Pool, p plan, views *clean.Views, r *report) (*clean.Specimen, error) {
	mask, err := p.workingMask()
	if err != nil {
		return nil, err
	}
	var s *clean.Specimen
	causes := "the views are blank or only noise, they aren't aligned, or the angles or the tilt axis are wrong; look at the views and at a WBP, or bin them more"
	if p.Series != nil {
		s, err = clean.FromViews(ctx, pool, views, p.Series.FrameHalves, p.network.Method())
	} else {
		s, err = isolateTomograms(ctx, pool, p)
		causes = "they are only noise, show different fields, or are shifted apart; give halves of one tomogram, made with one alignment"
	}
	if err != nil {
		return nil, err
	}
	s.Source.Mask, r.record.Background = mask, s.Evidence()
	if layers := s.CTFLayers(); layers > 1 {
		r.record.CTF.Layers = layers
	}
	if s.Background != nil {
		r.warnOfExtent(p, s.Background.Extent)
	}
	shared, err := s.Source.SharesSignal(ctx)
	if err == nil && !shared {
		err = p.named(fmt.Errorf("%w, so there is nothing to reconstruct: most likely %s", ErrNoSignal, causes))
	}
	return s, err
}

// apply runs a model over the specimen. It chooses the correction first, so that memory needn't hold the trials beside the estimate.
func apply(ctx context.Context, pool *parallel.Pool, p plan, s *clean.Specimen, model *Model, r *report) (
	estimate ddw.Estimate, correction reconcile.Correction, halves [2]*mrcio.Volume, err error) {
	progress, share := r.begin(StageApply), p.network.TrialShare(s.Source, p.Disagreement)
	backend, err := engine.OpenDevice(p.Settings.Device, pool)
	if err != nil {
		return estimate, correction, halves, err
	}
	defer backend.Finalize()
	network := ddw.Network{Design: p.network.Design, Weights: model.weights, TileVoxels: r.tileVoxels}.Bind(backend, pool)
	if model.Steps() == 0 { // It has learnt from no line, so all of them can judge it.
		s.Source.Unseen = nil
	}
	trials, halves, err := p.network.Try(ctx, network, s.Source, !p.VolumeOnly, progress.Part(0, share))
	if err == nil {
		correction, err = reconcile.Choose(ctx, pool, s.Source, trials, p.network.Method(), p.strength())
	}
	if err == nil {
		estimate, err = p.network.Apply(ctx, network, s.Source, p.Disagreement, progress.Part(share, 1))
	}
	if errors.Is(err, ddw.ErrNotFinite) {
		err = p.named(fmt.Errorf("%w; train a model on these data, with a lower learning rate if one was set", err))
	}
	return estimate, correction, halves, err
}

var filterGains = map[Filter]tomo.Filter{
	FilterRamp: tomo.RampFilter, FilterIMOD: tomo.IMODFilter, FilterHamming: tomo.HammingFilter, FilterSIRTLike: tomo.SIRTLikeFilter,
}

// plainVolume gives the working volume's WBP and its label. The mean of tomograms stands in for theirs.
func plainVolume(ctx context.Context, pool *parallel.Pool, p plan, views *clean.Views, progress parallel.Progress) (*mrcio.Volume, string, error) {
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

// Fit trains one model on the inputs of several jobs. The first job's callbacks,
// control, checkpoint and training settings serve for all.
func Fit(ctx context.Context, jobs ...Job) (model *Model, err error) {
	defer engine.Recover(&err)
	plans, err := newFitPlans(jobs)
	if err != nil {
		return nil, err
	}
	r, err := newReport(workload{plans: plans, onlyFits: true})
	if err != nil {
		return nil, err
	}
	pool := parallel.New(jobs[0].Settings.Threads)
	defer pool.Close()

	r.begin(StagePrepare)
	specimens := make([]*clean.Specimen, len(plans))
	for i, p := range plans {
		views, err := screen(ctx, pool, p, r)
		if err == nil {
			_, err = findCTF(ctx, pool, p, views, r)
		}
		if err != nil {
			return nil, err
		}
		specimens[i], err = isolate(ctx, pool, p, views, r)
		if err != nil {
			return nil, err
		}
	}
	model, _, err = train(ctx, pool, plans, specimens, r)
	return model, err
}
