package model

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Version1Job holds the facts from which a checkpoint of version 1 made the fingerprint of its job.
type Version1Job struct {
	Preset  string
	Choices ddw.Choices
	Start   []float32 // the weights that training began with, if they were a model's
	Inputs  []Version1Input
}

// Version1Input is a prepared stack or a tomogram.
type Version1Input struct {
	Samples *mrcio.Volume
	Layout  tomo.Layout
	Masked  bool
}

// has reports whether a fingerprint is the job's. It tries both signs of the X-axis tilt, since 0.1.0 read tilt.com's with the wrong sign.
func (j Version1Job) has(fingerprint string) bool {
	return fingerprint == j.fingerprint(1) || fingerprint == j.fingerprint(-1)
}

// fingerprint must never change, since stored checkpoints hold it.
func (j Version1Job) fingerprint(slantSign float64) string {
	hash := sha256.New()
	c := j.Choices
	hash.Write(fmt.Appendln(nil, strings.TrimPrefix(j.Preset, "standard"), c.Seed, c.Published,
		c.Kind, c.Channels, c.Depth, c.Patch, c.Batch, c.Steps, c.Rate))
	_ = binary.Write(hash, binary.LittleEndian, j.Start) // A hash takes any bytes.
	for _, input := range j.Inputs {
		l := input.Layout
		hash.Write(fmt.Appendf(nil, "%v %v %d %.2f %.2f %.2f %.2f %v\n",
			l.Kept, [4]int{l.Region.X, l.Region.Y, l.Region.Width, l.Region.Height}, l.Thickness,
			l.Geometry.Angles, l.Geometry.ShiftZ, slantSign*l.Slant.Degrees, l.Measured, input.Masked))
		hash.Write(signs(input.Samples))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// signs records, for a few pairs of samples, which is larger. Another machine's
// rounding, in preparing the views, changes the samples but hardly ever their order.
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
