package tomo

import (
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// SIRTCost is that of [Run] for views of a height. It supposes a slab, since only the views will tell.
func SIRTCost(g Geometry, height int) Cost {
	const iterations = 12 // or from 1 to 200, as the data choose, which takes one more band
	slab := g.Widened()
	volume, views, table := BandBytes(slab)
	return Cost{
		Seconds: iterations * 2 * RaySeconds(g, BandedVoxels(slab, height+imageops.BandHeight)),
		Bytes:   4*int64(g.NX)*int64(g.NZ)*int64(height) + 2*volume + 3*views + table,
	}
}
