package reconcile

import (
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Cost is that of [Choose] and [Correction.Apply], with the estimate that it holds. Unless the views are known to show a slab, it counts a box's fit too.
func Cost(l tomo.Layout, strength float64, threads int) tomo.Cost {
	const heldSamples, trialRounds = 8, 30
	const sourceBytes = ddw.NetworkBytes / 2 // The graphs are gone by now.
	whole, g := l.Working(), l.Geometry
	sample := ddw.Sample(whole)
	// Tomograms have a residual and a prediction of the volume's size. Those of views are stacks, and the filter pads a band of its own.
	c := tomo.Cost{Bytes: 3 * whole.Bytes()}
	if l.HasViews() {
		stack := 4 * int64(len(g.Angles)) * int64(g.Width) * int64(l.Height)
		volume, views, table := tomo.BandBytes(g)
		c.Bytes = 2*stack + volume + views + table + 2*tomo.RowBytes*int64(g.Width)*int64(l.Height)
		c.Seconds = tomo.RaySeconds(g, 3*whole.Voxels()+trialRounds*sample.Voxels())
	}
	if l.HasViews() && g.Rays != tomo.Slab {
		c = c.Then(tomo.CorrectorCost(g, l.Height, sample.Voxels(), threads).Holding(sourceBytes))
	}
	if strength < BestStrength {
		c = c.Then(l.BackProjectCost(threads))
	}
	return c.Holding(max(whole.Bytes()+heldSamples/2*sample.Bytes(), heldSamples*sample.Bytes()))
}
