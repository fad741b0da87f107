package gui

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/plot/plotter"

	"github.com/unwedge/unwedge/gui/internal/chart"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// openVolume drops a volume of 10 Å voxels.
func (h *harness) openVolume(name string, nx, ny, nz int, value func(x, y, z int) float32) {
	volume, path := mrcio.NewVolume(nx, ny, nz), filepath.Join(h.t.TempDir(), name)
	volume.VoxelSize = 10
	for i := range volume.Data {
		volume.Data[i] = value(i%nx, i/nx%ny, i/nx/ny)
	}
	must(h.t, mrcio.Write(path, volume, ""))
	h.drop([]string{path})
	h.settle()
}

func slope(x, y, z int) float32 { return float32(x + 2*y + 3*z) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASlabIsLaidOutAs3dmodDoesAtOneScale(t *testing.T) {
	h := newHarness(t, sketch)
	h.openVolume("a.mrc", 96, 80, 24, slope)
	h.openVolume("b.mrc", 96, 80, 24, slope)
	panes := h.stage.panes[1]
	xy, xz, yz := panes[viewer.XY], panes[viewer.XZ], panes[viewer.YZ]
	if xz.Position().X != xy.Position().X || xz.Position().Y >= xy.Position().Y || yz.Position().Y != xy.Position().Y ||
		yz.Position().X <= xy.Position().X {
		t.Errorf("XY is at %v, XZ at %v and YZ at %v", xy.Position(), xz.Position(), yz.Position())
	}
	var scales [3]float64
	for aspect := range scales {
		scene, _ := h.stage.contents(cell{1, viewer.Aspect(aspect)}, h.stage.layout.arrangement)
		scales[aspect] = scene.Scale(float64(panes[aspect].Size().Width), float64(panes[aspect].Size().Height))
	}
	if width := 960 * scales[0]; slices.Max(scales[:]) > 1.0001*slices.Min(scales[:]) || width < 370 ||
		width > float64(xy.Size().Width)+0.01 {
		t.Errorf("the scales are %v, and XY is %g wide in a pane of %v", scales, width, xy.Size())
	}
	h.checkNothingIsClipped("a slab")
}

func TestANarrowPaneNamesThePreviewedSliceThatItKeeps(t *testing.T) {
	h := newHarness(t, sketch)
	h.openVolume("a.mrc", 96, 80, 24, slope)
	h.openVolume("b.mrc", 96, 80, 24, slope)
	h.session.Layers.Shown()[1].Blocks = &render.Blocks{{Corner: [3]int{0: 4}, Volume: mrcio.NewVolume(1, 80, 24)}}
	_, marks := h.stage.contents(cell{1, viewer.YZ}, h.stage.layout.arrangement)
	footer, room := marks.Footers[0], h.stage.panes[1][viewer.YZ].Size().Width
	width := fyne.MeasureText(footer, theme.CaptionTextSize(), fyne.TextStyle{}).Width
	if !strings.Contains(footer, "x = 5") || width > room {
		t.Errorf("%q is %g wide in a pane of %g", footer, width, room)
	}
}

func TestTheRulerPlotsBothSidesInNanometres(t *testing.T) {
	h := newHarness(t, sketch)
	h.openVolume("a.mrc", 40, 30, 10, slope)
	h.openVolume("b.mrc", 40, 30, 10, func(x, y, z int) float32 { return -slope(x, y, z) })
	h.press("Slicer")
	h.press("Ruler")
	h.stage.events(cell{1, viewer.Slicer}).Rule(r3.Vec{X: 50, Y: 100}, r3.Vec{X: 250, Y: 100})
	curves := chart.Profile(h.drawer.profiled).Curves
	if len(curves) != 2 || len(curves[0].Points) != 21 || curves[0].Points[20] != (plotter.XY{X: 20, Y: 60}) ||
		curves[1].Points[0].Y != -40 {
		t.Errorf("the profile is %v", curves)
	}
	h.checkNothingIsClipped("the slicer")
	if fsc := h.drawer.charts()[1]; fsc.XLabel != "Resolution (Å)" ||
		math.Abs(fsc.Curves[0].Points[len(fsc.Curves[0].Points)-1].X-1.0/20) > 0.005 {
		t.Errorf("the FSC is %+v", fsc)
	}
}

func TestADragTurnsBothSidesIn3DAndIsCoarseUntilItEnds(t *testing.T) {
	h := newHarness(t, sketch)
	h.openVolume("a.mrc", 40, 30, 10, slope)
	h.openVolume("b.mrc", 40, 30, 10, slope)
	h.press("3D")
	h.press("Dark surface")
	h.checkNothingIsClipped("the 3D view")
	h.view.Camera.Turn = viewer.Turn{}
	dragged := h.stage.panes[0][viewer.Solid]
	dragged.Dragged(&fyne.DragEvent{Dragged: fyne.NewDelta(90/rollRate, 0)})
	// The face that was in front has gone to the right.
	if other := h.view.SolidScene(1); !other.Solid.Moving || other.Slice.Across.Z < 0.999 || other.Slice.Up.Y < 0.999 {
		t.Errorf("the other side is seen as %+v, %+v", other.Slice, other.Solid)
	}
	dragged.DragEnd()
	h.view.ZoomBy(4)
	if solid := h.view.SolidScene(1).Solid; solid.Moving || r3.Norm(r3.Sub(solid.Region.Size(), r3.Vec{X: 100, Y: 100, Z: 100})) > 1e-6 {
		t.Errorf("after the drag and a zoom it shows %+v", solid)
	}
}
