package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// train starts a run whose result is to replace the present one.
func (t *Training) train(job recon.Job) {
	t.reapplies, t.layers.parts.Chosen = false, Whole
	note := t.recovery.prepare(&job, t.describe())
	t.launch(job, t.setup.refining(job.Model != nil), note)
	t.changed()
}

// launch runs a job. The worker first calls note, to store what resuming needs.
func (t *Training) launch(job recon.Job, made recon.Provenance, note func() error) {
	job.Control, job.OnScreen = new(recon.Control), func() []recon.Box { return *cmp.Or(t.onScreen.Load(), new([]recon.Box)) }
	t.Phase, t.control, t.made = Working, job.Control, made
	t.Progress = recon.Progress{Stage: recon.StagePrepare}
	t.layers.showRefined()
	measured, origin, mask, opened := t.setup.measuredRange(), t.setup.Input.Origin, t.setup.Mask, t.setup.Model
	t.lane.Submit(func(ctx context.Context) func() {
		outcome, err := t.work(ctx, job, &made, measured, note)
		return func() {
			switch {
			case ctx.Err() != nil:
			case err != nil:
				if !t.reapplies {
					t.recovery.offer(t.setup.Input.Origin)
				}
				t.abandonRun()
				t.fail(err)
			default:
				outcome.origin, outcome.mask, outcome.opened = origin, mask, opened
				t.finishRun(outcome)
			}
		}
	})
}

func (t *Training) finishRun(outcome *Outcome) {
	if t.reapplies {
		outcome.withTrainingOf(t.Outcome)
	} else {
		if t.Outcome != nil {
			t.layers.keepEarlier(t.Outcome.layer)
		}
		t.finished++
		outcome.training = t.finished
	}
	outcome.epochs = slices.Clip(t.Epochs)
	t.Phase, t.Outcome = Idle, outcome
	t.recovery.earlier.discard()
	t.layers.put(outcome.layer)
	t.changed()
}

// work runs on a worker.
func (t *Training) work(ctx context.Context, job recon.Job, made *recon.Provenance, measured render.TiltRange, note func() error) (outcome *Outcome, err error) {
	// The pool would catch a panic too, but could not end the phase.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("an internal error stopped DeepDeWedge: %v", cause)
		}
	}()
	post := func(change func()) {
		t.pool.Post(ctx, func() {
			change()
			t.changed()
		})
	}
	var reported time.Time
	var stage recon.Stage
	job.OnProgress = func(progress recon.Progress) {
		if progress.Stage != stage || time.Since(reported) >= worker.ProgressInterval {
			reported, stage = time.Now(), progress.Stage
			post(func() { t.Progress = progress })
		}
	}
	job.OnWarning = func(warning string) { post(func() { t.warnings = append(t.warnings, warning) }) }
	job.OnEpoch = func(epoch recon.Epoch) {
		preview := previewLayer(epoch, made, measured)
		epoch.Preview, epoch.PreviewBlocks = nil, nil
		post(func() { t.addEpoch(epoch, preview) })
	}
	if err := note(); err != nil {
		job.Checkpoint = ""
		job.OnWarning("this run can't be resumed if it is interrupted: " + err.Error())
	}
	start := time.Now()
	result, err := t.run(ctx, job)
	if err != nil {
		return nil, err
	}
	return &Outcome{Took: time.Since(start), Applied: job.Model != nil, layer: refinedLayer(result, made, measured), model: result.Model}, nil
}

// abandonRun goes back to the last finished result, if there is one.
func (t *Training) abandonRun() {
	t.Phase = Idle
	if t.reapplies {
		return
	}
	t.recovery.revert()
	if outcome := t.Outcome; outcome != nil {
		t.Epochs = outcome.epochs
		t.layers.put(outcome.layer)
	}
}
