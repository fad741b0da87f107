package recon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// Fit trains one model on the inputs of several jobs. The first job's callbacks,
// control, checkpoint and training settings serve for all.
func Fit(ctx context.Context, jobs ...Job) (model *Model, err error) {
	defer reportPanic(&err)
	tasks, err := newFitTasks(jobs)
	if err != nil {
		return nil, err
	}
	first := tasks[0]
	if first.budget, err = newBudget(tasks, false); err != nil {
		return nil, err
	}
	pool := parallel.New(first.job.Settings.Threads)
	defer pool.Close()
	var subjects []*subject
	for _, t := range tasks {
		if t.start(pool); t == first {
			t.budgetedStage(StagePrepare)
		}
		s, err := newSubject(ctx, t)
		if err != nil {
			return nil, err
		}
		if s.cutOff() {
			first.plan.useOnePass(first.job.Settings)
		}
		subjects = append(subjects, s)
	}
	return train(ctx, subjects)
}

func newFitTasks(jobs []Job) ([]*task, error) {
	if len(jobs) == 0 || jobs[0].Model != nil || cmp.Or(jobs[0].Settings.Method, MethodDeepDeWedge) != MethodDeepDeWedge {
		return nil, errors.New("there is nothing to train; give a job of the method ddw, with no model to apply")
	}
	var tasks []*task
	for _, job := range jobs {
		job.OnWarning = jobs[0].OnWarning
		t, err := newTask(job)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
		t.suitPlan(&tasks[0].plan)
	}
	for _, t := range tasks {
		t.plan = tasks[0].plan
	}
	return tasks, nil
}

// train follows the first subject's job.
func train(ctx context.Context, subjects []*subject) (*Model, error) {
	first := subjects[0]
	var sources []*ddw.Source
	for _, s := range subjects {
		sources = append(sources, s.source)
		if s.job.Tomograms != nil && s.job.Tomograms.Odd == nil {
			first.warn(s.named(errors.New("training on a single tomogram fills the wedge but removes no noise; give its even and odd halves")).Error())
		}
		if s != first {
			s.warnOfMismatch(first.newModel(ddw.Progress{}, nil))
		}
	}
	saved := newCheckpoint(subjects)
	start, err := first.startingPoint(saved)
	if err != nil {
		return nil, err
	}
	backend, err := openBackend(first.job.Settings.Device, first.pool)
	if err != nil {
		return nil, err
	}
	defer backend.Finalize()
	network := first.plan.network(nil, first.budget.tileVoxels).Bind(backend, first.pool)
	training, err := ddw.NewTraining(ctx, backend, network, first.plan.training, start, sources)
	if err == nil {
		err = first.runEpochs(ctx, training, saved)
	}
	if errors.Is(err, ddw.ErrDiverged) {
		return nil, first.named(fmt.Errorf("%w; try a lower learning rate or another seed", err))
	} else if err != nil {
		return nil, err
	}
	kept, err := training.Choose(ctx)
	if err != nil {
		return nil, err
	}
	first.plan.Passes, first.record.KeptEpoch = kept.Passes, kept.Epoch
	progress := training.Progress
	if kept.Epoch != training.Epoch {
		progress.Step = training.StepsAt(kept.Epoch)
		first.warn(fmt.Sprintf("the network of epoch %d is kept, after %d of %d steps, since it predicts held-out lines clearly better than the last",
			kept.Epoch, progress.Step, training.Step))
	}
	return first.newModel(progress, kept.Weights), nil
}

// startingPoint is the checkpoint, the model to continue, or an untrained network.
func (s *subject) startingPoint(saved *checkpoint) (ddw.Progress, error) {
	if s.job.Resume {
		if progress, found, err := saved.load(); found || err != nil {
			return progress, err
		}
	}
	if model := s.job.Continue; model != nil {
		s.warnOfMismatch(model)
		return ddw.Progress{State: unet.NewState(slices.Clone(model.weights)), Epoch: model.header.Epochs, Step: model.header.Steps}, nil
	}
	return ddw.Progress{State: unet.NewState(s.plan.InitialWeights(rand.New(rand.NewPCG(s.plan.training.Seed, math.MaxUint64))))}, nil
}

func (s *subject) runEpochs(ctx context.Context, training *ddw.Training, saved *checkpoint) error {
	before := float64(training.State.Steps) / float64(training.Steps)
	s.budget.seconds[StageTrain] *= 1 - before
	progress, finished := s.budgetedStage(StageTrain), false
	proceed := func(done float64) bool {
		progress((done - before) / (1 - before))
		asked := time.Now()
		finished = s.job.Control.await(ctx)
		s.clock.paused += time.Since(asked)
		return !finished
	}
	previews := previewer{subject: s, network: training.Network}
	for !training.Done() && !finished {
		first := training.Step
		loss, err := training.RunEpoch(ctx, proceed)
		if err != nil || training.Step == first {
			return err
		}
		epoch := Epoch{Number: training.Epoch, Total: training.Epoch + training.EpochsLeft(), Step: training.Step, TrainingLoss: loss}
		if epoch.ValidationLoss, err = training.Validate(ctx); err != nil {
			return err
		}
		if err := saved.save(training.Progress); err != nil {
			s.warn(fmt.Sprintf("training goes on, but can't be resumed past its last checkpoint: %v", err))
		}
		s.record.Epochs = append(s.record.Epochs, evidence.Epoch{Step: epoch.Step, TrainingLoss: epoch.TrainingLoss, ValidationLoss: epoch.ValidationLoss})
		if s.job.OnEpoch == nil {
			continue
		}
		if s.job.Previews {
			if err := previews.fill(ctx, &epoch); err != nil {
				return err
			}
		}
		s.job.OnEpoch(epoch)
	}
	return ctx.Err()
}

func (s *subject) newModel(progress ddw.Progress, weights []float32) *Model {
	return &Model{weights: weights, header: modelHeader{
		Network: s.plan.design, Steps: progress.Step, Epochs: progress.Epoch,
		VoxelSize: s.input().VoxelSize, Measured: [2]float64{s.measured.Low, s.measured.High},
		Mean: math.Ldexp(s.mean, s.exponent), Deviation: math.Ldexp(s.source.Scale, s.exponent),
	}}
}
