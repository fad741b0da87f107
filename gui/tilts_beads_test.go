package gui

import (
	"image"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
)

func TestTheAlignmentShowsTheBeadsTracks(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.openBead()
	series := h.session.Input.Series
	track := evidence.BeadTrack{Radius: 2}
	for view, angle := range series.Angles[:30] {
		sin, cos := math.Sincos(angle * math.Pi / 180)
		found := [2]float64{9*cos + 6*sin, -11}
		track.Sightings = append(track.Sightings, evidence.BeadSighting{
			View: view, Found: found, Fitted: [2]float64{found[0], found[1] + 0.3},
		})
	}
	series.Alignment = &evidence.Alignment{Beads: []evidence.BeadTrack{track}, Views: make([]evidence.AlignedView, len(series.Angles))}
	h.press("Tilt series")
	if scene := h.tilts.scene(); scene.Markers != nil || h.tilts.tracks.Visible() {
		t.Error("the tracks are on the page of the views")
	}
	h.press("Alignment")
	for _, view := range []int{2, 25} {
		h.ui.do(func() { h.tilts.moveTo(view) })
		scene, pixels := h.tilts.scene(), series.Views.Section(view)
		brightest := slices.Index(pixels, slices.Max(pixels))
		bead := scene.Picture.Grid.Centre([3]int{brightest % series.Views.NX, brightest / series.Views.NX, view})
		if rings := *scene.Markers; len(rings) != 1 || r3.Norm(r3.Sub(rings[0].Centre, bead)) > 0.75*series.Views.VoxelSize {
			t.Errorf("view %d has its bead at %v, and the rings %v", view, bead, rings)
		}
	}
	// At 10 pixels to one of the view's, the track passes (0, -11), far from the ring. Without it that pixel is grey.
	isTinged := func() bool {
		picture := h.tilts.scene().Image(image.Pt(480, 400))
		return picture.RGBAAt(240, 310).B > picture.RGBAAt(240, 310).R || picture.RGBAAt(240, 309).B > picture.RGBAAt(240, 309).R
	}
	if !isTinged() || h.tilts.beads.Caption != "1 of 1 beads found here, 0.30 px off the fit (red, × 10)" {
		t.Errorf("the track isn't drawn, or the caption is %q", h.tilts.beads.Caption)
	}
	h.checkNothingIsClipped("the tracks")
	h.ui.do(func() { h.tilts.moveTo(30) })
	if len(*h.tilts.scene().Markers) > 0 {
		t.Error("a bead is ringed in a view that it wasn't found in")
	}
	h.tilts.tracks.SetChecked(false)
	if isTinged() {
		t.Error("the tracks can't be hidden")
	}
}
