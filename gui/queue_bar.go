package gui

import (
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/queue"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/batch"
)

const barNameWidth, barFigureWidth = 200, 60

// sorterBar lies above the viewer while a series of the queue is open. It shows that series' place, decision, figures and note.
type sorterBar struct {
	w                                  *window
	content                            *fyne.Container
	previous, next, keep, reject, undo *button
	name, place, unsaved               *text
	figures                            figureCells
	note                               *field
	noted                              string // the stack whose note the field holds
}

func newSorterBar(w *window, s *sorter) *sorterBar {
	b := &sorterBar{
		w: w, name: newText("", nameText), place: newText("", helpText), unsaved: newText("", warningText),
		figures: newFigureCells(), note: newField(),
	}
	b.previous = w.ui.hinted(w.ui.button("", theme.NavigateBackIcon(), func() { s.step(-1) }), previousLabel)
	b.next = w.ui.hinted(w.ui.button("", theme.NavigateNextIcon(), func() { s.step(1) }), nextLabel)
	b.keep = w.ui.hinted(w.ui.button(keepLabel+" (K)", nil, func() { s.decide(batch.Keep) }), keepLabel+onLabel)
	b.reject = w.ui.hinted(w.ui.button(rejectLabel+" (J)", nil, func() { s.decide(batch.Reject) }), rejectLabel+onLabel)
	b.undo = w.ui.hinted(w.ui.flatButton("", theme.ContentUndoIcon(), s.undo), undoDecisionLabel)
	b.note.PlaceHolder = "Press Enter to write a note"
	b.note.OnSubmitted = func(string) { w.ui.commitTyping() }
	b.note.commit = func(typed string) { w.queue.Reviews.SetNote(b.noted, strings.TrimSpace(typed)) }
	b.note.revert = func() {
		if entry := s.open(); entry != nil {
			b.note.SetText(entry.Note)
		}
		w.ui.commitTyping()
	}
	figures := container.New(layout.NewCustomPaddedHBoxLayout(0))
	for i, figure := range queue.Figures {
		title := newText(figure.Title, helpText.aligned(fyne.TextAlignTrailing))
		figures.Add(sized(container.New(layout.NewCustomPaddedVBoxLayout(0), title, b.figures[i]), barFigureWidth, 0))
	}
	series := sized(inset(container.New(layout.NewCustomPaddedVBoxLayout(0), b.name, b.place), 0, 4), barNameWidth, 0)
	left := container.NewHBox(b.previous, b.next, series, b.keep, b.reject, b.undo, inset(figures, 0, 6))
	row := container.NewVBox(container.NewBorder(nil, nil, left, nil, b.note), b.unsaved)
	panel := container.NewStack(newPlate(colourPanel, 0), inset(row, 3, 12))
	b.content = container.New(layout.NewCustomPaddedVBoxLayout(0), panel, widget.NewSeparator())
	return b
}

func (b *sorterBar) sync() {
	w := b.w
	entry := w.sorter.open()
	setVisible(b.content, entry != nil)
	if entry == nil {
		return
	}
	entries := w.queue.Entries()
	words := []string{fmt.Sprintf("%d of %d", entries.Index(entry.Stack)+1, len(entries)), "undecided"}
	if entry.Decision != "" {
		words[1] = strings.ToLower(decisionLooks[entry.Decision].words)
	}
	if status := entry.StatusWord(); status != string(batch.Done) {
		words = append(words, status)
	}
	b.name.set(safefile.Printable(entry.Name))
	b.place.set(strings.Join(words, ", "))
	b.place.setColour(decisionLooks[entry.Decision].colour)
	b.figures.set(*entry)
	showDecision(entry.Decision, b.keep, b.reject)
	setEnabled(w.sorter.beside(-1) != nil, b.previous)
	setEnabled(w.sorter.beside(1) != nil, b.next)
	setEnabled(w.sorter.canUndo(), b.undo)
	// A note that was begun just before the next series arrived stays with its own series until it is finished.
	if w.Canvas().Focused() != b.note {
		b.noted = entry.Stack
		if b.note.Text != entry.Note {
			b.note.SetText(entry.Note)
		}
	}
	if err := w.queue.Reviews.Unsaved; err != nil {
		b.unsaved.set(unsavedWords(err))
	}
	setVisible(b.unsaved, w.queue.Reviews.Unsaved != nil)
}
