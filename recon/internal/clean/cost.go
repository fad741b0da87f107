package clean

import (
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// BackgroundCost is that of [Find], for views of a height.
func BackgroundCost(g tomo.Geometry, height int) tomo.Cost {
	const rounds = 60
	factor := binFactor(g, height)
	return solverCost(searched(binnedGeometry(g, factor)), binCount(height, factor), rounds)
}

// ExtentCost is that of [FindExtent]. Few specimens need it, so only a part of its time is counted.
func ExtentCost(g tomo.Geometry, height int) tomo.Cost {
	const rounds = 5
	factor := binFactor(g, height)
	box := binnedGeometry(g, factor)
	return solverCost(thickened(box, (box.NZ+1)/2), binCount(height, factor), rounds)
}

func solverCost(g tomo.Geometry, lines, rounds int) tomo.Cost {
	const volumes, stacks = 6, 8
	plane, views := g.NX*g.NZ, len(g.Angles)*g.Width
	return tomo.Cost{
		Seconds: 2 * float64(rounds) * tomo.RaySeconds(g, tomo.BandedVoxels(g, lines)),
		Bytes:   4*int64((volumes*plane+stacks*views)*lines+(plane+views)*imageops.BandHeight) + tomo.HalfTableBytes(g),
	}
}
