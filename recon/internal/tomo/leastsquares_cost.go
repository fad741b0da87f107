package tomo

import (
	"math"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// searchRounds is how many projections and back-projections a search among priors comes to.
const searchRounds = 150

// SurveyCost is that of [Survey].
func SurveyCost(whole Geometry) Cost {
	const solverBands = 11
	factor := max(1, math.Sqrt(float64(whole.Width*whole.NZ)/surveyVoxels), float64(whole.Width)/widestCoarse)
	g := Geometry{Angles: whole.Angles, Width: max(2, int(float64(whole.Width)/factor)), NZ: max(1, int(float64(whole.NZ)/factor))}
	g.NX = g.Width
	_, views, _ := BandBytes(g)
	thicker := g
	thicker.NZ += 2 * (g.NZ/5 + 1)
	// Those of the model that was tried before are not yet collected.
	tables := 2 * max(HalfTableBytes(g), HalfTableBytes(g.Widened()), HalfTableBytes(thicker.Widened()))
	return Cost{Seconds: searchRounds * 2 * RaySeconds(g, BandedVoxels(g, 1)), Bytes: solverBands*views + tables}
}

// CorrectorCost is that of choosing a prior on a sample of so many voxels, and of correcting a volume of the given height.
func CorrectorCost(g Geometry, height, sampleVoxels, workers int) Cost {
	volume, views, _ := BandBytes(g)
	choosing := int64(slotCount(len(blurs), workers)) * (3*volume + int64(len(dampings)+4)*views)
	correcting := int64(slotCount(imageops.BandCount(height), workers)) * (2*volume + 6*views)
	return Cost{Seconds: 2 * RaySeconds(g, SolverSteps*BandedVoxels(g, height)+searchRounds*sampleVoxels*imageops.BandHeight/min(height, imageops.BandHeight)), Bytes: max(choosing, correcting)}
}
