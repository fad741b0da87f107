package gui

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"github.com/unwedge/unwedge/recon"
)

// key does as the real driver: the focused control gets the key, or else the window.
func (h *harness) key(name fyne.KeyName) {
	if focused := h.Canvas().Focused(); focused != nil {
		focused.TypedKey(&fyne.KeyEvent{Name: name})
	} else {
		h.Canvas().OnTypedKey()(&fyne.KeyEvent{Name: name})
	}
	h.settle()
}

func TestKeysAreThoseOf3dmod(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.openSeries(1)
	for _, step := range []struct {
		key  fyne.KeyName
		want [3]int
	}{
		{fyne.KeyPageUp, [3]int{12, 8, 13}}, {fyne.KeyUp, [3]int{12, 9, 13}}, {fyne.KeyLeft, [3]int{11, 9, 13}},
		{fyne.KeyHome, [3]int{11, 9, 23}}, {fyne.KeyPageUp, [3]int{11, 9, 23}}, {fyne.KeyEnd, [3]int{11, 9, 0}},
		{fyne.KeyInsert, [3]int{11, 9, 12}},
	} {
		h.key(step.key)
		if h.view.Voxel() != step.want {
			t.Errorf("%s moved the point to %v, want %v", step.key, h.view.Voxel(), step.want)
		}
	}
}

func TestEscapeClosesEveryDialogWhateverHasTheFocus(t *testing.T) {
	h := newHarness(t, sketch)
	h.openSeries(1)
	for name, open := range map[string]func(){
		"open": h.forms.chooseData, "advanced": h.forms.showSessionAdvanced, "slices": h.exports.slices, "keys": h.keys.show,
	} {
		for tabs := range 7 {
			open()
			h.settle()
			for range tabs {
				h.Canvas().FocusNext()
			}
			focused := h.Canvas().Focused()
			h.key(fyne.KeyEscape)
			if h.dialogs.showing() {
				t.Fatalf("%s stays open while a %T has the focus", name, focused)
			}
		}
	}
}

func (h *harness) thicknessField() *field {
	fields := showing[*field](h)
	return fields[slices.IndexFunc(fields, func(f *field) bool { return strings.HasSuffix(f.PlaceHolder, "(auto)") })]
}

func TestTheKeysWorkWhileAFieldHasTheFocus(t *testing.T) {
	h := newHarness(t, sketch)
	h.openSeries(1)
	thickness := h.thicknessField()
	h.Canvas().Focus(thickness)
	h.key(fyne.KeyPageUp)
	h.Canvas().Focus(thickness)
	test.Type(thickness, "24=")
	if z := h.view.Voxel()[2]; z != 13 || h.view.Zoom == 1 || h.session.Settings.Thickness != 24 {
		t.Errorf("z is %d, the zoom %g and the thickness %d", z, h.view.Zoom, h.session.Settings.Thickness)
	}
}

func TestNoShortcutClashesWithAnotherOrWithMacOS(t *testing.T) {
	taken := map[string]string{}
	for key, owner := range map[fyne.KeyName]string{
		fyne.KeyM: "Minimise", fyne.KeyH: "Hide", fyne.KeyComma: "Settings", fyne.KeySpace: "Spotlight",
	} {
		taken[(&desktop.CustomShortcut{KeyName: key, Modifier: fyne.KeyModifierShortcutDefault}).ShortcutName()] = owner
	}
	for item := range newHarness(t, sketch).menus.commands {
		if item.Shortcut == nil {
			continue
		}
		if other, clashes := taken[item.Shortcut.ShortcutName()]; clashes {
			t.Errorf("%q has the shortcut of %q", item.Label, other)
		}
		taken[item.Shortcut.ShortcutName()] = item.Label
	}
}

func TestAFileDialogTakesATypedPath(t *testing.T) {
	h := newHarness(t, sketch)
	folder := h.openSeries(1)
	h.session.Close()
	h.forms.chooseData()
	h.settle()
	for _, typed := range []string{"no such file", `"` + folder + `"`, "TS.mrc"} {
		showing[*field](h)[0].SetText(typed)
		h.key(fyne.KeyReturn)
	}
	if h.dialogs.showing() || h.session.Layers.CurrentFile() != filepath.Join(folder, "TS.mrc") {
		t.Errorf("it opened %q", h.session.Layers.CurrentFile())
	}
}

func TestButtonsShowTheirShortcuts(t *testing.T) {
	h := newHarness(t, sketch)
	shown := map[string]string{}
	hover := func() {
		for _, b := range showing[*button](h) {
			b.MouseIn(&desktop.MouseEvent{})
			if b.hint != nil && (h.keys.shortcutOf(b.hint.command) == "" || !h.ui.tip.content.Visible()) {
				t.Errorf("%q shows no shortcut for %q", b.Text, b.hint.command)
			}
			shown[b.Text] = h.ui.tip.words.words
			b.MouseOut()
		}
	}
	hover()
	h.openSeries(1)
	h.unfold()
	for _, label := range []string{"Refine", "Points", "Tilt series", "Volumes"} {
		hover()
		h.press(label)
	}
	if !strings.HasSuffix(shown["Volume…"], "+Shift+S") || shown["Points"] != "Pick points    P" || h.ui.tip.content.Visible() {
		t.Errorf("the tips are %v", shown)
	}
}
