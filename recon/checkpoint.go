package recon

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/container"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// ErrCheckpoint says that a job can't resume from its checkpoint, which is damaged or another job's.
var ErrCheckpoint = errors.New("can't resume")

var checkpointFormat = container.Format[checkpointHeader]{Name: "checkpoint", Magic: "UNWCHECK", Version: 1}

// checkpointHeader is followed by the weights, their average, the optimiser's two
// moments and, if there is a best epoch, its weights.
type checkpointHeader struct {
	// Job identifies the job by what the user gave, so that a change of defaults leaves it valid.
	Job      string        `json:"job"`
	Network  design        `json:"network"`
	Training ddw.Recipe    `json:"training"`
	Epochs   int           `json:"epochs"`
	Steps    int           `json:"steps"`    // those of a continued model too
	RunSteps int           `json:"runSteps"` // of Training.Steps
	Best     ddw.Candidate `json:"best"`
}

// checkpoint is the file that a job's training is saved to, if it has one.
type checkpoint struct {
	path    string
	job     string
	plan    *plan
	failing bool
}

func newCheckpoint(subjects []*subject) *checkpoint {
	c := &checkpoint{path: subjects[0].job.Checkpoint, plan: &subjects[0].plan}
	if c.path != "" {
		c.job = fingerprint(subjects)
	}
	return c
}

// fingerprint sums up all that decides how training goes. Stored checkpoints depend on it never changing.
func fingerprint(subjects []*subject) string {
	hash, job := sha256.New(), subjects[0].job
	s := job.Settings
	if s.Preset == PresetStandard {
		s.Preset = ""
	}
	hash.Write(fmt.Appendln(nil, s.Preset, s.Seed, s.Recipe == RecipePaper, s.Network, s.Channels, s.Depth, s.Patch, s.Batch, s.Steps, s.LearningRate))
	if job.Continue != nil {
		hash.Write(container.AppendFloats(nil, job.Continue.weights))
	}
	for _, s := range subjects {
		hash.Write(fmt.Appendf(nil, "%v %v %d %.2f %.2f %.2f %.2f %v\n", s.kept, s.region.array(), s.thickness,
			s.geometry.Angles, s.geometry.ShiftZ, s.slant.Degrees, s.measured, s.job.Mask != nil))
		hash.Write(signs(s.input()))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func (r Region) array() [4]int { return [4]int{r.X, r.Y, r.Width, r.Height} }

// signs tells, for a few pairs of samples, which is larger. Another machine's
// rounding, in preparing the views, changes the samples but hardly ever this.
func signs(v *mrcio.Volume) []byte {
	const pairs = 128
	signs := make([]byte, pairs)
	for i := range signs {
		first := (2*i + 1) * 1_000_003 % len(v.Data)
		if v.Data[first] > v.Data[(first+len(v.Data)/3)%len(v.Data)] {
			signs[i] = 1
		}
	}
	return signs
}

// save reports only the first of a run of failures.
func (c *checkpoint) save(p ddw.Progress) error {
	if c.path == "" {
		return nil
	}
	header := checkpointHeader{c.job, c.plan.design, c.plan.training, p.Epoch, p.Step, p.State.Steps, p.Best}
	err := checkpointFormat.Write(c.path, header, p.State.Weights, p.State.Average, p.State.Momentum, p.State.Variance, p.Best.Weights)
	reported := c.failing
	if c.failing = err != nil; reported {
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
	case h.Job != c.job:
		err = fmt.Errorf("%s: it was made from other data or with other settings", c.path)
	case h.Network.check() != nil || len(values) != count*h.Network.WeightCount() || h.Network.Published != c.plan.Published ||
		min(r.Steps, r.Batch) < 1 || r.Passes != h.Network.Passes || r.Batch > maxBatch || min(h.RunSteps, h.Epochs) < 0 || h.RunSteps > min(h.Steps, r.Steps) ||
		h.Best.Epoch != 0 && (h.Best.Passes < 1 || h.Best.Passes > r.Passes):
		err = fmt.Errorf("%s: %w", c.path, container.ErrDamaged)
	}
	if err != nil {
		return p, true, fmt.Errorf("%w from %w; start afresh, or resume the job that made it", ErrCheckpoint, err)
	}
	c.plan.design, c.plan.training = h.Network, h.Training
	arrays := slices.Collect(slices.Chunk(values, len(values)/count))
	state := unet.State{Weights: arrays[0], Average: arrays[1], Momentum: arrays[2], Variance: arrays[3], Steps: h.RunSteps}
	h.Best.Weights = slices.Concat(arrays[4:]...)
	return ddw.Progress{State: state, Epoch: h.Epochs, Step: h.Steps, Best: h.Best}, true, nil
}
