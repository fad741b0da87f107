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

	control  *recon.Control
	recovery claim // on the folder of this work's checkpoint, if any
	warnings []string
	parts    [2]*Layer // measured and inferred
	applies  bool      // the run under way only applies a model
	unsaved  bool
}

// Outcome is what a run left.
type Outcome struct {
	Took     time.Duration
	Applied  bool // a model was applied, with no training
	layer    *Layer
	model    *recon.Model
	settings recon.Settings
}

// Running tells whether a run is under way, even if paused.
func (t Training) Running() bool { return t.Phase != Idle }

// Result is the finished refined volume, or nil while there is none or it is being replaced.
func (s *Session) Result() *Layer {
	if s.Training.Outcome == nil || s.Training.Running() {
		return nil
	}
	return s.Training.Outcome.layer
}

// Stale tells whether the settings have changed in a way that the result doesn't reflect.
func (s *Session) Stale() bool {
	return s.Result() != nil && !sameGeometry(s.Training.Outcome.settings, s.Settings)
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
	s.Guard(func() {
		s.dropTraining()
		job := s.refiningJob()
		complete(&job)
		s.train(job)
	})
}

// Continue trains the last network further, with the current settings.
func (s *Session) Continue() {
	if s.CanContinue() {
		job := s.refiningJob()
		job.Continue = s.Training.Outcome.model
		s.train(job)
	}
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
	s.Warnings = slices.DeleteFunc(s.Warnings, func(warning string) bool { return slices.Contains(s.Training.warnings, warning) })
	s.Training, s.Part = Training{}, Whole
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

func (s *Session) train(job recon.Job) {
	job.Control = new(recon.Control)
	s.Training.Phase, s.Training.control, s.Part = Working, job.Control, Whole
	s.Training.Progress = recon.Progress{Stage: recon.StagePrepare}
	s.Training.applies = job.Model != nil
	s.showRefined()
	measured, epochsBefore, note := s.measuredRange(), len(s.Training.Epochs), s.prepareRecovery(&job)
	s.training.Submit(func(ctx context.Context) func() {
		outcome, err := s.runTraining(ctx, job, measured, note)
		return func() {
			if ctx.Err() != nil {
				return
			}
			s.Training.Phase = Idle
			if err != nil {
				s.abandonRun(epochsBefore)
				s.fail(err)
				return
			}
			s.Training.Outcome, s.Training.unsaved = outcome, true
			s.put(outcome.layer)
			s.changed()
		}
	})
	s.changed()
}

// runTraining runs on a worker.
func (s *Session) runTraining(ctx context.Context, job recon.Job, measured render.TiltRange, note func() error) (outcome *Outcome, err error) {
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
		preview := previewLayer(epoch, measured)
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
	return &Outcome{
		Took: time.Since(start), Applied: job.Model != nil,
		layer: refinedLayer(result, measured), model: result.Model, settings: job.Settings,
	}, nil
}

func (s *Session) warnOfTraining(warning string) {
	if !slices.Contains(s.Warnings, warning) {
		s.Warnings, s.Training.warnings = append(s.Warnings, warning), append(s.Training.warnings, warning)
	}
}

// abandonRun goes back to the last finished result, if a failed run had one to
// continue from. Its checkpoint is offered, since a full disk can be put right.
func (s *Session) abandonRun(keptEpochs int) {
	s.offerRecovery()
	if s.Training.Outcome != nil {
		s.Training.Epochs = s.Training.Epochs[:keptEpochs]
		s.put(s.Training.Outcome.layer)
	}
}
