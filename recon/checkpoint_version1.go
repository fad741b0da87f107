package recon

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/container"
)

// fingerprint is how a checkpoint of version 1 names its job. Those that are stored depend on it never changing.
func fingerprint(tasks []*task) string {
	hash, job := sha256.New(), tasks[0].job
	s := job.Settings
	if s.Preset == PresetStandard {
		s.Preset = ""
	}
	hash.Write(fmt.Appendln(nil, s.Preset, s.Seed, s.Recipe == RecipePaper, s.Network, s.Channels, s.Depth, s.Patch, s.Batch, s.Steps, s.LearningRate))
	if job.Continue != nil {
		hash.Write(container.AppendFloats(nil, job.Continue.weights))
	}
	for _, t := range tasks {
		hash.Write(fmt.Appendf(nil, "%v %v %d %.2f %.2f %.2f %.2f %v\n", t.kept, t.region.array(), t.thickness,
			t.geometry.Angles, t.geometry.ShiftZ, t.slant.Degrees, t.measured, t.job.Mask != nil))
		hash.Write(signs(t.input()))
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
