package gui

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/gif"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"fyne.io/fyne/v2"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

func TestAFigureIsWhatIsFramedAtItsResolution(t *testing.T) {
	h := newHarness(t, sketch)
	h.openVolume("a.mrc", 96, 80, 24, func(x, _, _ int) float32 { return float32(x) })
	h.ui.act(func() {
		h.view.Shading.SetLimits(0, 0, 255) // A pixel's level is then its x.
		h.view.ZoomAbout(4, r3.Vec{X: 200, Y: 400})
		h.stage.crossHair = false
	})()
	xy := h.stage.panes[0][viewer.XY].Size()
	scene, _ := h.stage.contents(cell{}, h.stage.layout.arrangement)
	screen := scene.Image(image.Pt(int(xy.Width), int(xy.Height)))
	h.press("Figure…")
	for _, box := range showing[*check](h) {
		box.SetChecked(box.Text == "XY")
	}
	h.typeInto(0, "127")
	h.typeInto(1, "200")
	h.press("Save")
	file, err := os.ReadFile(filepath.Join(filepath.Dir(h.session.Layers.CurrentFile()), "a_figure.png"))
	must(t, err)
	figure, err := png.Decode(bytes.NewReader(file))
	must(t, err)
	size, margin := figure.Bounds().Size(), 11
	if perMetre := binary.BigEndian.Uint32(file[bytes.Index(file, []byte("pHYs"))+4:]); size.X != 1000 || perMetre != 7874 {
		t.Fatalf("it is %v, at %d pixels a metre", size, perMetre)
	}
	if shape := float64(size.X-2*margin) / float64(size.Y-2*margin); math.Abs(shape-float64(xy.Width/xy.Height)) > 0.01 {
		t.Errorf("it is %v, and the pane %v", size, xy)
	}
	for onScreen, inFigure := range map[int]int{0: margin, screen.Rect.Dx() - 1: size.X - margin - 1} {
		if got, _, _, _ := figure.At(inFigure, size.Y/2).RGBA(); uint8(got) != screen.RGBAAt(onScreen, 100).R {
			t.Errorf("its edge is at x = %d, and the pane's at %d", uint8(got), screen.RGBAAt(onScreen, 100).R)
		}
	}
}

func TestAFiguresHeadingStartsAtItsLeftEdge(t *testing.T) {
	h := newHarness(t, sketch)
	h.openVolume("a.mrc", 96, 80, 24, func(x, _, _ int) float32 { return float32(x) })
	// In the XYZ layout the Fourier pane, on the right, is a little higher than the trimmed XZ.
	panels := []render.Panel{{Area: image.Rect(400, 0, 500, 100)}, {Area: image.Rect(0, 2, 390, 98)}}
	h.exports.newFigureForm(new(exportDialog), nil).title(0, panels)
	for _, panel := range panels {
		if (panel.Heading != "") != (panel.Area.Min.X == 0) {
			t.Errorf("the panel at %v is headed %q", panel.Area, panel.Heading)
		}
	}
}

func TestAFigureStatesItsShading(t *testing.T) {
	for want, picture := range map[string]render.Picture{
		"Black −1.5, white 2":            {Contrast: render.Contrast{Black: -1.5, White: 2}},
		"Viridis from 2 to 0, gamma 0.5": {Contrast: render.Contrast{White: 2, Invert: true, Gamma: 0.5}, Palette: render.Viridis},
	} {
		if got := shadingWords(picture); got != want {
			t.Errorf("it says %q, want %q", got, want)
		}
	}
}

func TestAMovieHasAFrameForEachSlice(t *testing.T) {
	h := newHarness(t, sketch)
	h.openVolume("a.mrc", 96, 40, 5, func(_, _, z int) float32 { return float32(z) })
	h.press("XY")
	h.ui.act(h.exports.movie)()
	h.press("Save")
	file, err := os.ReadFile(filepath.Join(filepath.Dir(h.session.Layers.CurrentFile()), "a_movie.gif"))
	must(t, err)
	movie, err := gif.DecodeAll(bytes.NewReader(file))
	must(t, err)
	var levels []uint8
	for _, frame := range movie.Image {
		levels = append(levels, frame.ColorIndexAt(500, 200))
	}
	if len(slices.Compact(levels)) != 5 || !slices.IsSorted(levels) || h.view.Voxel()[2] != 2 {
		t.Errorf("the frames have the levels %v, and the view is at %v", levels, h.view.Voxel())
	}
}

func TestACroppedExportLeavesNoOldRecordAndSavesNoResult(t *testing.T) {
	h := newHarness(t, sketch)
	folder := h.openSeries(1)
	h.press("Refine")
	h.press("Volume…")
	h.press("Save")
	h.press("Refine anew")
	h.press("Volume…")
	h.typeInto(0, "5")
	showing[*choice](h)[2].SetSelected("8-bit integers")
	h.press("Save")
	h.press("Replace")
	header, err := mrcio.ReadHeader(filepath.Join(folder, "TS_ddw.mrc"))
	if err != nil || header.NX != 20 || header.Mode != 0 || exists(folder, "TS_ddw.json") || h.session.Document.AtRisk() == "" {
		t.Errorf("it wrote %+v (%v), or kept the record, or takes the result for saved", header, err)
	}
}

func TestAProjectKeepsTheViewAndEarlierResults(t *testing.T) {
	h := newHarness(t, sketch)
	folder := h.openSeries(1)
	h.press("Refine")
	for range 4 {
		h.press("Refine anew")
		h.press("Discard")
	}
	h.session.Layers.Show(0, "Earlier (3)")
	h.press("Slicer")
	h.ui.act(func() {
		h.view.MoveTo(2, 3)
		h.view.ZoomBy(3)
		h.view.Shading.SetLimits(0, -2, 5)
		h.view.Turn[1], h.view.Slab = 20, 4
	})()
	want, choices := h.view.Save(), h.session.Layers.Choices()
	h.shortcut(fyne.KeyS)
	h.press("Save")
	h.session.Close()
	h.drop([]string{filepath.Join(folder, "TS.unwedge")})
	h.settle()
	got := h.view.Save()
	if !floats.EqualApprox(got.Centre[:], want.Centre[:], 1e-6) {
		t.Errorf("the centre is %v, want %v", got.Centre, want.Centre)
	}
	got.Centre = want.Centre
	if !reflect.DeepEqual(got, want) || h.session.Layers.Shown()[0].ID != "Earlier (3)" || !exists(folder, "TS.unwedge.earlier3.mrc") ||
		exists(folder, "TS.unwedge.earlier4.mrc") {
		t.Errorf("it shows %v of %v as %+v, want %+v", h.session.Layers.Sides, choices, got, want)
	}
}
