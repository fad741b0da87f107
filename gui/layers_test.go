package gui

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

func TestSlicesAndAnglesCanBeTyped(t *testing.T) {
	h := newHarness(t, sketch)
	h.openSeries(1)
	h.press("Slicer")
	enter := func(typed *field, text string, key fyne.KeyName) {
		h.Canvas().Focus(typed)
		typed.SetText(text)
		h.key(key)
	}
	fields := showing[*field](h)
	z := fields[slices.IndexFunc(fields, func(f *field) bool { return f.Text == "13" })]
	aboutX := fields[slices.IndexFunc(fields, func(f *field) bool { return f.Text == "0°" })]
	for _, step := range []struct {
		text string
		key  fyne.KeyName
		want int
	}{{"7", fyne.KeyReturn, 6}, {"3", fyne.KeyEscape, 6}, {"--", fyne.KeyReturn, 6}, {"900", fyne.KeyReturn, 23}} {
		if enter(z, step.text, step.key); h.view.Voxel()[2] != step.want || h.Canvas().Focused() != nil {
			t.Errorf("after %q and %s, z is %d and a %T has the keys", step.text, step.key, h.view.Voxel()[2], h.Canvas().Focused())
		}
	}
	if enter(aboutX, "347,5°", fyne.KeyReturn); h.view.Turn != (viewer.Turn{-12.5, 0, 0}) {
		t.Errorf("the slicer is at %v", h.view.Turn)
	}
}

func TestThePanelsOfLayersAndMasks(t *testing.T) {
	h := newHarness(t, sketch)
	labels := mrcio.NewVolume(12, 8, 12)
	labels.Data[40] = 1
	path := filepath.Join(h.openSeries(1), "labels.mrc")
	if err := mrcio.Write(path, labels, ""); err != nil {
		t.Fatal(err)
	}
	h.drop([]string{path})
	h.settle()
	h.press(layersLabel)
	h.layers.colours.SetSelected("Viridis")
	h.press("Overlay")
	h.layers.volume.SetSelected("WBP")
	test.Tap(h.layers.segmentations.outline)
	h.checkNothingIsClipped("the layers")
	scene, _ := h.stage.contents(cell{}, h.stage.arrangement())
	if scene.Picture.Palette != render.Viridis || scene.Picture.Tints[1].Volume == nil || !scene.Segmentations.All()[0].Outline {
		t.Errorf("the picture is %+v", scene.Picture)
	}

	h.ui.do(func() { h.togglePanel(ofMask) })
	h.checkNothingIsClipped("the brush")
	shown := h.stage.panes[0][viewer.XY]
	middle := fyne.NewPos(shown.Size().Width/2, shown.Size().Height/2)
	shown.Tapped(&fyne.PointEvent{Position: middle})
	h.settle()
	painted := h.view.Mask.Labels
	if painted == nil || painted.At(h.view.Voxel()) != 1 || !h.session.Mask.Unsaved() {
		t.Fatal("a click doesn't paint")
	}
	h.press("Threshold")
	h.checkNothingIsClipped("the threshold")
	h.press("Use this mask")
	if share := h.view.Mask.Labels.Share(); share < 0.15 {
		t.Errorf("the threshold selects %g", share)
	}
	test.Tap(h.mask.undo)
	if h.view.Mask.Labels != painted {
		t.Error("the threshold can't be undone")
	}
	for item := range h.menus.commands {
		if item.Label == redoLabel {
			item.Action()
		}
	}
	if h.view.Mask.Labels == painted {
		t.Error("the menu doesn't redo the threshold")
	}
	h.ui.do(h.exports.copyCommand)
	h.press("Save")
	if command := h.app.Clipboard().Content(); !strings.Contains(command, "TS_mask.mrc") {
		t.Errorf("the command is %q", command)
	}
}

func TestSegmentationsOfOneNameAreToldApartAndAMirroredOneIsNoMask(t *testing.T) {
	h := newHarness(t, sketch)
	h.openSeries(1)
	labels := mrcio.NewVolume(12, 8, 12)
	labels.Data[40] = 1
	for range 2 {
		path := filepath.Join(t.TempDir(), "labels.mrc")
		must(t, mrcio.Write(path, labels, ""))
		h.drop([]string{path})
		h.settle()
	}
	h.press(layersLabel)
	section := h.layers.segmentations
	for index, segmentation := range h.session.Segmentations.All {
		if section.file.SetSelectedIndex(index); section.current != segmentation {
			t.Errorf("segmentation %d can't be chosen", index+1)
		}
	}
	offersMask := func(item *fyne.MenuItem) bool { return item.Label == "Use as the mask" && !item.Disabled }
	before := slices.ContainsFunc(section.menu(), offersMask)
	if section.current.Mirror(0); !before || slices.ContainsFunc(section.menu(), offersMask) {
		t.Error("the file must be offered as the mask only while its labels show as they are stored")
	}
}
