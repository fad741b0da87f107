package specimen

import (
	"github.com/unwedge/unwedge/recon/internal/background"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/layout"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
)

// Cost is that of [Screen] and, if the background is modelled, of [FromViews]. It supposes a slab, since only the views will tell.
func Cost(l layout.Layout, withBackground bool) cost.Cost {
	if !l.HasViews() {
		return cost.Cost{}
	}
	screening := leastsquares.SurveyCost(l.Geometry)
	if !withBackground {
		return screening.Then(background.ExtentCost(l.Geometry, l.Height))
	}
	return screening.Then(background.Cost(l.Geometry, l.Height))
}
