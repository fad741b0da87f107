package session

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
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
	finished  int              // runs that trained, or applied another model
	warnings  []string

	session  *Session
	lane     *worker.Lane
	onScreen atomic.Pointer[[]recon.Box] // the one thing that a worker reads from the session
}

// Outcome is what a run left.
type Outcome struct {
	Took     time.Duration
	Applied  bool // a model was applied, with no training
	training int  // tells the session's networks apart
	layer    *Layer
	model    *recon.Model
	epochs   []recon.Epoch

	// What the session had open.
	origin Origin
	mask   *Mask
	opened *Model

	volumeKept, networkKept bool // in a file
}

// replacing tells whether a run is under way that does more than rework the outcome.
func (t *Training) replacing() bool { return t.Running() && !t.reapplies }

// Running tells whether a run is under way, even if paused.
func (t *Training) Running() bool { return t.Phase != Idle }

// Result is the finished refined volume, or nil while there is none or it is being replaced.
func (t *Training) Result() *Layer {
	if t.Outcome == nil || t.Running() {
		return nil
	}
	return t.Outcome.layer
}

// CanTrain tells whether a network can be trained now. A single tomogram has no halves to train on.
func (t *Training) CanTrain() bool {
	s := t.session
	return s.Input != nil && !t.Running() && (s.HasViews() || s.Input.Halves())
}

// CanApply tells whether there is a model and something to apply it to.
func (t *Training) CanApply() bool {
	return t.session.Input != nil && t.session.Model != nil && !t.Running()
}

// HasNetwork tells whether a run has left a network.
func (t *Training) HasNetwork() bool { return t.Result() != nil && t.Outcome.model != nil }

// CanContinue tells whether there is a network to train further.
func (t *Training) CanContinue() bool { return t.CanTrain() && t.HasNetwork() }

// Refine trains a new network, or the open model, after asking if that would lose a result.
func (t *Training) Refine() {
	if t.CanTrain() {
		t.anew(func(job *recon.Job) {
			if t.session.Model != nil {
				job.Continue, job.ModelPath = t.session.Model.network, t.session.Model.Path
			}
		})
	}
}

// Apply refines with the open model as it is, after asking if that would lose a result.
func (t *Training) Apply() {
	if t.CanApply() {
		t.anew(func(job *recon.Job) { job.Model, job.ModelPath = t.session.Model.network, t.session.Model.Path })
	}
}

func (t *Training) anew(complete func(*recon.Job)) {
	s := t.session
	if s.Forecast.Problem != nil && !s.Forecast.lane.Busy() && !s.baselines.projecting.Busy() && s.Model == nil {
		s.fail(s.Forecast.Problem)
		return
	}
	s.guard(s.Document.resultAtRisk(), func() {
		if s.Input == nil || t.Running() {
			return
		}
		t.clearRefined()
		job := s.refiningJob()
		complete(&job)
		t.train(job)
	})
}

// Continue trains the last network further, with the current settings.
func (t *Training) Continue() {
	s := t.session
	if !t.CanContinue() {
		return
	}
	job := s.refiningJob()
	job.Continue, s.Model = t.Outcome.model, t.Outcome.opened // No other model has a part in it.
	if record := t.Result().Record; record != nil {
		job.Earlier = record.Provenance
	}
	if s.SetAside(t.Result()) {
		s.Layers.remove(func(layer *Layer) bool { return layer.Refined })
	}
	t.train(job)
}

// TogglePause pauses a run, or resumes it.
func (t *Training) TogglePause() {
	switch t.Phase {
	case Working:
		t.control.Pause()
		t.Phase = Paused
	case Paused:
		t.control.Resume()
		t.Phase = Working
	default:
		return
	}
	t.session.changed()
}

// Stop ends training early and keeps the result.
func (t *Training) Stop() {
	if t.Running() {
		t.control.Finish()
		t.Phase = Finishing
		t.session.changed()
	}
}

func (t *Training) drop() {
	t.lane.Cancel()
	t.session.Recovery.drop()
	t.clearRefined()
	t.Phase, t.Outcome, t.reapplies = Idle, nil, false
}

// clearRefined takes all traces of earlier runs off the screen. The outcome stays until another is safe.
func (t *Training) clearRefined() {
	s := t.session
	s.Warnings = slices.DeleteFunc(s.Warnings, func(warning string) bool { return slices.Contains(t.warnings, warning) })
	t.Epochs, t.warnings, s.Parts.Chosen = nil, nil, Whole
	s.Layers.remove(func(layer *Layer) bool { return layer.Refined })
}
