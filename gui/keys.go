package gui

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/viewer"
)

// levelStep is the share of the contrast's span that one key press moves a level by.
const levelStep = 0.02

// binding is a row of the list of keys. Its action gets the index of the key
// that was pressed, among its named keys or else among its letters.
type binding struct {
	label, meaning string
	keys           []fyne.KeyName
	letters        string
	do             func(index int)
}

// keyboard gives the window's plain keys their meanings. The menus hold the keys that need Ctrl.
type keyboard struct{ w *window }

// bindings returns the keys: first those of 3dmod, and then Unwedge's own.
func (k *keyboard) bindings() []binding {
	w := k.w
	type keys = []fyne.KeyName
	nudge := func(black, white int) {
		w.looking().Shading.NudgeLimits(levelStep*float64(black), levelStep*float64(white))
	}
	sign := func(index int) int { return 2*(index%2) - 1 }
	return []binding{
		{"PageDown, PageUp", "Step through z, or the views", keys{fyne.KeyPageDown, fyne.KeyPageUp}, "",
			func(i int) { k.step(2, sign(i)) }},
		{"End, Insert, Home", "First, middle and last z", keys{fyne.KeyEnd, fyne.KeyInsert, fyne.KeyHome}, "", k.jump},
		{"Arrows", "Move the point in x and y", keys{fyne.KeyLeft, fyne.KeyRight, fyne.KeyDown, fyne.KeyUp}, "",
			func(i int) { k.step(i/2, sign(i)) }},
		{"−, =", "Zoom out and in", nil, "-=_+", func(i int) { w.looking().ZoomBy([2]float64{1 / zoomStep, zoomStep}[i%2]) }},
		{"F1, F2", "Lower and raise the black level", keys{fyne.KeyF1, fyne.KeyF2}, "", func(i int) { nudge(sign(i), 0) }},
		{"F3, F4", "Lower and raise the white level", keys{fyne.KeyF3, fyne.KeyF4}, "", func(i int) { nudge(0, sign(i)) }},
		{"F11", "Invert", keys{fyne.KeyF11}, "", func(int) { w.invert() }},
		{"Shift+A", "Automatic contrast", nil, "A", func(int) { w.looking().Shading.AutoContrast() }},
		{"[, ]", "Thinner and thicker slab", nil, "[]", func(i int) { w.view.Slab = max(min(w.view.Slab+sign(i), viewer.MaxSlab), 1) }},
		{"M", "Whole, measured or inferred part", nil, "m", func(int) {
			if w.session.Parts.Result != nil {
				w.showPart((w.session.Parts.Chosen + 1) % session.Part(len(partNames)))
			}
		}},
		{"D", "Tint the disagreement", nil, "d", func(int) { w.view.Tint = !w.view.Tint }},
		{"C", "Cross-hair", nil, "c", func(int) { w.stage.crossHair = !w.stage.crossHair }},
		{"R", "Ruler and profile", nil, "r", func(int) { w.stage.toggleRuler() }},
		{"L", layersLabel, nil, "l", func(int) { w.togglePanel(ofLayers) }},
		{"P", pickLabel, nil, "p", func(int) { w.togglePicking() }},
		{"B, N", "Previous and next point", nil, "bn", func(i int) { w.points.step(sign(i)) }},
		{"Delete", "Delete the chosen point", keys{fyne.KeyDelete, fyne.KeyBackspace}, "", func(int) {
			if w.picking {
				w.session.Points.Remove()
			}
		}},
		{label: "Ctrl+Z", meaning: undoLabel},
		{"F", "Fill the window with a pane", nil, "f", func(int) { w.stage.toggleExpanded() }},
		{"Escape", "Show all panes; clear the ruler", keys{fyne.KeyEscape}, "", func(int) { k.escape() }},
		{"Space", "Play the tilt series", nil, " ", func(int) { w.tilts.togglePlaying() }},
		{"X", "Exclude the view on show", nil, "x", func(int) {
			if w.showTilts {
				w.tilts.toggleCurrent()
			}
		}},
		{"Comma, <", previousLabel, nil, ",<", func(int) { w.sorter.step(-1) }},
		{"Full stop, >", nextLabel, nil, ".>", func(int) { w.sorter.step(1) }},
		{"K", keepLabel + onLabel, nil, "k", func(int) { w.sorter.decide(batch.Keep) }},
		{"J", rejectLabel + onLabel, nil, "j", func(int) { w.sorter.decide(batch.Reject) }},
		{"U", undoDecisionLabel, nil, "u", func(int) { w.sorter.undo() }},
		{"Enter", noteLabel, keys{fyne.KeyReturn, fyne.KeyEnter}, "", func(int) { w.sorter.writeNote() }},
		{label: "Click, drag", meaning: "Set the point; pan, or turn in 3D"},
		{label: "Double click", meaning: "Fill the window, and back"},
		{label: "Shift+drag", meaning: "Measure"},
		{label: "Wheel, Ctrl+wheel", meaning: "Step through slices; zoom"},
	}
}

func (k *keyboard) step(axis, steps int) {
	w := k.w
	if w.showTilts {
		w.tilts.step(steps)
		return
	}
	if axis == 2 && w.view.Only == viewer.Slicer {
		w.view.StepThrough(viewer.Slicer, steps)
		return
	}
	w.view.MoveTo(axis, w.view.Voxel()[axis]+steps)
}

// jump goes to the first slice for 0, the middle one for 1, and the last for 2.
func (k *keyboard) jump(halves int) {
	w := k.w
	index := w.looking().Frame.Shape[2] * halves / 2
	if w.showTilts {
		w.tilts.moveTo(index)
		return
	}
	w.view.MoveTo(2, index)
}

func (k *keyboard) escape() {
	w := k.w
	w.tilts.ruler = [2]r3.Vec{}
	if w.stage.expanded != nil {
		w.stage.expanded = nil
		return
	}
	w.stage.showOnly(viewer.AllAspects)
	w.stage.clearRulers()
}

func (k *keyboard) bind() {
	w := k.w
	bindings := k.bindings()
	press := func(find func(binding) int) {
		if w.Canvas().Overlays().Top() != nil || !w.work.Visible() {
			return
		}
		for _, b := range bindings {
			if index := find(b); index >= 0 {
				w.ui.commitTyping()
				w.ui.do(func() { b.do(index) })
			}
		}
	}
	// This shortcut is not in a menu, since a menu would take it away from text fields.
	w.Canvas().AddShortcut(&fyne.ShortcutUndo{}, func(fyne.Shortcut) {
		if !w.dialogs.showing() {
			w.ui.do(w.edited().Undo)
		}
	})
	w.Canvas().SetOnTypedRune(func(letter rune) { press(func(b binding) int { return strings.IndexRune(b.letters, letter) }) })
	w.Canvas().SetOnTypedKey(func(event *fyne.KeyEvent) {
		if w.position.faces != nil && event.Name == fyne.KeyEscape && w.Canvas().Overlays().Top() == nil {
			w.ui.do(w.togglePositioning) // The other keys act on the viewer, which is then hidden.
			return
		}
		if !w.dialogs.showing() {
			press(func(b binding) int { return slices.Index(b.keys, event.Name) })
			return
		}
		switch top := w.dialogs.top(); {
		case w.Canvas().Overlays().Top() != top.popUp:
		case event.Name == fyne.KeyEscape:
			top.close()
		case event.Name == fyne.KeyReturn || event.Name == fyne.KeyEnter:
			top.accept()
		}
	})
}

func (k *keyboard) show() {
	bindings := k.bindings()
	columns := container.NewHBox()
	for half := range slices.Chunk(bindings, (len(bindings)+1)/2) {
		list := container.New(layout.NewFormLayout())
		for _, b := range half {
			list.Add(inset(newText(b.label, bodyText), 2, 0))
			list.Add(inset(newText(b.meaning, mutedText), 2, 14))
		}
		columns.Add(list)
	}
	k.w.dialogs.show("Keys and mouse", columns, (*modal).closeButton)
}

// shortcutOf returns the key of a command, as a menu or the list of keys names it. It is empty if there is none.
func (k *keyboard) shortcutOf(command string) string {
	for _, c := range k.w.menus.commands {
		if c.label == command && c.key != "" {
			return c.shortcutWords()
		}
	}
	for _, b := range k.bindings() {
		if b.meaning == command {
			return b.label
		}
	}
	return ""
}

// history is a series of edits.
type history interface {
	Undo()
	Redo()
	CanUndo() bool
	CanRedo() bool
}

// edited returns what Undo and Redo act on: the mask while its panel is open, and otherwise the points.
func (w *window) edited() history {
	if w.panel == ofMask {
		return w.session.Masks
	}
	return w.session.Points
}
