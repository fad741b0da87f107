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
	return solverCost(searched(binnedGeometry(g, factor)), binCount(height, factor), rounds)
}

// ExtentCost is that of [FindExtent]. Few specimens need it, so only a part of its time is counted.
func ExtentCost(g projection.Geometry, height int) cost.Cost {
	const rounds = 5
	factor := binFactor(g, height)
	box := binnedGeometry(g, factor)
	return solverCost(thickened(box, (box.NZ+1)/2), binCount(height, factor), rounds)
}

func solverCost(g projection.Geometry, lines, rounds int) cost.Cost {
	const volumes, stacks = 6, 8
	plane, views := g.NX*g.NZ, len(g.Angles)*g.Width
	return cost.Cost{
		Seconds: 2 * float64(rounds) * cost.RaySeconds(g, cost.BandedVoxels(g, lines)),
		Bytes:   4*int64((volumes*plane+stacks*views)*lines+(plane+views)*band.Height) + cost.HalfTableBytes(g),
	}
}
