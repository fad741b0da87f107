package session

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// Phase is where a DeepDeWedge run stands.
type Phase int

// The phases.
const (
	Idle Phase = iota
	Working
	Paused
	Finishing // training was stopped, and the last two steps remain
)

// Training is the state of DeepDeWedge.
type Training struct {
	Phase    Phase
	Progress recon.Progress
	Epochs   []recon.Epoch // without their previews
	Outcome  *Outcome      // of the last run that finished

	control   *recon.Control
	made      recon.Provenance // of the latest run
	reapplies bool             // that run only applies the outcome's network again
	recovery  claim            // on the folder of this work's checkpoint, if any
	earlier   claim            // on that of the outcome, while a run is to replace it
	warnings  []string
	parts     [2]*Layer // measured and inferred
}

// Outcome is what a run left.
type Outcome struct {
	Took    time.Duration
	Applied bool // a model was applied, with no training
	layer   *Layer
	model   *recon.Model
	epochs  []recon.Epoch

	// What the session had open.
	origin Origin
	mask   *Mask
	opened *Model

	volumeKept, networkKept bool // in a file
}

// replacing tells whether a run is under way that does more than rework the outcome.
func (t Training) replacing() bool { return t.Running() && !t.reapplies }

// Running tells whether a run is under way, even if paused.
func (t Training) Running() bool { return t.Phase != Idle }

// Result is the finished refined volume, or nil while there is none or it is being replaced.
func (s *Session) Result() *Layer {
	if s.Training.Outcome == nil || s.Training.Running() {
		return nil
	}
	return s.Training.Outcome.layer
}

// CanTrain tells whether a network can be trained now. A single tomogram has no halves to train on.
func (s *Session) CanTrain() bool {
	return s.Input != nil && !s.Training.Running() && (s.HasViews() || s.Input.Halves())
}

// CanApply tells whether there is a model and something to apply it to.
func (s *Session) CanApply() bool { return s.Input != nil && s.Model != nil && !s.Training.Running() }

// HasNetwork tells whether a run has left a network.
func (s *Session) HasNetwork() bool { return s.Result() != nil && s.Training.Outcome.model != nil }

// CanContinue tells whether there is a network to train further.
func (s *Session) CanContinue() bool { return s.CanTrain() && s.HasNetwork() }

// Refine trains a new network, or the open model, after asking if that would lose a result.
func (s *Session) Refine() {
	if s.CanTrain() {
		s.anew(func(job *recon.Job) {
			if s.Model != nil {
				job.Continue = s.Model.network
			}
		})
	}
}

// Apply refines with the open model as it is, after asking if that would lose a result.
func (s *Session) Apply() {
	if s.CanApply() {
		s.anew(func(job *recon.Job) { job.Model = s.Model.network })
	}
}

func (s *Session) anew(complete func(*recon.Job)) {
	if s.Forecast.Problem != nil && !s.forecasting.Busy() && !s.projecting.Busy() && s.Model == nil {
		s.fail(s.Forecast.Problem)
		return
	}
	s.guard(s.resultAtRisk(), func() {
		if s.Input == nil || s.Training.Running() {
			return
		}
		s.clearRefined()
		job := s.refiningJob()
		complete(&job)
		s.train(job)
	})
}

// Continue trains the last network further, with the current settings.
func (s *Session) Continue() {
	if !s.CanContinue() {
		return
	}
	job := s.refiningJob()
	job.Continue, s.Model = s.Training.Outcome.model, s.Training.Outcome.opened // No other model has a part in it.
	if s.SetAside(s.Result()) {
		s.remove(func(layer *Layer) bool { return layer.Refined })
	}
	s.train(job)
}

// TogglePause pauses a run, or resumes it.
func (s *Session) TogglePause() {
	switch s.Training.Phase {
	case Working:
		s.Training.control.Pause()
		s.Training.Phase = Paused
	case Paused:
		s.Training.control.Resume()
		s.Training.Phase = Working
	default:
		return
	}
	s.changed()
}

// Stop ends training early and keeps the result.
func (s *Session) Stop() {
	if s.Training.Running() {
		s.Training.control.Finish()
		s.Training.Phase = Finishing
		s.changed()
	}
}

func (s *Session) dropTraining() {
	s.training.Cancel()
	s.dropRecovery()
	s.clearRefined()
	s.Training = Training{}
}

// clearRefined takes all traces of earlier runs off the screen. The outcome stays until another is safe.
func (s *Session) clearRefined() {
	s.Warnings = slices.DeleteFunc(s.Warnings, func(warning string) bool { return slices.Contains(s.Training.warnings, warning) })
	s.Training.Epochs, s.Training.warnings, s.Part = nil, nil, Whole
	s.remove(func(layer *Layer) bool { return layer.Refined })
}

func (s *Session) refiningJob() recon.Job {
	job := s.job(recon.MethodDeepDeWedge)
	job.Previews, job.Disagreement, job.OnScreen = true, s.Disagreement, s.onScreen.get
	if s.Mask != nil {
		job.Mask = s.Mask.volume
	}
	return job
}

func (s *Session) showRefined() {
	if !slices.Contains(s.Sides[:], NameRefined) {
		s.Sides[1] = NameRefined
	}
}

// train starts a run whose result is to replace the present one.
func (s *Session) train(job recon.Job) {
	s.Training.reapplies, s.Part = false, Whole
	note := s.prepareRecovery(&job)
	s.launch(job, s.refining(job.Model != nil), note)
	s.changed()
}

// launch runs a job. The worker first calls note, to store what resuming needs.
func (s *Session) launch(job recon.Job, made recon.Provenance, note func() error) {
	job.Control = new(recon.Control)
	s.Training.Phase, s.Training.control, s.Training.made = Working, job.Control, made
	s.Training.Progress = recon.Progress{Stage: recon.StagePrepare}
	s.showRefined()
	measured, origin, mask, opened := s.measuredRange(), s.Input.Origin, s.Mask, s.Model
	s.training.Submit(func(ctx context.Context) func() {
		outcome, err := s.runTraining(ctx, job, &made, measured, note)
		return func() {
			switch {
			case ctx.Err() != nil:
			case err != nil:
				if !s.Training.reapplies {
					s.offerRecovery()
				}
				s.abandonRun()
				s.fail(err)
			default:
				outcome.origin, outcome.mask, outcome.opened = origin, mask, opened
				s.finishRun(outcome)
			}
		}
	})
}

func (s *Session) finishRun(outcome *Outcome) {
	if s.Training.reapplies {
		outcome.withTrainingOf(s.Training.Outcome)
	}
	outcome.epochs = slices.Clip(s.Training.Epochs)
	s.Training.Phase, s.Training.Outcome = Idle, outcome
	s.Training.earlier.discard()
	s.put(outcome.layer)
	s.changed()
}

// runTraining runs on a worker.
func (s *Session) runTraining(ctx context.Context, job recon.Job, made *recon.Provenance, measured render.TiltRange, note func() error) (outcome *Outcome, err error) {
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
			post(func() { s.Training.Progress = progress })
		}
	}
	job.OnWarning = func(warning string) { post(func() { s.warnOfTraining(warning) }) }
	job.OnEpoch = func(epoch recon.Epoch) {
		preview := previewLayer(epoch, made, measured)
		epoch.Preview, epoch.PreviewBlocks = nil, nil
		post(func() { s.addEpoch(epoch, preview) })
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

func (s *Session) warnOfTraining(warning string) {
	if !slices.Contains(s.Warnings, warning) {
		s.Warnings, s.Training.warnings = append(s.Warnings, warning), append(s.Training.warnings, warning)
	}
}

// abandonRun goes back to the last finished result, if there is one.
func (s *Session) abandonRun() {
	s.Training.Phase = Idle
	if s.Training.reapplies {
		return
	}
	s.Training.recovery.discard()
	s.Training.recovery, s.Training.earlier = s.Training.earlier, claim{}
	if outcome := s.Training.Outcome; outcome != nil {
		s.Training.Epochs = outcome.epochs
		s.put(outcome.layer)
	}
}
