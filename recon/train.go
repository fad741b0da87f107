package recon

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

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

// train trains one model on the specimens of some plans. It follows the first plan, or the checkpoint that this resumes.
func train(ctx context.Context, pool *parallel.Pool, plans []plan, specimens []*clean.Specimen, r *report) (*Model, error) {
	first := plans[0]
	var sources []*ddw.Source
	for i, p := range plans {
		sources = append(sources, specimens[i].Source)
		if specimens[i].Source.Single {
			r.warnOf(p, "training on a single tomogram fills the wedge but removes no noise; give its even and odd halves")
		}
		r.warnOfMismatch(p, newModel(first.network.Design, specimens, nil, 0, 0))
	}
	backend, err := engine.OpenDevice(first.Settings.Device, pool)
	if err != nil {
		return nil, err
	}
	defer backend.Finalize()
	bind := func(design ddw.Design) *ddw.Network {
		return ddw.Network{Design: design, TileVoxels: r.tileVoxels}.Bind(backend, pool)
	}
	checkpoint := newCheckpoint(plans)
	start, err := startingPoint(ctx, first, checkpoint, bind(first.network.Design), sources[0], r)
	if err != nil {
		return nil, err
	}
	if start.Recipe.Steps == 0 {
		return newModel(start.Design, specimens, start.State.Weights, 0, 0), nil
	}
	network := bind(start.Design)
	training, err := ddw.NewTraining(ctx, backend, network, start.Recipe, start.Progress, sources)
	if err == nil {
		save := func() error { return checkpoint.Save(start.At(training.Progress)) }
		err = runEpochs(ctx, first.Job, training, save, reconcile.NewPreviewer(pool, specimens[0], network), r)
	}
	if errors.Is(err, ddw.ErrDiverged) {
		err = first.errorf("%w; try a lower learning rate or another seed", err)
	}
	if err != nil {
		return nil, err
	}
	kept, err := training.Choose(ctx)
	if err != nil {
		return nil, err
	}
	r.record.KeptEpoch = kept.Epoch
	steps := training.Step
	if kept.Epoch != training.Epoch {
		steps = training.StepsAt(kept.Epoch)
		r.warn("the network of epoch %d is kept, after %d of %d steps, since it predicts held-out lines clearly better than the last",
			kept.Epoch, steps, training.Step)
	}
	design := start.Design
	design.Passes = kept.Passes
	return newModel(design, specimens, kept.Weights, steps, training.Epoch), nil
}

// startingPoint returns the training that a checkpoint holds, or else a new one. That starts from the model to continue,
// from the pretrained network or from random weights.
func startingPoint(ctx context.Context, p plan, checkpoint model.Checkpoint[Provenance], network *ddw.Network, source *ddw.Source,
	r *report) (start model.Training, err error) {
	if p.Resume {
		saved, found, err := checkpoint.Load(p.network.Design)
		if found || err != nil {
			return saved, err
		}
	}
	chosen := p.network
	switch earlier := p.Continue; {
	case earlier != nil:
		r.warnOfMismatch(p, earlier)
		start.Progress = ddw.Progress{State: unet.NewState(earlier.weights), Epoch: earlier.header.Epochs, Step: earlier.header.Steps}
	case chosen.Pretrained == "":
		start.Progress = chosen.Fresh()
	default:
		start.Progress, r.record.Prior, err = chosen.Start(ctx, network, source)
		if err == nil && !r.record.Prior.Used {
			r.warnOf(p, "the pretrained network predicts these data worse than a fresh one, so it isn't used")
		}
	}
	start.Design, start.Recipe = chosen.Design, chosen.Training
	return start, err
}

// runEpochs trains to the end, or until the user finishes early. It validates, saves and reports after each epoch.
func runEpochs(ctx context.Context, job Job, training *ddw.Training, save func() error, previews *reconcile.Previewer, r *report) error {
	before := float64(training.State.Steps) / float64(training.Steps)
	r.expected[StageTrain] *= 1 - before
	progress := r.begin(StageTrain)
	var finished, savingFails bool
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
		err = save()
		if err != nil && !savingFails {
			r.warn("training goes on, but can't be resumed past its last checkpoint: %v", err)
		}
		savingFails = err != nil
		r.record.Epochs = append(r.record.Epochs,
			evidence.Epoch{Step: epoch.Step, TrainingLoss: loss, ValidationLoss: epoch.ValidationLoss})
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

// addPreview gives an epoch the whole volume if that is small, and otherwise the boxes on screen.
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

// newModel describes the first specimen. One series with no known defocus must not cost a whole batch its correction of the CTF.
func newModel(design ddw.Design, specimens []*clean.Specimen, weights []float32, steps, epochs int) *Model {
	s := specimens[0]
	restored := slices.ContainsFunc(specimens, func(s *clean.Specimen) bool { return s.CTFRestored })
	header := model.Header{
		Network: design, Steps: steps, Epochs: epochs, CTFRestored: restored,
		VoxelSize: s.Layout.VoxelSize, Measured: [2]float64{s.Layout.Measured.Low, s.Layout.Measured.High},
	}
	header.Mean, header.Deviation = s.Units()
	return &Model{header, weights}
}

// CheckCheckpoint checks, before any work, that jobs which train one model could resume. The error
// is [model.ErrUnusableCheckpoint] if their checkpoint exists, and is damaged or another job's.
func CheckCheckpoint(jobs ...Job) error {
	plans, err := newFitPlans(jobs)
	if err != nil {
		return err
	}
	_, _, err = newCheckpoint(plans).Load(plans[0].network.Design)
	return err
}

func newCheckpoint(plans []plan) model.Checkpoint[Provenance] {
	first := plans[0]
	file := model.Checkpoint[Provenance]{Path: first.Checkpoint}
	if file.Path == "" {
		return file
	}
	file.Version1 = model.Version1Job{Preset: string(first.Settings.Preset), Choices: first.Settings.choices()}
	if first.Continue != nil {
		file.Version1.Start = first.Continue.weights
	}
	for _, p := range plans {
		file.Made = append(file.Made, p.Provenance().Renamed(filepath.Base))
		input := model.Version1Input{Samples: p.input(), Layout: p.layout, Masked: p.Mask != nil}
		file.Version1.Inputs = append(file.Version1.Inputs, input)
	}
	return file
}
