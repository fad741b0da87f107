package tomo

import (
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// This file holds the rates from which each step predicts its time and memory, and how it reports its progress.

// Cost is what a step takes.
type Cost struct {
	Seconds float64 // on the nominal machine
	Bytes   int64   // at the peak, besides the job's input
}

// Then is the cost of one step after another.
func (c Cost) Then(next Cost) Cost { return Cost{c.Seconds + next.Seconds, max(c.Bytes, next.Bytes)} }

// Holding is the cost while more is kept in memory.
func (c Cost) Holding(bytes int64) Cost { return Cost{c.Seconds, c.Bytes + bytes} }

// The nominal machine has two cores with AVX2. Its rates are for a second.
const (
	NominalCores      = 2
	ForwardFlopsRate  = 190e9 // counted as direct convolutions
	TrainingFlopsRate = 50e9  // the same, of the forward pass alone
	rayRate           = 4e9   // voxels times views, projected or back-projected
)

// RowBytes is what one voxel or pixel of a band takes.
const RowBytes = 4 * imageops.BandHeight

// RaySeconds is the time to project or back-project so many voxels in a geometry.
func RaySeconds(g Geometry, voxels int) float64 {
	const cachedViews = 2000 // With so many, the pixels of a tile miss the cache and take twice as long.
	views := float64(len(g.Angles))
	return float64(voxels) * views * (1 + views/cachedViews) / rayRate
}

// BandedVoxels counts a volume of some height in whole bands, as projectors take it.
func BandedVoxels(g Geometry, height int) int {
	return g.NX * g.NZ * imageops.BandCount(height) * imageops.BandHeight
}

// BandBytes gives what a projector holds of a volume and of its views. A band is as large
// for one line as for all its 64, which is what makes a low, wide stack costly.
func BandBytes(g Geometry) (volume, views, table int64) {
	const tapBytes, mostTaps = 12, 4 << 20
	plane, count := int64(g.NX)*int64(g.NZ), int64(len(g.Angles))
	if plane*count <= mostTaps {
		table = tapBytes * plane * count
	}
	return RowBytes * plane, RowBytes * count * int64(g.Width), table
}

// HalfTableBytes is what the projectors of a geometry's two halves hold. Each may keep a table where one for the whole would be too large.
func HalfTableBytes(g Geometry) int64 {
	g.Angles = g.Angles[:len(g.Angles)/2]
	_, _, table := BandBytes(g)
	return 2 * table
}
