package consistency

import (
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

// Cost is that of [Correction.Apply], for a slab's views of a height.
// Only the views will tell the margin, so it supposes the largest.
func Cost(g projection.Geometry, height int) cost.Cost {
	const stacks, bandsOfViews = 5, 2 // The filters pad a band of their own.
	g.Rays = projection.Slab
	support := Support(g, g.NZ/2)
	plane, views := support.NX*support.NZ, len(g.Angles)*g.Width
	bytes := 4 * int64(stacks*views*height+(plane+bandsOfViews*views)*band.Height)
	return cost.Cost{Seconds: 2 * (Steps + 1) * cost.RaySeconds(g, cost.BandedVoxels(support, height)), Bytes: bytes}
}
