package gui

import (
	"math"
	"slices"
	"testing"

	"fyne.io/fyne/v2"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

func TestPositioningShowsWhatLiesBeyondTheBox(t *testing.T) {
	for _, flipped := range []bool{false, true} {
		h := newHarness(t, recon.Run)
		h.openBead()
		h.session.Points.Place(h.bead())
		// The box now ends 10 voxels short of the bead.
		h.prepare(func(o *recon.OpenOptions) { o.TiltOffset, o.XAxisTilt, o.ZShift = new(6.0), new(-5.0), new(-8.0) })
		h.configure(func(s *recon.Settings) {
			s.Thickness, s.FlipAngles, s.Region = 6, flipped, recon.Region{X: 14, Y: 2, Width: 30, Height: 26}
		})
		bead := render.Array((*h.view.Markers)[0].Centre)
		h.press("Position…")
		for axis, side := range h.position.sides {
			picture := side.shown.Scene(h.position.view.Viewpoint).Picture
			if picture.Volume == nil || side.Size().Height < 400 || side.Size().Width < 500 {
				t.Fatalf("a side view is missing, or has a pane of %v", side.Size())
			}
			var centre r3.Vec
			var weights float64
			half, across := slices.Max(picture.Volume.Data)/2, picture.Grid.Shape[axis]
			for i, value := range picture.Volume.Data {
				voxel := [3]int{2: i / across}
				voxel[axis] = i % across
				centre = r3.Add(centre, r3.Scale(float64(max(value-half, 0)), picture.Grid.Centre(voxel)))
				weights += float64(max(value-half, 0))
			}
			seen := render.Array(r3.Scale(1/weights, centre))
			if miss := math.Hypot(seen[axis]-bead[axis], seen[2]-bead[2]) / h.view.Frame.VoxelSize; !(miss < 1) {
				t.Errorf("with a flip of %v, side view %d shows the bead %.1f voxels from its place", flipped, axis, miss)
			}
		}
		h.press("Cancel")
		h.press("Position…")
		if h.key(fyne.KeyEscape); h.position.content.Visible() {
			t.Error("Escape doesn't leave the positioning")
		}
		if h.session.Overview.Structure.Volume != nil || !h.work.Visible() {
			t.Error("the overview is still held, or the viewer isn't back")
		}
	}
}
