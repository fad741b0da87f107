package recon

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/reconcile"
	"github.com/unwedge/unwedge/recon/internal/unet"
	"github.com/unwedge/unwedge/recon/model"
)

// train follows the first job, or the checkpoint that it resumes. It returns the model, and the plan that it followed.
func train(ctx context.Context, pool *parallel.Pool, plans []plan, specimens []*clean.Specimen, r *report) (*Model, ddw.Plan, error) {
	first := plans[0]
	var sources []*ddw.Source
	for i, p := range plans {
		sources = append(sources, specimens[i].Source)
		if specimens[i].Source.Single {
			r.warnOf(p, "training on a single tomogram fills the wedge but removes no noise; give its even and odd halves")
		}
		r.warnOfMismatch(p, newModel(first.network.Design, specimens[0], nil, 0, 0))
	}
	backend, err := engine.OpenDevice(first.Settings.Device, pool)
	if err != nil {
		return nil, first.network, err
	}
	defer backend.Finalize()
	bind := func(design ddw.Design) *ddw.Network {
		return ddw.Network{Design: design, TileVoxels: r.tileVoxels}.Bind(backend, pool)
	}
	saved := newCheckpoint(plans)
	start, err := startingPoint(ctx, first, saved, bind(first.network.Design), sources[0], r)
	followed := saved.Plan
	if err != nil {
		return nil, followed, err
	}
	if followed.Training.Steps == 0 {
		return newModel(followed.Design, specimens[0], start.State.Weights, 0, 0), followed, nil
	}
	network := bind(followed.Design)
	training, err := ddw.NewTraining(ctx, backend, network, followed.Training, start, sources)
	if err == nil {
		err = runEpochs(ctx, first.Job, training, saved, reconcile.NewPreviewer(pool, specimens[0], network), r)
	}
	if errors.Is(err, ddw.ErrDiverged) {
		err = first.named(fmt.Errorf("%w; try a lower learning rate or another seed", err))
	}
	if err != nil {
		return nil, followed, err
	}
	kept, err := training.Choose(ctx)
	if err != nil {
		return nil, followed, err
	}
	followed.Passes, r.record.KeptEpoch = kept.Passes, kept.Epoch
	steps := training.Step
	if kept.Epoch != training.Epoch {
		steps = training.StepsAt(kept.Epoch)
		r.warn(fmt.Sprintf("the network of epoch %d is kept, after %d of %d steps, since it predicts held-out lines clearly better than the last",
			kept.Epoch, steps, training.Step))
	}
	return newModel(followed.Design, specimens[0], kept.Weights, steps, training.Epoch), followed, nil
}

// startingPoint is the checkpoint, the model to continue, the pretrained network or a fresh one. The checkpoint's plan follows it.
func startingPoint(ctx context.Context, p plan, saved *model.Checkpoint[Provenance], network *ddw.Network, source *ddw.Source, r *report) (ddw.Progress, error) {
	if p.Resume {
		progress, found, err := saved.Load()
		if found || err != nil {
			return progress, err
		}
	}
	if model := p.Continue; model != nil {
		r.warnOfMismatch(p, model)
		return ddw.Progress{State: unet.NewState(model.weights), Epoch: model.header.Epochs, Step: model.header.Steps}, nil
	}
	if p.network.Pretrained == "" {
		return p.network.Fresh(), nil
	}
	start, found, err := saved.Plan.Start(ctx, network, source)
	if err != nil {
		return start, err
	}
	r.record.Prior = found
	if !found.Used {
		r.warnOf(p, "the pretrained network predicts these data worse than a fresh one, so it isn't used")
	}
	return start, nil
}

func runEpochs(ctx context.Context, job Job, training *ddw.Training, saved *model.Checkpoint[Provenance], previews *reconcile.Previewer, r *report) error {
	before := float64(training.State.Steps) / float64(training.Steps)
	r.expected[StageTrain] *= 1 - before
	progress, finished := r.begin(StageTrain), false
	proceed := func(done float64) bool {
		progress((done - before) / (1 - before))
		r.untimed(func() { finished = job.Control.await(ctx) })
		return !finished
	}
	if job.Previews && job.OnEpoch != nil && training.Step == 0 && training.Network.Pretrained != "" {
		var instant Epoch
		if err := addPreview(ctx, job, previews, &instant); err != nil {
			return err
		}
		job.OnEpoch(instant)
	}
	for !training.Done() && !finished {
		first := training.Step
		loss, err := training.RunEpoch(ctx, proceed)
		if err != nil || training.Step == first {
			return err
		}
		epoch := Epoch{Number: training.Epoch, Total: training.Epoch + training.EpochsLeft(), Step: training.Step, TrainingLoss: loss}
		epoch.ValidationLoss, err = training.Validate(ctx)
		if err != nil {
			return err
		}
		if err := saved.Save(training.Progress); err != nil {
			r.warn(fmt.Sprintf("training goes on, but can't be resumed past its last checkpoint: %v", err))
		}
		r.record.Epochs = append(r.record.Epochs, evidence.Epoch{Step: epoch.Step, TrainingLoss: loss, ValidationLoss: epoch.ValidationLoss})
		if job.OnEpoch == nil {
			continue
		}
		if err := addPreview(ctx, job, previews, &epoch); err != nil {
			return err
		}
		job.OnEpoch(epoch)
	}
	return ctx.Err()
}

func addPreview(ctx context.Context, job Job, previews *reconcile.Previewer, epoch *Epoch) (err error) {
	if job.Previews && previews.ShowsWhole() {
		epoch.Preview, err = previews.Whole(ctx)
		return err
	}
	if !job.Previews || job.OnScreen == nil {
		return nil
	}
	var asked []imageops.Box
	for _, box := range job.OnScreen() {
		asked = append(asked, imageops.Box{Min: [3]int{box.Z, box.Y, box.X}, Size: [3]int{box.NZ, box.NY, box.NX}})
	}
	for _, box := range previews.Affordable(asked) {
		volume, err := previews.Block(ctx, box)
		if err != nil {
			return err
		}
		epoch.PreviewBlocks = append(epoch.PreviewBlocks, Block{X: box.Min[2], Y: box.Min[1], Z: box.Min[0], Volume: volume})
	}
	return nil
}

func newModel(design ddw.Design, s *clean.Specimen, weights []float32, steps, epochs int) *Model {
	header := model.Header{
		Network: design, Steps: steps, Epochs: epochs, CTFRestored: s.CTFRestored,
		VoxelSize: s.Layout.VoxelSize, Measured: [2]float64{s.Layout.Measured.Low, s.Layout.Measured.High},
	}
	header.Mean, header.Deviation = s.Units()
	return &Model{header, weights}
}

// CheckCheckpoint tells, before any work, whether jobs that train one model could resume. The error
// is [checkpoint.ErrUnusable] if their checkpoint exists, and is damaged or another job's.
func CheckCheckpoint(jobs ...Job) error {
	plans, err := newFitPlans(jobs)
	if err != nil {
		return err
	}
	_, _, err = newCheckpoint(plans).Load()
	return err
}

func newCheckpoint(plans []plan) *model.Checkpoint[Provenance] {
	first := plans[0]
	file := &model.Checkpoint[Provenance]{Path: first.Checkpoint, Plan: first.network}
	if file.Path == "" {
		return file
	}
	file.Version1 = model.Version1Job{Preset: string(first.Settings.Preset), Choices: first.Settings.choices()}
	if first.Continue != nil {
		file.Version1.Start = first.Continue.weights
	}
	for _, p := range plans {
		file.Made = append(file.Made, p.Provenance().Renamed(filepath.Base))
		file.Version1.Inputs = append(file.Version1.Inputs, model.Version1Input{Samples: p.input(), Layout: p.layout, Masked: p.Mask != nil})
	}
	return file
}
