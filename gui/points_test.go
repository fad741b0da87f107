package gui

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// openBead opens the views of one small ball, away from the centre in every direction.
func (h *harness) openBead() (folder string) {
	return h.openBalls(48, 40, []r3.Vec{{X: 9, Y: -11, Z: 6}}, func(offset r3.Vec) float64 { return math.Exp(-r3.Norm2(offset) / 6) })
}

// openBalls opens the views of some balls, whose centres count from the middle. Shadow gives a ball's projection about its centre.
func (h *harness) openBalls(nx, ny int, centres []r3.Vec, shadow func(offset r3.Vec) float64) (folder string) {
	views, folder := mrcio.NewVolume(nx, ny, 31), h.t.TempDir()
	views.VoxelSize = 5
	var angles []byte
	for view := range views.NZ {
		angle := -60 + 4*float64(view)
		sin, cos := math.Sincos(angle * math.Pi / 180)
		for i := range views.Section(view) {
			u, v := float64(i%nx)-float64(nx-1)/2, float64(i/nx)-float64(ny-1)/2
			for _, centre := range centres {
				views.Section(view)[i] += float32(shadow(r3.Vec{X: u - (centre.X*cos + centre.Z*sin), Y: v - centre.Y}))
			}
		}
		angles = fmt.Appendln(angles, angle)
	}
	must(h.t, errors.Join(mrcio.Write(filepath.Join(folder, "TS.mrc"), views, ""),
		os.WriteFile(filepath.Join(folder, "TS.tlt"), angles, 0o644)))
	h.session.Open.Input(session.Origin{
		Path: filepath.Join(folder, "TS.mrc"), Options: recon.OpenOptions{Insist: true, Alignment: recon.AlignmentNone},
	})
	h.settle()
	return folder
}

// bead returns the centre of mass of the WBP's brightest part.
func (h *harness) bead() (centre r3.Vec) {
	volume, weights := cmp.Or(h.session.Layers.Baseline(), h.session.Layers.Shown()[0]).Volume, 0.0
	half := slices.Max(volume.Data) / 2
	for i, value := range volume.Data {
		weight := float64(max(value-half, 0))
		centre = r3.Add(centre, r3.Scale(weight,
			h.view.Anchor.Centre([3]int{i % volume.NX, i / volume.NX % volume.NY, i / volume.NX / volume.NY})))
		weights += weight
	}
	return r3.Scale(1/weights, centre)
}

func (h *harness) checkLastPointIsOnTheBead(after string) {
	h.t.Helper()
	if h.dialogs.showing() || h.view.Markers == nil {
		h.t.Fatalf("after %s there is a dialog, or no point", after)
	}
	markers := *h.view.Markers
	if miss := r3.Norm(r3.Sub(markers[len(markers)-1].Centre, h.bead())) / h.view.Frame.VoxelSize; miss > 0.3 {
		h.t.Errorf("after %s the point is %.2f voxels off its feature", after, miss)
	}
}

func (h *harness) prepare(change func(*recon.OpenOptions)) {
	origin := h.session.Input.Origin
	change(&origin.Options)
	h.session.Open.Input(origin)
	h.settle()
}

func (h *harness) configure(change func(*recon.Settings)) {
	h.session.Configure(change)
	h.settle()
}

func TestAPointStaysOnItsFeatureAtAnyGeometry(t *testing.T) {
	h := newHarness(t, recon.Run)
	folder := h.openBead()
	h.session.Points.Place(h.bead())
	h.prepare(func(o *recon.OpenOptions) { o.TiltOffset, o.XAxisTilt, o.ZShift = new(12.0), new(-9.0), new(3.0) })
	h.checkLastPointIsOnTheBead("positioning")
	h.configure(func(s *recon.Settings) {
		s.Thickness, s.FlipAngles, s.Region, s.Origin = 30, true, recon.Region{X: 14, Y: 2, Width: 30, Height: 26}, recon.OriginIMOD
	})
	h.checkLastPointIsOnTheBead("a flip and a region")
	h.prepare(func(o *recon.OpenOptions) { o.Bin, o.PixelSize = 2, 3 })
	h.checkLastPointIsOnTheBead("binning")
	h.shortcut(fyne.KeyS)
	h.press("Save")
	h.session.Close()
	h.drop([]string{filepath.Join(folder, "TS.unwedge")})
	h.settle()
	h.checkLastPointIsOnTheBead("reopening")
}

func TestExportedPointsComeBackAtAnotherBinningAndRegion(t *testing.T) {
	h := newHarness(t, recon.Run)
	folder := h.openBead()
	h.prepare(func(o *recon.OpenOptions) { o.Bin, o.ZShift = 2, new(2.0) })
	h.configure(func(s *recon.Settings) { s.Thickness, s.Region = 16, recon.Region{X: 6, Y: 1} })
	h.press("Points")
	h.session.Points.Place(h.bead())
	for format := range 2 {
		h.ui.act(h.exports.points)()
		showing[*choice](h)[1].SetSelectedIndex(format)
		h.press("Save")
	}
	// The ball is at (9, -11, 6) pixels of 5 Å from the middle, and RELION's centre is half a pixel past that.
	star, err := os.ReadFile(filepath.Join(folder, "TS_points.star"))
	must(t, err)
	var got [3]float64
	_, err = fmt.Sscan(string(star[bytes.LastIndex(star, []byte("TS "))+3:]), &got[0], &got[1], &got[2])
	if err != nil || r3.Norm(r3.Sub(render.Vec(got), r3.Vec{X: 42.5, Y: -57.5, Z: 27.5})) > 2 {
		t.Errorf("it wrote %s (%v)", star, err)
	}
	h.prepare(func(o *recon.OpenOptions) { o.Bin, o.ZShift = 1, nil })
	h.configure(func(s *recon.Settings) { s.Region = recon.Region{} })
	for i, name := range []string{"TS_points.star", "TS_points.mod"} {
		h.drop([]string{filepath.Join(folder, name)})
		h.settle()
		h.checkLastPointIsOnTheBead(name)
		if len(h.session.Points.Sets) != i+2 {
			t.Errorf("%s wasn't read", name)
		}
	}
}

func TestTheMousePlacesMovesAndDeletesPoints(t *testing.T) {
	h := newHarness(t, sketch)
	h.openSeries(1)
	h.press("Refine")
	h.press("Points")
	points, xy := h.session.Points, h.stage.panes[0][viewer.XY]
	points.SetRadius(2)
	middle := fyne.NewPos(xy.Size().Width/2, xy.Size().Height/2)
	for _, at := range []fyne.Position{middle, middle.AddXY(40, 0), middle} {
		xy.Tapped(&fyne.PointEvent{Position: at})
	}
	before := (*h.view.Markers)[0].Centre
	xy.MouseDown(&desktop.MouseEvent{PointEvent: fyne.PointEvent{Position: middle}})
	for _, up := range []float32{10, 20} {
		xy.Dragged(&fyne.DragEvent{PointEvent: fyne.PointEvent{Position: middle.SubtractXY(0, up)}})
	}
	xy.DragEnd()
	xy.TappedSecondary(&fyne.PointEvent{Position: middle.AddXY(40, 0)})
	if moved := r3.Sub((*h.view.Markers)[0].Centre, before); points.Count() != 1 || moved.Y < 25 || math.Hypot(moved.X, moved.Z) > 1e-6 {
		t.Fatalf("there are %d points, and the first has moved by %v", points.Count(), moved)
	}
	points.Undo()
	h.ui.act(points.Undo)()
	h.settle()
	if rows := showing[*galleryRow](h); len(rows) != 2 || rows[0].marker.Centre != before {
		t.Errorf("after two undos the gallery has %d rows, of %v", len(rows), points.Sets)
	}
	h.checkNothingIsClipped("the points")
	h.session.Training.Outcome = nil
	h.session.Close()
	if !h.dialogSays("points") {
		t.Error("the points would be lost with no question")
	}
}

func TestTheDraggedBoxBecomesTheTomogram(t *testing.T) {
	for _, flipped := range []bool{false, true} {
		h := newHarness(t, recon.Run)
		h.openBead()
		h.prepare(func(o *recon.OpenOptions) { o.TiltOffset, o.XAxisTilt = new(4.0), new(-3.0) })
		h.configure(func(s *recon.Settings) { s.FlipAngles = flipped })
		h.press("Position…")
		drag := func(aspect viewer.Aspect, face int, along, rise float64) r3.Vec {
			line := h.position.faces.Lines(int(aspect-viewer.XZ), h.view.Point)[face]
			at := r3.Add(line[0], r3.Scale(along, r3.Sub(line[1], line[0])))
			h.position.events(int(aspect-viewer.XZ)).Grab(at, 1)(r3.Add(at, r3.Vec{Z: rise}))
			return r3.Add(at, r3.Vec{Z: rise})
		}
		drag(viewer.XZ, 1, 0.5, -70)
		drag(viewer.XZ, 0, 0.5, 50)
		drag(viewer.YZ, 0, 0.05, -12)
		h.session.Points.Place(drag(viewer.XZ, 1, 0.95, 20))
		h.session.Points.Place(drag(viewer.YZ, 0, 0.1, 0))
		h.checkNothingIsClipped("the box")
		h.press("Apply")
		grid, markers := h.view.Anchor, *h.view.Markers
		if top, bottom := grid.Index(markers[0].Centre).Z, grid.Index(markers[1].Centre).Z; grid.Shape[2] != 23 ||
			math.Abs(top-22.5) > 0.3 || math.Abs(bottom+0.5) > 0.3 {
			t.Errorf("the faces are at z = %.2f and %.2f of %d", bottom, top, grid.Shape[2])
		}
	}
}
