package background

import (
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

// Cost gives the peak bytes of [Fit] for views of a height, and the voxels that it projects and back-projects in all.
func Cost(g projection.Geometry, height int) (bytes int64, projectedVoxels int) {
	const volumes, stacks, rounds = 6, 8, 60
	factor := binFactor(g, height)
	wide, lines := searched(binnedGeometry(g, factor)), binCount(height, factor)
	plane, views := wide.NX*wide.NZ, len(g.Angles)*wide.Width
	bytes = 4 * int64((volumes*plane+stacks*views)*lines+(plane+views)*band.Height)
	return bytes, 2 * rounds * plane * band.Count(lines) * band.Height
}
