package consistency

import (
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

// Cost gives what [Fit.Apply] holds for a slab's views of a height, and the voxels that it projects and back-projects in all.
// Only the views will tell the margin, so it supposes the largest.
func Cost(g projection.Geometry, height int) (bytes int64, projectedVoxels int) {
	const stacks, bandsOfViews = 5, 2 // The filters pad a band of their own.
	g.Rays = projection.Slab
	support := Support(g, g.NZ/2)
	plane, views := support.NX*support.NZ, len(g.Angles)*g.Width
	bytes = 4 * int64(stacks*views*height+(plane+bandsOfViews*views)*band.Height)
	return bytes, 2 * (Steps + 1) * plane * band.Count(height) * band.Height
}
