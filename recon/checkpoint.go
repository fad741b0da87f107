package recon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/internal/container"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/unet"
	"github.com/unwedge/unwedge/recon/setting"
)

// ErrCheckpoint says that a job can't resume from its checkpoint, which is damaged or another job's.
var ErrCheckpoint = errors.New("can't resume")

var checkpointFormat = container.Format[checkpointHeader]{Name: "checkpoint", Magic: "UNWCHECK", Version: 2}

// checkpointHeader is followed by the weights, their average, the optimiser's two
// moments and, if there is a best epoch, its weights.
type checkpointHeader struct {
	// Made is what each input's training comes from. Version 1 has a [fingerprint] of them all instead.
	Made []Provenance `json:"made,omitempty"`
	Job  string       `json:"job,omitempty"`
	// Outputs are the files that the job went on to write.
	Outputs []safefile.ID `json:"outputs,omitempty"`

	Network  ddw.Design    `json:"network"`
	Training ddw.Recipe    `json:"training"`
	Epochs   int           `json:"epochs"`
	Steps    int           `json:"steps"`    // those of a continued model too
	RunSteps int           `json:"runSteps"` // of Training.Steps
	Best     ddw.Candidate `json:"best"`
}

// checkpoint is the file that a job's training is saved to, if it has one.
type checkpoint struct {
	path    string
	plans   []plan
	made    []Provenance
	plan    ddw.Plan // the first job's, until one is loaded
	failing bool
}

func newCheckpoint(plans []plan) *checkpoint {
	c := &checkpoint{path: plans[0].Checkpoint, plans: plans, plan: plans[0].network}
	if c.path != "" {
		for _, p := range plans {
			c.made = append(c.made, p.Provenance().Renamed(filepath.Base))
		}
	}
	return c
}

// CheckCheckpoint tells, before any work, whether jobs that train one model could resume. The error
// is [ErrCheckpoint] if their checkpoint exists, and is damaged or another job's.
func CheckCheckpoint(jobs ...Job) error {
	plans, err := newFitPlans(jobs)
	if err != nil {
		return err
	}
	_, _, err = newCheckpoint(plans).load()
	return err
}

// IsCheckpoint tells a checkpoint, even a damaged one, from a file of the user's.
func IsCheckpoint(path string) bool { return checkpointFormat.Begins(path) }

// NoteCheckpointOutput keeps in a checkpoint that its job wrote a file. If the job ends before it
// has written all, it can so tell its own files from others' when it is run again.
func NoteCheckpointOutput(path string, file safefile.ID) error {
	header, values, err := checkpointFormat.Read(path)
	if err != nil {
		return err
	}
	header.Outputs = append(header.Outputs, file)
	return checkpointFormat.Write(path, header, values)
}

// CheckpointOutputs lists what [NoteCheckpointOutput] was told.
func CheckpointOutputs(path string) []safefile.ID {
	header, _, _ := checkpointFormat.Read(path) // One that can't be read vouches for nothing.
	return header.Outputs
}

// changes says how the jobs differ from those that saved a header, as far as training goes.
func (c *checkpoint) changes(h checkpointHeader) (changes Changes) {
	if h.Made == nil {
		if fingerprint(c.plans) != h.Job {
			return Changes{{"the data or the settings differ", setting.ReachTraining}}
		}
		return nil
	}
	if len(h.Made) != len(c.made) {
		return Changes{{fmt.Sprintf("the count of inputs was %d and is now %d", len(h.Made), len(c.made)), setting.ReachTraining}}
	}
	for i, made := range h.Made {
		for _, change := range made.Changes(c.made[i]) {
			if change.Reach == setting.ReachTraining && !slices.Contains(changes, change) {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

// save reports only the first of a run of failures.
func (c *checkpoint) save(p ddw.Progress) error {
	if c.path == "" {
		return nil
	}
	header := checkpointHeader{Made: c.made, Network: c.plan.Design, Training: c.plan.Training, Epochs: p.Epoch, Steps: p.Step, RunSteps: p.State.Steps, Best: p.Best}
	err := checkpointFormat.Write(c.path, header, p.State.Weights, p.State.Average, p.State.Momentum, p.State.Variance, p.Best.Weights)
	reported := c.failing
	c.failing = err != nil
	if reported {
		return nil
	}
	return err
}

// load returns where training stood, and makes the plan the one that it followed.
func (c *checkpoint) load() (p ddw.Progress, found bool, err error) {
	if _, err := os.Stat(c.path); c.path == "" || errors.Is(err, fs.ErrNotExist) {
		return p, false, nil
	}
	h, values, err := checkpointFormat.Read(c.path)
	count := 4
	if h.Best.Epoch != 0 {
		count++
	}
	switch r := h.Training; {
	case err != nil:
	case len(c.changes(h)) > 0:
		err = fmt.Errorf("%s: it was made from other data or with other settings (%s)", c.path, c.changes(h))
	case h.Network.Check() != nil || len(values) != count*h.Network.WeightCount() || h.Network.Published != c.plan.Published ||
		min(r.Steps, r.Batch) < 1 || r.Passes != h.Network.Passes || r.Batch > ddw.MaxBatch || min(h.RunSteps, h.Epochs) < 0 || h.RunSteps > min(h.Steps, r.Steps) ||
		h.Best.Epoch != 0 && (h.Best.Passes < 1 || h.Best.Passes > r.Passes):
		err = fmt.Errorf("%s: %w", c.path, container.ErrDamaged)
	}
	if err != nil {
		return p, true, fmt.Errorf("%w from %w", ErrCheckpoint, err)
	}
	c.plan.Design, c.plan.Training = h.Network, h.Training
	arrays := slices.Collect(slices.Chunk(values, len(values)/count))
	state := unet.State{Weights: arrays[0], Average: arrays[1], Momentum: arrays[2], Variance: arrays[3], Steps: h.RunSteps}
	h.Best.Weights = slices.Concat(arrays[4:]...)
	return ddw.Progress{State: state, Epoch: h.Epochs, Step: h.Steps, Best: h.Best}, true, nil
}
