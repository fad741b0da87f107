package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/unet"
	"github.com/unwedge/unwedge/recon/setting"
)

// ErrUnusableCheckpoint reports that a job can't resume from its checkpoint, which is damaged or another job's.
var ErrUnusableCheckpoint = errors.New("can't resume")

// checkpointHeader is followed by the weights, their average, the optimiser's two moments and, if there is a best epoch, its weights.
type checkpointHeader[P any] struct {
	// Made holds the provenance of each input. Version 1 has Job instead, a fingerprint of all the inputs.
	Made []P    `json:"made,omitempty"`
	Job  string `json:"job,omitempty"`
	// Outputs are the files that the job went on to write.
	Outputs []safefile.ID `json:"outputs,omitempty"`

	Network  ddw.Design    `json:"network"`
	Training ddw.Recipe    `json:"training"`
	Epochs   int           `json:"epochs"`
	Steps    int           `json:"steps"`    // including a continued model's
	RunSteps int           `json:"runSteps"` // how many of Training.Steps are done
	Best     ddw.Candidate `json:"best"`
}

func checkpointFormat[P any]() Container[checkpointHeader[P]] {
	return Container[checkpointHeader[P]]{Name: "checkpoint", Magic: "UNWCHECK", Version: 3}
}

// IsCheckpoint reports whether a file is a checkpoint, even a damaged one.
func IsCheckpoint(path string) bool {
	start, _ := firstBytes(path) // An unreadable file is not one.
	return start == checkpointFormat[json.RawMessage]().Magic
}

// NoteOutput records in a checkpoint that its job wrote a file. A job that was interrupted
// while writing can then tell its own files from other people's when it is run again.
func NoteOutput(path string, file safefile.ID) error {
	h, values, err := checkpointFormat[json.RawMessage]().Read(path)
	if err != nil {
		return err
	}
	h.Outputs = append(h.Outputs, file)
	return checkpointFormat[json.RawMessage]().Write(path, h, values)
}

// CheckpointOutputs returns the files that [NoteOutput] recorded.
func CheckpointOutputs(path string) []safefile.ID {
	h, _, _ := checkpointFormat[json.RawMessage]().Read(path) // An unreadable checkpoint lists no files.
	return h.Outputs
}

// Checkpoint is the file in which training is saved, so that the same job can resume. P is the provenance of an input.
type Checkpoint[P interface{ Changes(now P) setting.Changes }] struct {
	Path     string // or empty, to save nothing
	Made     []P
	Version1 Version1Job
}

// Training is what a checkpoint keeps: the network, how it is trained, and how far that has come.
type Training struct {
	Design ddw.Design
	Recipe ddw.Recipe
	ddw.Progress
}

// At returns the same training at another point.
func (t Training) At(progress ddw.Progress) Training { return Training{t.Design, t.Recipe, progress} }

// Save replaces the file, if the checkpoint has one.
func (c Checkpoint[P]) Save(t Training) error {
	if c.Path == "" {
		return nil
	}
	s := t.State
	h := checkpointHeader[P]{
		Made: c.Made, Network: t.Design, Training: t.Recipe, Epochs: t.Epoch, Steps: t.Step, RunSteps: s.Steps, Best: t.Best,
	}
	return checkpointFormat[P]().Write(c.Path, h, s.Weights, s.Average, s.Momentum, s.Variance, t.Best.Weights)
}

// Load returns the saved training, if the file exists. The planned design is that of the job which is to resume.
func (c Checkpoint[P]) Load(planned ddw.Design) (t Training, found bool, err error) {
	if _, err := os.Stat(c.Path); c.Path == "" || errors.Is(err, fs.ErrNotExist) {
		return t, false, nil
	}
	h, values, err := checkpointFormat[P]().Read(c.Path)
	count := 4 // of arrays
	if h.Best.Epoch != 0 {
		count++
	}
	switch {
	case err != nil:
	case len(c.changes(h)) > 0:
		err = fmt.Errorf("%s: it was made from other data or with other settings (%s)", c.Path, c.changes(h))
	case !h.isSound() || len(values) != count*h.Network.WeightCount() || h.Network.Published != planned.Published:
		err = fmt.Errorf("%s: %w", c.Path, ErrDamaged)
	}
	if err != nil {
		return t, true, fmt.Errorf("%w from %w", ErrUnusableCheckpoint, err)
	}
	arrays := slices.Collect(slices.Chunk(values, len(values)/count))
	state := unet.State{Weights: arrays[0], Average: arrays[1], Momentum: arrays[2], Variance: arrays[3], Steps: h.RunSteps}
	h.Best.Weights = slices.Concat(arrays[4:]...)
	return Training{h.Network, h.Training, ddw.Progress{State: state, Epoch: h.Epochs, Step: h.Steps, Best: h.Best}}, true, nil
}

// isSound reports whether the header's numbers are in range and agree with each other.
func (h checkpointHeader[P]) isSound() bool {
	r := h.Training
	return h.Network.Check() == nil && r.Passes == h.Network.Passes &&
		r.Steps >= 1 && r.Batch >= 1 && r.Batch <= ddw.MaxBatch &&
		h.Epochs >= 0 && h.RunSteps >= 0 && h.RunSteps <= min(h.Steps, r.Steps) &&
		(h.Best.Epoch == 0 || h.Best.Passes >= 1 && h.Best.Passes <= r.Passes)
}

// changes returns the differences that matter to training between the job's inputs and those in a saved header.
func (c Checkpoint[P]) changes(h checkpointHeader[P]) (changes setting.Changes) {
	if h.Made == nil {
		return changes.And(!c.Version1.has(h.Job),
			"it is from Unwedge 0.1.0, which took a raw stack as align coarse and position off do now")
	}
	if len(h.Made) != len(c.Made) {
		return changes.And(true, fmt.Sprintf("the count of inputs was %d and is now %d", len(h.Made), len(c.Made)))
	}
	for i, made := range h.Made {
		for _, change := range made.Changes(c.Made[i]) {
			changes = changes.And(change.Reach == setting.ReachTraining && !slices.Contains(changes, change), change.What)
		}
	}
	return changes
}
