package gui

import (
	"context"
	"slices"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
)

func TestTheWarningAndAllOfTrustFitALowWindow(t *testing.T) {
	const warning = "nothing gives the tilt axis, and the views show it at 83.6°, which is used; -96.4° fits as well and gives the " +
		"mirror image, so give the true axis (--tilt-axis) to be sure of the hand"
	h := newHarness(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		result, err := sketch(ctx, job)
		if err == nil && job.Control != nil {
			job.OnWarning(warning)
			result.Record.Wedge = &evidence.Wedge{Result: 0.27}
			result.Record.Scales = []evidence.Scale{{Network: 1, ResultPredicts: 0.22, FilterPredicts: 0.18}}
			result.Record.Background = &evidence.Background{OutsideShare: 0.14}
		}
		return result, err
	})
	h.Resize(fyne.NewSize(1280, 695)) // The menu takes the rest of 720.
	h.openSeries(1)
	h.press("Refine")
	if need, room := h.sidebar.column.MinSize().Height, h.sidebar.scroll.Size().Height; need > room {
		t.Errorf("the panel needs %g, and has %g", need, room)
	}
	for _, words := range []string{"Nothing gives the tilt axis", "Tilt axis) to be sure of the hand.", "0.22 against 0.18", "14%"} {
		if !h.says(words) {
			t.Errorf("the panel lacks %q", words)
		}
	}
	h.checkNothingIsClipped("the warning")
	h.press("Inferred")

	if h.says("Thickness") {
		t.Error("the thickness didn't make way")
	}
	place := func() fyne.Position {
		boxes := showing[*check](h)
		return h.app.Driver().AbsolutePositionForObject(boxes[slices.IndexFunc(boxes, func(box *check) bool { return box.Text == "Live" })])
	}
	before := place()
	h.press("Best")
	h.ui.do(func() { h.session.Layers.Show(1, session.LayerWBP) })
	if now := place(); now != before {
		t.Errorf("the strength's row moved from %v to %v as the panel's words changed", before, now)
	}
	h.Resize(fyne.NewSize(1280, 1050))
	if !h.says("Thickness") {
		t.Error("the thickness doesn't come back in a tall window")
	}
	h.Resize(fyne.NewSize(1280, 695))
	h.unfold()
	if !h.says("Thickness") {
		t.Error("the thickness doesn't come back under More")
	}
}
