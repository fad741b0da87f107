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
	Finishing // training was stopped, and the network is being applied
)

// Training starts and steers runs of DeepDeWedge, and holds their progress and their outcome.
type Training struct {
	Phase    Phase
	Progress recon.Progress
	Epochs   []recon.Epoch // without their previews
	Outcome  *Outcome      // the result of the last run that finished

	control   *recon.Control
	made      recon.Provenance // the provenance of the latest run
	reapplies bool             // The latest run only applies the outcome's network again.
	finished  int              // counts the runs that trained, or applied another model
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
	onScreen atomic.Pointer[[]recon.Box] // the only field that a worker reads
}

// Outcome holds the result of a finished run.
type Outcome struct {
	Took     time.Duration
	Applied  bool // a model was applied, with no training
	training int  // tells the session's networks apart
	layer    *Layer
	model    *recon.Model
	epochs   []recon.Epoch

	// These were open when the run began.
	origin Origin
	mask   *Mask
	opened *Model

	volumeKept, networkKept bool // They have been saved in a file.
}

// replacing reports whether a run is under way that will replace the outcome, and not just apply its network again.
func (t *Training) replacing() bool { return t.Running() && !t.reapplies }

// Running reports whether a run is under way, even if paused.
func (t *Training) Running() bool { return t.Phase != Idle }

// Result returns the finished refined volume, or nil while there is none or it is being replaced.
func (t *Training) Result() *Layer {
	if t.Outcome == nil || t.Running() {
		return nil
	}
	return t.Outcome.layer
}

// CanTrain reports whether a network can be trained now. A single tomogram has no halves to train on.
func (t *Training) CanTrain() bool {
	digested := t.setup.Mask == nil || t.setup.Mask.digest != undigested
	return t.setup.Input != nil && !t.Running() && digested && (t.setup.HasViews() || t.setup.Input.Halves())
}

// CanApply reports whether there is a model and something to apply it to.
func (t *Training) CanApply() bool {
	return t.setup.Input != nil && t.setup.Model != nil && !t.Running()
}

// HasNetwork reports whether a run has left a network.
func (t *Training) HasNetwork() bool { return t.Result() != nil && t.Outcome.model != nil }

// CanContinue reports whether there is a network to train further.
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
	// The open model becomes the one that this network started from, if any.
	job.Continue = t.Outcome.model
	t.setup.Model = t.Outcome.opened
	if record := t.Result().Record; record != nil {
		job.Earlier = record.Provenance
	}
	if t.setup.SetAside(t.Result()) {
		t.layers.remove(isOwnRefined)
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
	t.Phase = Idle
	t.Outcome = nil
	t.reapplies = false
}

// clearRefined removes the refined layers, epochs and warnings of earlier runs. The outcome stays until a new run has finished.
func (t *Training) clearRefined() {
	t.Epochs = nil
	t.warnings = nil
	t.layers.parts.Chosen = Whole
	t.layers.remove(isOwnRefined)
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

// CanRestore reports whether the result is out of date because of settings that can be restored. A changed file can't be restored.
func (t *Training) CanRestore() bool {
	if !t.Stale() {
		return false
	}
	made := t.Result().made
	now := t.setup.refining(made.Model != "")
	now.Inputs = made.Inputs
	return len(made.Changes(now)) > 0 || !reflect.DeepEqual(t.Outcome.origin, t.setup.Input.Origin)
}

// Resumable returns the latest interrupted run of the open input, or nil.
func (t *Training) Resumable() *Interrupted {
	for _, run := range t.recovery.Interrupted {
		if t.setup.Input != nil && !t.Running() && run.Origin.Path == t.setup.Input.Origin.Path {
			return &run
		}
	}
	return nil
}

// Stale reports whether the present data and settings would give another result.
func (t *Training) Stale() bool { return len(t.setup.Changes(t.Result())) > 0 }

// outdatedBy reports whether replacing the open input with another would invalidate the run that is under way.
func (t *Training) outdatedBy(input *Input) bool {
	now := t.made
	now.Inputs = input.stamps
	return t.replacing() && t.made.Changes(now).Reach() == setting.ReachTraining
}
