package gui

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/batch"
)

// queueRow is one series. The list reuses it for others as it scrolls.
type queueRow struct {
	widget.BaseWidget
	w                         *window
	name, status, detail, own *text
	why, again, open          *button
	buttons                   *fyne.Container
	item                      batch.Item
}

var statusColours = map[batch.Status]fyne.ThemeColorName{
	batch.Waiting: colourMuted, batch.Running: theme.ColorNameHyperlink, batch.Interrupted: theme.ColorNameWarning,
	batch.Done: theme.ColorNameSuccess, batch.Failed: theme.ColorNameError, batch.Outdated: theme.ColorNameWarning,
}

func newQueueRow(w *window) *queueRow {
	r := &queueRow{w: w, name: newText("", valueText), status: newText("", valueText), detail: newText("", helpText), own: newText("", helpText)}
	r.own.setColour(theme.ColorNameForeground)
	r.why = w.newButton("", theme.InfoIcon(), r.showDetails)
	r.again = w.newButton("", nil, func() { w.queue.ToggleAgain(r.item.Stack) })
	r.open = w.newButton("View", nil, func() {
		w.showQueue = false
		w.session.Open.Queued(r.item)
	})
	r.why.Importance = widget.LowImportance
	r.buttons = container.NewHBox(layout.NewSpacer(), r.why, r.again, sized(r.open, 64, 0))
	r.ExtendBaseWidget(r)
	return r
}

func (r *queueRow) CreateRenderer() fyne.WidgetRenderer {
	left, middle := container.NewHBox(sized(r.name, 200, 0), sized(r.status, 90, 0)), container.NewGridWithColumns(1, r.detail, r.own)
	return widget.NewSimpleRenderer(inset(container.NewBorder(nil, nil, left, sized(container.NewCenter(sized(r.buttons, 190, 0)), 190, 0), middle), 1, 6))
}

func (r *queueRow) set(item batch.Item) {
	r.item = item
	r.name.set(safefile.Printable(item.Name))
	r.status.set(capitalised(string(item.Status)))
	r.status.setColour(statusColours[item.Status])
	switch item.Status {
	case batch.Outdated:
		r.detail.set(item.Problem)
	case batch.Failed:
		r.detail.set(capitalised(withoutFile(item.Problem)))
	case batch.Done:
		r.detail.set(filepath.Base(item.Output) + ", in " + durationWords(time.Duration(item.Seconds*float64(time.Second))))
	default:
		r.detail.set(item.Stack)
	}
	own := r.ownWords()
	r.own.set(own)
	ordered, label := slices.Contains(r.w.queue.Request.Again, item.Stack), "Do again"
	if ordered {
		label = "Keep"
	}
	setButton(r.again, label, nil, widget.MediumImportance)
	setEnabled(!r.w.queue.Running, r.again)
	setVisible(r.again, item.Status == batch.Done || ordered)
	setVisible(r.why, item.Problem != "" || len(item.Warnings) > 0 || own != "")
	setVisible(r.own, own != "")
	r.Refresh()
}

func (r *queueRow) ownWords() string {
	if words := session.OwnWords(r.item.Own); words != "" {
		return "For this series alone: " + words
	}
	return ""
}

func (r *queueRow) showDetails() {
	w, item, own := r.w, r.item, r.ownWords()
	lines := slices.DeleteFunc(slices.Concat([]string{item.Problem, own}, item.Warnings), func(line string) bool { return line == "" })
	w.showModal(r.name.words, paragraph(sentence(strings.Join(lines, "\n"))), func(m *modal) []*button {
		if own == "" || w.queue.Running {
			return m.closeButton()
		}
		return append([]*button{w.newButton("Use the queue's settings", nil, func() {
			m.close()
			w.queue.SetOwn(item.Stack, batch.Own{})
		})}, m.closeButton()...)
	})
}
