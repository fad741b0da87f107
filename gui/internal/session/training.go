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

const (
	// progressInterval is long because each report repaints the window, which
	// takes a core from training where there is no graphics card.
	progressInterval = 500 * time.Millisecond

	maxKeptEpochs = 24
	maxKeptVoxels = 1 << 27 // 512 MiB of earlier epochs
)

// Training is the state of DeepDeWedge.
type Training struct {
	Phase    Phase
	Progress recon.Progress
	Epochs   []recon.Epoch // without their previews
	Took     time.Duration // by the last run that finished

	control  *recon.Control
	result   *Layer // of the last run that finished
	model    *recon.Model
	settings recon.Settings // of that run
	unsaved  bool
}

// Running tells whether a run is under way, even if paused.
func (t Training) Running() bool { return t.Phase != Idle }

// Stale tells whether the settings have changed in a way that the result doesn't reflect.
func (s *Session) Stale() bool {
	return s.Training.result != nil && !sameGeometry(s.Training.settings, s.Settings)
}

// CanContinue tells whether there is a network to train further.
func (s *Session) CanContinue() bool {
	return s.Training.model != nil && !s.Training.Running() && !s.Stale()
}

// Refine trains a new network, after asking if that would lose a result.
func (s *Session) Refine() {
	if s.Input == nil || s.Training.Running() {
		return
	}
	s.Guard(func() {
		s.Training = Training{}
		s.remove(func(layer *Layer) bool { return layer.Name == NameRefined || layer.Epoch > 0 })
		s.train()
	})
}

// Continue trains the last network further.
func (s *Session) Continue() {
	if s.CanContinue() {
		s.train()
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

func (s *Session) train() {
	job, measured := s.job(recon.MethodDeepDeWedge), s.measuredRange()
	job.Control, job.Continue, job.Previews = new(recon.Control), s.Training.model, true
	s.Training.Phase, s.Training.control = Working, job.Control
	s.Training.Progress = recon.Progress{Stage: recon.StagePrepare}
	if !slices.Contains(s.Sides[:], NameRefined) {
		s.Sides[1] = NameRefined
	}
	epochsBefore := len(s.Training.Epochs)
	s.training.Submit(func(ctx context.Context) func() {
		start := time.Now()
		layer, model, err := s.runTraining(ctx, job, measured)
		return func() {
			if ctx.Err() != nil {
				return
			}
			s.Training.Phase = Idle
			if err != nil {
				s.abandonEpochs(epochsBefore)
				s.fail(err)
				return
			}
			s.Training.result, s.Training.model, s.Training.settings = layer, model, job.Settings
			s.Training.Took, s.Training.unsaved = time.Since(start), true
			s.put(layer)
			s.changed()
		}
	})
	s.changed()
}

// runTraining runs on a worker.
func (s *Session) runTraining(ctx context.Context, job recon.Job, measured render.TiltRange) (layer *Layer, model *recon.Model, err error) {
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
	job.OnWarning = func(warning string) {
		post(func() {
			if !slices.Contains(s.Warnings, warning) {
				s.Warnings = append(s.Warnings, warning)
			}
		})
	}
	job.OnEpoch = func(epoch recon.Epoch) {
		var preview *Layer
		if epoch.Preview != nil {
			preview = newLayer(NameRefined, epoch.Preview, fmt.Sprintf("Unwedge DeepDeWedge preview after %d steps", epoch.Step), measured)
			preview.Epoch, epoch.Preview = epoch.Number, nil
		}
		post(func() { s.addEpoch(epoch, preview) })
	}
	result, err := s.run(ctx, job)
	if err != nil {
		return nil, nil, err
	}
	return newLayer(NameRefined, result.Volume, result.Label, measured), result.Model, nil
}

func (s *Session) addEpoch(epoch recon.Epoch, preview *Layer) {
	s.Training.Epochs = append(s.Training.Epochs, epoch)
	if preview == nil {
		return
	}
	s.put(preview)
	kept := *preview
	kept.Name = fmt.Sprintf("Epoch %d", epoch.Number)
	s.put(&kept)
	s.thinEpochs(min(maxKeptEpochs, maxKeptVoxels/len(preview.Volume.Data)))
}

// thinEpochs drops the epochs that lie closest to the one before, so that
// those left span the run. It spares any that is shown.
func (s *Session) thinEpochs(limit int) {
	var victim *Layer
	count, previous, smallestGap := 0, -1<<30, 0
	for _, layer := range s.Layers {
		if layer.Epoch == 0 || layer.Name == NameRefined {
			continue
		}
		count++
		if gap := layer.Epoch - previous; !slices.Contains(s.Sides[:], layer.Name) && (victim == nil || gap < smallestGap) {
			victim, smallestGap = layer, gap
		}
		previous = layer.Epoch
	}
	if count > limit {
		s.remove(func(layer *Layer) bool { return layer == victim })
	}
}

// abandonEpochs goes back to the last finished result, if a failed run had one to continue from.
func (s *Session) abandonEpochs(keep int) {
	if s.Training.result != nil {
		s.Training.Epochs = s.Training.Epochs[:keep]
		s.put(s.Training.result)
	}
}
