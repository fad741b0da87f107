package clean

import (
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Cost is that of [Screen] and, if the background is modelled, of [FromViews]. It supposes a slab, since only the views will tell.
func Cost(l tomo.Layout, withBackground bool) tomo.Cost {
	if !l.HasViews() {
		return tomo.Cost{}
	}
	screening := tomo.SurveyCost(l.Geometry)
	if !withBackground {
		return screening.Then(ExtentCost(l.Geometry, l.Height))
	}
	return screening.Then(BackgroundCost(l.Geometry, l.Height))
}
