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

// This file keeps training on disk, with what it was made from, so that the same job can carry on.

// ErrUnusableCheckpoint says that a job can't resume from its checkpoint, which is damaged or another job's.
var ErrUnusableCheckpoint = errors.New("can't resume")

// header is followed by the weights, their average, the optimiser's two moments and, if there is a best epoch, its weights.
type header[P any] struct {
	// Made is what each input's training comes from. Version 1 has a fingerprint of them all instead.
	Made []P    `json:"made,omitempty"`
	Job  string `json:"job,omitempty"`
	// Outputs are the files that the job went on to write.
	Outputs []safefile.ID `json:"outputs,omitempty"`

	Network  ddw.Design    `json:"network"`
	Training ddw.Recipe    `json:"training"`
	Epochs   int           `json:"epochs"`
	Steps    int           `json:"steps"`    // those of a continued model too
	RunSteps int           `json:"runSteps"` // of Training.Steps
	Best     ddw.Candidate `json:"best"`
}

func checkpointFormat[P any]() Container[header[P]] {
	return Container[header[P]]{Name: "checkpoint", Magic: "UNWCHECK", Version: 3}
}

// IsCheckpoint tells a checkpoint, even a damaged one, from a file of the user's.
func IsCheckpoint(path string) bool { return checkpointFormat[json.RawMessage]().Begins(path) }

// NoteOutput keeps in a checkpoint that its job wrote a file. If the job ends before it
// has written all, it can so tell its own files from others' when it is run again.
func NoteOutput(path string, file safefile.ID) error {
	h, values, err := checkpointFormat[json.RawMessage]().Read(path)
	if err != nil {
		return err
	}
	h.Outputs = append(h.Outputs, file)
	return checkpointFormat[json.RawMessage]().Write(path, h, values)
}

// CheckpointOutputs lists what [NoteOutput] was told.
func CheckpointOutputs(path string) []safefile.ID {
	h, _, _ := checkpointFormat[json.RawMessage]().Read(path) // One that can't be read vouches for nothing.
	return h.Outputs
}

// Checkpoint is where training on some inputs is saved. P is the provenance of each.
type Checkpoint[P interface{ Changes(now P) setting.Changes }] struct {
	Path     string // or empty, to save nothing
	Made     []P
	Version1 Version1Job
	Plan     ddw.Plan // Load makes it the one that the saved training followed.

	failing bool
}

// Save reports only the first of a run of failures.
func (f *Checkpoint[P]) Save(p ddw.Progress) error {
	if f.Path == "" {
		return nil
	}
	h := header[P]{Made: f.Made, Network: f.Plan.Design, Training: f.Plan.Training, Epochs: p.Epoch, Steps: p.Step, RunSteps: p.State.Steps, Best: p.Best}
	err := checkpointFormat[P]().Write(f.Path, h, p.State.Weights, p.State.Average, p.State.Momentum, p.State.Variance, p.Best.Weights)
	reported := f.failing
	f.failing = err != nil
	if reported {
		return nil
	}
	return err
}

// Load returns where training stood, if the file exists.
func (f *Checkpoint[P]) Load() (p ddw.Progress, found bool, err error) {
	if _, err := os.Stat(f.Path); f.Path == "" || errors.Is(err, fs.ErrNotExist) {
		return p, false, nil
	}
	h, values, err := checkpointFormat[P]().Read(f.Path)
	count := 4
	if h.Best.Epoch != 0 {
		count++
	}
	switch r := h.Training; {
	case err != nil:
	case len(f.changes(h)) > 0:
		err = fmt.Errorf("%s: it was made from other data or with other settings (%s)", f.Path, f.changes(h))
	case h.Network.Check() != nil || len(values) != count*h.Network.WeightCount() || h.Network.Published != f.Plan.Published ||
		min(r.Steps, r.Batch) < 1 || r.Passes != h.Network.Passes || r.Batch > ddw.MaxBatch || min(h.RunSteps, h.Epochs) < 0 || h.RunSteps > min(h.Steps, r.Steps) ||
		h.Best.Epoch != 0 && (h.Best.Passes < 1 || h.Best.Passes > r.Passes):
		err = fmt.Errorf("%s: %w", f.Path, ErrDamaged)
	}
	if err != nil {
		return p, true, fmt.Errorf("%w from %w", ErrUnusableCheckpoint, err)
	}
	f.Plan.Design, f.Plan.Training = h.Network, h.Training
	arrays := slices.Collect(slices.Chunk(values, len(values)/count))
	state := unet.State{Weights: arrays[0], Average: arrays[1], Momentum: arrays[2], Variance: arrays[3], Steps: h.RunSteps}
	h.Best.Weights = slices.Concat(arrays[4:]...)
	return ddw.Progress{State: state, Epoch: h.Epochs, Step: h.Steps, Best: h.Best}, true, nil
}

// changes says how the inputs differ from those that saved a header, as far as training goes.
func (f *Checkpoint[P]) changes(h header[P]) (changes setting.Changes) {
	if h.Made == nil {
		return changes.And(!f.Version1.has(h.Job), "it is from Unwedge 0.1.0, which took a raw stack as align coarse and position off do now")
	}
	if len(h.Made) != len(f.Made) {
		return changes.And(true, fmt.Sprintf("the count of inputs was %d and is now %d", len(h.Made), len(f.Made)))
	}
	for i, made := range h.Made {
		for _, change := range made.Changes(f.Made[i]) {
			changes = changes.And(change.Reach == setting.ReachTraining && !slices.Contains(changes, change), change.What)
		}
	}
	return changes
}
