package reconcile

import (
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/blend"
	"github.com/unwedge/unwedge/recon/internal/consistency"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/layout"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
)

// Cost is that of [Run], with the estimate that it holds. Only the views will tell a slab from a box, so it takes the dearer.
func Cost(l layout.Layout, strength float64, threads int) cost.Cost {
	const heldSamples, trialSamples = 5, 3
	const sourceBytes = ddw.NetworkBytes / 2 // The graphs are gone by now.
	whole, wbp := l.Working(), l.BackProjectCost(threads)
	sample := ddw.Sample(whole)
	// Each half of the sample is blended twice, and the whole once. Each blend takes a WBP.
	blended := whole.Voxels() + 4*sample.Voxels()
	c := blend.Cost(whole, blended).Holding(max(whole.Bytes(), trialSamples*sample.Bytes()))
	c = c.Then(cost.Cost{Seconds: cost.RaySeconds(l.Geometry, blended), Bytes: wbp.Bytes})
	if strength < BestStrength {
		c = c.Then(wbp)
	}
	if l.HasViews() {
		slab, box := consistency.Cost(l.Geometry, l.Height), leastsquares.Cost(l.Geometry, l.Height, sample.Voxels(), threads).Holding(sourceBytes)
		slab.Seconds *= 1 + 3/float64(band.Count(l.Height)) // The trials take as long as three bands.
		if strength != BestStrength {                       // Each half of the sample is then corrected twice, for the scores.
			slab.Seconds *= 1 + 2/float64(band.Count(l.Height)+3)
		}
		c = c.Then(cost.Cost{Seconds: max(slab.Seconds, box.Seconds), Bytes: max(slab.Bytes, box.Bytes)})
	}
	return c.Holding(whole.Bytes() + heldSamples*sample.Bytes())
}
