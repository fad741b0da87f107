package gui

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
)

// panelTextWidth is what a panel leaves between its margins.
const panelTextWidth = sidebarWidth - 2*12

// wrapped is paragraphs of small text in a panel. Unlike a label, it knows its height before it is laid out.
type wrapped struct {
	content    *fyne.Container
	style      textStyle
	paragraphs []string
	width      float32
}

func newWrapped(colour fyne.ThemeColorName) *wrapped {
	w := &wrapped{content: container.New(layout.NewCustomPaddedVBoxLayout(5)), style: helpText, width: panelTextWidth}
	w.style.colour = colour
	w.content.Hide()
	return w
}

// set shows some paragraphs, and takes no room if there are none.
func (w *wrapped) set(paragraphs ...string) {
	if slices.Equal(paragraphs, w.paragraphs) {
		return
	}
	w.paragraphs, w.content.Objects = paragraphs, nil
	for _, words := range paragraphs {
		lines := container.New(layout.NewCustomPaddedVBoxLayout(0))
		for _, line := range w.breakLines(words) {
			lines.Add(newText(line, w.style))
		}
		w.content.Add(lines)
	}
	setVisible(w.content, len(paragraphs) > 0)
}

func (w *wrapped) breakLines(words string) (lines []string) {
	ruler := newText("", w.style)
	for word := range strings.FieldsSeq(words) {
		if last := len(lines) - 1; last >= 0 && ruler.measure(lines[last]+" "+word).Width <= w.width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
