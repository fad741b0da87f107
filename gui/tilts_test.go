package gui

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"fyne.io/fyne/v2/container"
	"gonum.org/v1/plot/plotter"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

func TestTheAlignmentIsShownBeforeAndAfterWithItsShifts(t *testing.T) {
	h := newHarness(t, recon.Run)
	folder := h.openBead()
	var transforms []byte
	for view := range 31 {
		transforms = fmt.Appendln(transforms, 1, 0, 0, 1, float64(view)/10, -3)
	}
	must(t, os.WriteFile(filepath.Join(folder, "TS.xf"), transforms, 0o644))
	h.prepare(func(o *recon.OpenOptions) { o.Alignment, o.Defocus = recon.AlignmentFile, 3 })
	h.press("Tilt series")
	h.press("Alignment")
	before, _ := h.tilts.unaligned()
	row := func(views *mrcio.Volume) int {
		return slices.Index(views.Section(15), slices.Max(views.Section(15))) / views.NX
	}
	if !h.tilts.before.Visible() || row(h.session.Input.Series.Views) != row(before.Picture.Volume)-3 ||
		before.Picture.Section(before.Slice).Index != h.tilts.current() {
		t.Error("the views before their alignment aren't beside those after it")
	}
	if shifts := h.tilts.evidence.plots[0].drawn.Curves; shifts[0].Points[30] != (plotter.XY{X: 60, Y: 3}) || shifts[1].Points[0].Y != -3 ||
		!h.says("TS.xf") {
		t.Errorf("the shifts are %v", shifts)
	}
	h.checkNothingIsClipped("the alignment")
	h.press("CTF")
	if defocus := h.tilts.evidence.plots[1].drawn.Curves; h.session.Checks.Unaligned != nil || len(defocus) != 1 ||
		defocus[0].Points[7].Y != 3 {
		t.Errorf("the defocus is %v, or the views are still held", defocus)
	}
	h.press("Measure the CTF")
	if h.session.Checks.Measured != nil || h.session.Checks.NoRings == nil && !h.dialogs.showing() {
		t.Error("it found rings in a ball, or didn't say that it found none")
	}
}

func TestEverySettingHasAControl(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.openSeries(1)
	h.unfold()
	// These have controls of their own in the panel, or belong to tomograms.
	missing := slices.DeleteFunc(recon.Table(nil, nil), func(row setting.Setting) bool {
		return slices.Contains([]string{"method", "filter", "strength", "hold-out", "thickness", "flip-angles", "exclude", "region",
			"preset", "wedge", "device"}, row.Name)
	})
	for _, label := range []string{"Prepare…", "Advanced…"} {
		h.press(label)
		tabs := showing[*container.AppTabs](h)[0]
		for tab := range tabs.Items {
			tabs.SelectIndex(tab)
			missing = slices.DeleteFunc(missing, func(row setting.Setting) bool { return h.says(row.Help[1:]) })
			h.checkNothingIsClipped(label)
		}
		h.press("Cancel")
	}
	for _, row := range missing {
		t.Error("no form has", row.Name)
	}
}
