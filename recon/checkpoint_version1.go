package recon

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/container"
)

// fingerprint is how a checkpoint of version 1 names its job. Those that are stored depend on it never changing.
func fingerprint(plans []plan) string {
	hash, job := sha256.New(), plans[0].Job
	s := job.Settings
	if s.Preset == PresetStandard {
		s.Preset = ""
	}
	hash.Write(fmt.Appendln(nil, s.Preset, s.Seed, s.Recipe == RecipePaper, s.Network, s.Channels, s.Depth, s.Patch, s.Batch, s.Steps, s.LearningRate))
	if job.Continue != nil {
		hash.Write(container.AppendFloats(nil, job.Continue.weights))
	}
	for _, p := range plans {
		l := p.layout
		hash.Write(fmt.Appendf(nil, "%v %v %d %.2f %.2f %.2f %.2f %v\n", l.Kept, [4]int{l.Region.X, l.Region.Y, l.Region.Width, l.Region.Height}, l.Thickness,
			l.Geometry.Angles, l.Geometry.ShiftZ, l.Slant.Degrees, l.Measured, p.Mask != nil))
		hash.Write(signs(p.input()))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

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
