package recon

import (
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
)

// deepDeWedge isolates the specimen, trains a model unless the job has one, applies it, and reconciles its estimate with the data.
// The result's Volume is still the working volume, and the result has no WBP or record yet.
func deepDeWedge(ctx context.Context, pool *parallel.Pool, p plan, views *clean.Views, r *report) (*Result, error) {
	s, err := isolate(ctx, pool, p, views, r)
	if err != nil {
		return nil, err
	}
	model := p.Model
	if model != nil {
		r.warnOfMismatch(p, model)
	} else if model, err = train(ctx, pool, []plan{p}, []*clean.Specimen{s}, r); err != nil {
		return nil, err
	}
	made, err := apply(ctx, pool, p, s, model, r)
	if err != nil {
		return nil, err
	}
	volume := made.estimate.Volume
	imageops.ReleaseLarge(volume)
	r.record.Corrections, err = made.correction.Apply(ctx, pool, s, made.estimate, r.begin(StageReconcile))
	if err != nil {
		return nil, err
	}
	r.warnOfGain(p)

	s.Restore(volume, s.Source.Box)
	result := &Result{Volume: volume, Label: p.label(methodName(model, s.CTFRestored)), Model: model}
	if !p.VolumeOnly {
		s.FinishHalves(made.halves, made.correction.Gain())
		result.Halves = made.halves
	}
	result.Disagreement, err = s.FinishVariance(ctx, pool, made.estimate.Variance)
	return result, err
}

// methodName describes a run of DeepDeWedge for a volume's label.
func methodName(model *Model, ctfRestored bool) string {
	name := fmt.Sprintf("DeepDeWedge, %d steps", model.Steps())
	if model.isInstant() {
		name = "DeepDeWedge, instant"
	}
	if ctfRestored {
		name += ", CTF-corrected"
	}
	return name
}

// isolate takes the background out of the data and splits them into two halves, which must share some signal.
func isolate(ctx context.Context, pool *parallel.Pool, p plan, views *clean.Views, r *report) (*clean.Specimen, error) {
	mask, err := p.workingMask()
	if err != nil {
		return nil, err
	}
	var s *clean.Specimen
	causes := "the views are blank or only noise, they aren't aligned, or the angles or the tilt axis are wrong; " +
		"look at the views and at a WBP, or bin them more"
	if p.Series != nil {
		s, err = clean.FromViews(ctx, pool, views, p.Series.FrameHalves, p.network.Method())
	} else {
		s, err = isolateTomograms(ctx, pool, p)
		causes = "they are only noise, show different fields, or are shifted apart; give halves of one tomogram, made with one alignment"
	}
	if err != nil {
		return nil, err
	}
	s.Source.Mask = mask
	r.record.Background = s.Evidence()
	if layers := s.CTFLayers(); layers > 1 {
		r.record.CTF.Layers = layers
	}
	if s.Background != nil {
		r.warnOfExtent(p, s.Background.Extent)
	}
	shared, err := s.Source.SharesSignal(ctx)
	if err == nil && !shared {
		err = p.errorf("%w, so there is nothing to reconstruct: most likely %s", ErrNoSignal, causes)
	}
	return s, err
}

// isolateTomograms undoes their CTF first, if a defocus is given.
func isolateTomograms(ctx context.Context, pool *parallel.Pool, p plan) (_ *clean.Specimen, err error) {
	halves := p.tomogramHalves()
	restores := p.Tomograms.CTF != nil && p.restoresCTF()
	if restores {
		halves, err = clean.RestoredTomograms(ctx, pool, halves, p.Tomograms.CTF, p.Tomograms.CTFCorrected != "")
	}
	if err != nil {
		return nil, err
	}
	s, err := clean.FromTomograms(ctx, pool, p.layout, halves, p.network.Method())
	s.CTFRestored = restores
	return s, err
}

// application holds what a network made of a specimen, in the network's units.
type application struct {
	estimate   ddw.Estimate
	halves     [2]*mrcio.Volume     // the sample's estimates from each half, unless the job wants only the volume
	correction reconcile.Correction // chosen, but not yet made
}

// apply runs a model over the specimen. It chooses the correction first, so that memory needn't hold the trials beside the estimate.
func apply(ctx context.Context, pool *parallel.Pool, p plan, s *clean.Specimen, model *Model, r *report) (made application, err error) {
	progress := r.begin(StageApply)
	backend, err := engine.OpenDevice(p.Settings.Device, pool)
	if err != nil {
		return made, err
	}
	defer backend.Finalize()
	applied := p.applying(model)
	network := ddw.Network{Design: applied.Design, Weights: model.weights, TileVoxels: r.tileVoxels}.Bind(backend, pool)
	if model.Steps() == 0 { // The model has learnt from no line, so all lines can judge it.
		s.Source.Unseen = nil
	}
	share := applied.TrialShare(s.Source, p.Disagreement)
	var trials []ddw.Trial
	trials, made.halves, err = applied.Try(ctx, network, s.Source, !p.VolumeOnly, progress.Part(0, share))
	if err == nil {
		made.correction, err = reconcile.Choose(ctx, pool, s.Source, trials, applied.Method(), p.strength())
	}
	if err == nil {
		made.estimate, err = applied.Apply(ctx, network, s.Source, p.Disagreement, progress.Part(share, 1))
	}
	if errors.Is(err, ddw.ErrNotFinite) {
		err = p.errorf("%w; train a model on these data, with a lower learning rate if one was set", err)
	}
	return made, err
}
