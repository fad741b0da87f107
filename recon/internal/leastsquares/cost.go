package leastsquares

import (
	"math"

	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

// searchRounds is how many projections and back-projections a search among priors comes to.
const searchRounds = 150

// SurveyCost is that of [Survey].
func SurveyCost(whole projection.Geometry) cost.Cost {
	const solverBands = 11
	factor := max(1, math.Sqrt(float64(whole.Width*whole.NZ)/surveyVoxels), float64(whole.Width)/widestCoarse)
	g := projection.Geometry{Angles: whole.Angles, Width: max(2, int(float64(whole.Width)/factor)), NZ: max(1, int(float64(whole.NZ)/factor))}
	g.NX = g.Width
	_, views, _ := cost.BandBytes(g)
	thicker := g
	thicker.NZ += 2 * (g.NZ/5 + 1)
	// Those of the model that was tried before are not yet collected.
	tables := 2 * max(cost.HalfTableBytes(g), cost.HalfTableBytes(g.Widened()), cost.HalfTableBytes(thicker.Widened()))
	return cost.Cost{Seconds: searchRounds * 2 * cost.RaySeconds(g, cost.BandedVoxels(g, 1)), Bytes: solverBands*views + tables}
}

// Cost is that of choosing a prior on a sample of so many voxels, and of correcting a volume of the given height.
func Cost(g projection.Geometry, height, sampleVoxels, workers int) cost.Cost {
	volume, views, _ := cost.BandBytes(g)
	choosing := int64(slotCount(len(blurs), workers)) * (3*volume + int64(len(dampings)+4)*views)
	correcting := int64(slotCount(band.Count(height), workers)) * (2*volume + 6*views)
	return cost.Cost{Seconds: 2 * cost.RaySeconds(g, Steps*cost.BandedVoxels(g, height)+searchRounds*sampleVoxels*band.Height/min(height, band.Height)), Bytes: max(choosing, correcting)}
}
