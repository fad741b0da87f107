package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// train starts a run whose result is to replace the present one.
func (t *Training) train(job recon.Job) {
	s := t.session
	t.reapplies, s.Parts.Chosen = false, Whole
	note := s.Recovery.prepare(&job, s.Document.describe())
	t.launch(job, s.refining(job.Model != nil), note)
	s.changed()
}

// launch runs a job. The worker first calls note, to store what resuming needs.
func (t *Training) launch(job recon.Job, made recon.Provenance, note func() error) {
	s := t.session
	job.Control, job.OnScreen = new(recon.Control), func() []recon.Box { return *cmp.Or(t.onScreen.Load(), new([]recon.Box)) }
	t.Phase, t.control, t.made = Working, job.Control, made
	t.Progress = recon.Progress{Stage: recon.StagePrepare}
	s.Layers.showRefined()
	measured, origin, mask, opened := s.measuredRange(), s.Input.Origin, s.Mask, s.Model
	t.lane.Submit(func(ctx context.Context) func() {
		outcome, err := t.work(ctx, job, &made, measured, note)
		return func() {
			switch {
			case ctx.Err() != nil:
			case err != nil:
				if !t.reapplies {
					s.Recovery.offer(s.Input.Origin)
				}
				t.abandonRun()
				s.fail(err)
			default:
				outcome.origin, outcome.mask, outcome.opened = origin, mask, opened
				t.finishRun(outcome)
			}
		}
	})
}

func (t *Training) finishRun(outcome *Outcome) {
	s := t.session
	if t.reapplies {
		outcome.withTrainingOf(t.Outcome)
	} else {
		if t.Outcome != nil {
			s.Layers.keepEarlier(t.Outcome.layer)
		}
		t.finished++
		outcome.training = t.finished
	}
	outcome.epochs = slices.Clip(t.Epochs)
	t.Phase, t.Outcome = Idle, outcome
	s.Recovery.earlier.discard()
	s.Layers.put(outcome.layer)
	s.changed()
}

// work runs on a worker.
func (t *Training) work(ctx context.Context, job recon.Job, made *recon.Provenance, measured render.TiltRange, note func() error) (outcome *Outcome, err error) {
	s := t.session
	// The pool would catch a panic too, but could not end the phase.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("an internal error stopped DeepDeWedge: %v", cause)
		}
	}()
	post := func(change func()) {
		s.pool.Post(ctx, func() {
			change()
			s.changed()
		})
	}
	var reported time.Time
	var stage recon.Stage
	job.OnProgress = func(progress recon.Progress) {
		if progress.Stage != stage || time.Since(reported) >= progressInterval {
			reported, stage = time.Now(), progress.Stage
			post(func() { t.Progress = progress })
		}
	}
	job.OnWarning = func(warning string) { post(func() { t.warn(warning) }) }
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
	result, err := s.run(ctx, job)
	if err != nil {
		return nil, err
	}
	return &Outcome{Took: time.Since(start), Applied: job.Model != nil, layer: refinedLayer(result, made, measured), model: result.Model}, nil
}

func (t *Training) warn(warning string) {
	s := t.session
	if !slices.Contains(s.Warnings, warning) {
		s.Warnings, t.warnings = append(s.Warnings, warning), append(t.warnings, warning)
	}
}

// abandonRun goes back to the last finished result, if there is one.
func (t *Training) abandonRun() {
	t.Phase = Idle
	if t.reapplies {
		return
	}
	t.session.Recovery.revert()
	if outcome := t.Outcome; outcome != nil {
		t.Epochs = outcome.epochs
		t.session.Layers.put(outcome.layer)
	}
}
