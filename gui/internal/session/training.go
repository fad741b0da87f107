package session

import (
	"reflect"
	"sync/atomic"
	"time"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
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

	setup     *Setup
	layers    *Layers
	baselines *baselines
	forecast  *Forecast
	recovery  *Recovery
	describe  func() project.Project // returns the open work, from which an interrupted run is resumed
	changed   func()
	fail      func(error)
	guard     func(loss string, proceed func())

	run      Runner
	pool     *worker.Pool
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
	return t.setup.Input != nil && !t.Running() && (t.setup.HasViews() || t.setup.Input.Halves())
}

// CanApply tells whether there is a model and something to apply it to.
func (t *Training) CanApply() bool {
	return t.setup.Input != nil && t.setup.Model != nil && !t.Running()
}

// HasNetwork tells whether a run has left a network.
func (t *Training) HasNetwork() bool { return t.Result() != nil && t.Outcome.model != nil }

// CanContinue tells whether there is a network to train further.
func (t *Training) CanContinue() bool { return t.CanTrain() && t.HasNetwork() }

// Refine trains a new network, or the open model, after asking if that would lose a result.
func (t *Training) Refine() {
	if t.CanTrain() {
		t.anew(func(job *recon.Job) {
			if t.setup.Model != nil {
				job.Continue, job.ModelPath = t.setup.Model.network, t.setup.Model.Path
			}
		})
	}
}

// Apply refines with the open model as it is, after asking if that would lose a result.
func (t *Training) Apply() {
	if t.CanApply() {
		t.anew(func(job *recon.Job) { job.Model, job.ModelPath = t.setup.Model.network, t.setup.Model.Path })
	}
}

func (t *Training) anew(complete func(*recon.Job)) {
	if t.forecast.Problem != nil && !t.forecast.lane.Busy() && !t.baselines.projecting.Busy() && t.setup.Model == nil {
		t.fail(t.forecast.Problem)
		return
	}
	t.guard(t.resultAtRisk(), func() {
		if t.setup.Input == nil || t.Running() {
			return
		}
		t.clearRefined()
		job := t.setup.refiningJob()
		complete(&job)
		t.train(job)
	})
}

// Continue trains the last network further, with the current settings.
func (t *Training) Continue() {
	if !t.CanContinue() {
		return
	}
	job := t.setup.refiningJob()
	job.Continue, t.setup.Model = t.Outcome.model, t.Outcome.opened // No other model has a part in it.
	if record := t.Result().Record; record != nil {
		job.Earlier = record.Provenance
	}
	if t.setup.SetAside(t.Result()) {
		t.layers.remove(func(layer *Layer) bool { return layer.Refined })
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
	t.changed()
}

// Stop ends training early and keeps the result.
func (t *Training) Stop() {
	if t.Running() {
		t.control.Finish()
		t.Phase = Finishing
		t.changed()
	}
}

func (t *Training) drop() {
	t.lane.Cancel()
	t.recovery.drop()
	t.clearRefined()
	t.Phase, t.Outcome, t.reapplies = Idle, nil, false
}

// clearRefined takes all traces of earlier runs off the screen. The outcome stays until another is safe.
func (t *Training) clearRefined() {
	t.Epochs, t.warnings, t.layers.parts.Chosen = nil, nil, Whole
	t.layers.remove(func(layer *Layer) bool { return layer.Refined })
}

func (t *Training) resultAtRisk() string {
	switch outcome := t.Outcome; {
	case outcome == nil:
	case !outcome.volumeKept:
		return "The refined volume has not been saved, and will be lost."
	case !outcome.networkKept && outcome.model != nil && !outcome.Applied:
		return "The refined volume was exported, but its trained network has not been saved, and will be lost."
	}
	return ""
}

// noteSaved records which parts of the outcome an export has saved. Once all are safe, the checkpoint is deleted.
func (t *Training) noteSaved(export Export) {
	outcome := t.Outcome
	if outcome == nil {
		return
	}
	outcome.volumeKept = outcome.volumeKept || export.layer == outcome.layer && !export.lossy
	outcome.networkKept = outcome.networkKept || export.model == outcome.model
	if t.resultAtRisk() == "" && !t.replacing() {
		t.recovery.drop()
	}
}

// CanRestore tells whether the result was made with other settings, which can be had back. A file that has changed can't.
func (t *Training) CanRestore() bool {
	if !t.Stale() {
		return false
	}
	made := t.Result().made
	now := t.setup.refining(made.Model != "")
	now.Inputs = made.Inputs
	return len(made.Changes(now)) > 0 || !reflect.DeepEqual(t.Outcome.origin, t.setup.Input.Origin)
}

// Resumable is the latest interrupted run of the open input, or nil.
func (t *Training) Resumable() *Interrupted {
	for _, run := range t.recovery.Interrupted {
		if t.setup.Input != nil && !t.Running() && run.Origin.Path == t.setup.Input.Origin.Path {
			return &run
		}
	}
	return nil
}

// Stale tells whether the present data and settings would give another result.
func (t *Training) Stale() bool { return len(t.setup.Changes(t.Result())) > 0 }

// outdatedBy tells whether an input, in the place of the open one, would make a run under way pointless.
func (t *Training) outdatedBy(input *Input) bool {
	now := t.made
	now.Inputs = input.stamps
	return t.replacing() && t.made.Changes(now).Reach() == setting.ReachTraining
}
