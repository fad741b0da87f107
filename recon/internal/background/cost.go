package background

import (
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

// Cost is that of [Find], for views of a height.
func Cost(g projection.Geometry, height int) cost.Cost {
	const rounds = 60
	factor := binFactor(g, height)
	wide, lines := searched(binnedGeometry(g, factor)), binCount(height, factor)
	return cost.Cost{Seconds: 2 * rounds * cost.RaySeconds(g, cost.BandedVoxels(wide, lines)), Bytes: solverBytes(wide, lines)}
}

// ExtentBytes is the memory of [FindExtent], which few specimens need.
func ExtentBytes(g projection.Geometry, height int) int64 {
	factor := binFactor(g, height)
	box := binnedGeometry(g, factor)
	return solverBytes(thickened(box, (box.NZ+1)/2), binCount(height, factor))
}

func solverBytes(g projection.Geometry, lines int) int64 {
	const volumes, stacks = 6, 8
	plane, views := g.NX*g.NZ, len(g.Angles)*g.Width
	return 4*int64((volumes*plane+stacks*views)*lines+(plane+views)*band.Height) + cost.HalfTableBytes(g)
}
