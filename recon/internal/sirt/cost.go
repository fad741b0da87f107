package sirt

import (
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

// Cost is that of [Run] for views of a height. It supposes a slab, since only the views will tell.
func Cost(g projection.Geometry, height int) cost.Cost {
	const iterations = 12 // or from 1 to 200, as the data choose, which takes one more band
	slab := g.Widened()
	volume, views, table := cost.BandBytes(slab)
	return cost.Cost{
		Seconds: iterations * 2 * cost.RaySeconds(g, cost.BandedVoxels(slab, height+band.Height)),
		Bytes:   4*int64(g.NX)*int64(g.NZ)*int64(height) + 2*volume + 3*views + table,
	}
}
