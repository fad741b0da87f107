package background

import (
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

// Cost is that of [Find], for views of a height.
func Cost(g projection.Geometry, height int) cost.Cost {
	const volumes, stacks, rounds = 6, 8, 60
	factor := binFactor(g, height)
	wide, lines := searched(binnedGeometry(g, factor)), binCount(height, factor)
	plane, views := wide.NX*wide.NZ, len(g.Angles)*wide.Width
	bytes := 4 * int64((volumes*plane+stacks*views)*lines+(plane+views)*band.Height)
	return cost.Cost{Seconds: 2 * rounds * cost.RaySeconds(g, cost.BandedVoxels(wide, lines)), Bytes: bytes}
}
