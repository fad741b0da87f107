package gui

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
)

var partWords = [...]struct{ name, help string }{
	session.Whole:    {"Whole", "Compare what was measured with what wasn't."},
	session.Measured: {"Measured", "Only the directions that the views measured."},
	session.Inferred: {"Inferred", "Only the wedge, which the network filled in."},
}

// trustSection shows how much of a finished result rests on the data.
type trustSection struct {
	w             *window
	content       *fyne.Container
	part          *segmented
	help, heldOut *text
	tint          *widget.Check
}

func newTrustSection(w *window) *trustSection {
	t := &trustSection{w: w, help: newText("", helpText), heldOut: newText("", helpText)}
	var names []string
	for _, words := range partWords {
		names = append(names, words.name)
	}
	t.part = w.newSegmented(names, true, func(index int) { w.showPart(session.Part(index)) })
	t.tint = w.newCheck("Tint where the halves disagree", func(on bool) { w.view.Tint = on })
	t.heldOut.setColour(theme.ColorNameForeground)
	t.content = newSection("Trust", t.part.content, t.help, t.tint, t.heldOut)
	return t
}

func (w *window) showPart(part session.Part) {
	w.showTilts = false
	w.session.ShowPart(part)
}

func (t *trustSection) sync() (resized bool) {
	s := t.w.session
	result := s.Result()
	if result != nil {
		t.part.set(int(s.Part))
		t.help.set(partWords[s.Part].help)
		t.tint.SetChecked(t.w.view.Tint)
		setEnabled(result.Disagreement != nil, t.tint)
		t.heldOut.set("")
		if record := result.Record; record != nil && record.HeldOut != nil {
			t.heldOut.set(fmt.Sprintf("Held-out views: predicts %.1f%%, WBP %.1f%%", 100*record.HeldOut.Result, 100*record.HeldOut.WBP))
		}
		resized = setVisible(t.heldOut, t.heldOut.words != "")
	}
	return setVisible(t.content, result != nil) || resized
}
