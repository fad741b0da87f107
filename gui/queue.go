package gui

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
)

// queuePage lists the series of the queue, and starts and stops it.
type queuePage struct {
	w                 *window
	content           *fyne.Container
	settings          *queueSettings
	summary, footnote *text
	list              *widget.List
	problem           *widget.Button
	empty             fyne.CanvasObject
	listed            []batch.Item
}

func newQueuePage(w *window) *queuePage {
	p := &queuePage{w: w, settings: newQueueSettings(w), summary: newText("", nameText), footnote: newText("", helpText)}
	p.list = widget.NewList(
		func() int { return len(p.listed) },
		func() fyne.CanvasObject { return newQueueRow(w) },
		func(index widget.ListItemID, row fyne.CanvasObject) { row.(*queueRow).set(p.listed[index]) },
	)
	p.list.OnSelected = func(widget.ListItemID) { p.list.UnselectAll() }
	p.problem = w.newButton("", theme.WarningIcon(), p.showProblems)
	p.empty = container.NewCenter(container.NewVBox(
		newText("Drop folders of tilt series here", titleText.aligned(fyne.TextAlignCenter)),
		newText("One model is fitted on a few of them, and applied to all.", mutedText),
	))
	back := w.newButton("Back to the viewer", theme.NavigateBackIcon(), func() { w.showQueue = false })
	header := container.NewBorder(nil, nil, nil, container.NewHBox(p.problem, back), p.summary)
	table := container.NewBorder(container.NewVBox(header, widget.NewSeparator()), inset(p.footnote, 2, 0), nil, nil, container.NewStack(p.list, p.empty))
	p.content = container.NewBorder(nil, nil, p.settings.content, nil, inset(table, 6, 10))
	return p
}

// enqueue shows the queue with some more stacks or folders. An empty one takes on the window's settings.
func (w *window) enqueue(paths []string) {
	w.showQueue = true
	if len(w.queue.Request.Inputs) == 0 && !w.queuePage.settings.touched {
		w.queue.Configure(w.session.LendSettings)
	}
	switch {
	case len(paths) == 0:
	case w.queue.Running:
		w.showMessage("The queue is running", "Stop it to add series. It carries on from where it stopped.")
	default:
		w.queue.Add(paths...)
	}
}

func (p *queuePage) showProblems() {
	q := p.w.queue
	lines := slices.Clone(q.Warnings)
	if q.Problem != nil {
		lines = slices.Insert(lines, 0, q.Problem.Error())
	}
	p.w.showMessage("About the queue", sentence(strings.Join(lines, "\n")))
}

func (p *queuePage) sync() {
	if !p.content.Visible() {
		return
	}
	q := p.w.queue
	p.settings.sync()
	if !reflect.DeepEqual(q.Items, p.listed) {
		p.listed = slices.Clone(q.Items)
		p.list.Refresh()
	}
	summary := "Queue"
	if len(q.Items) > 0 {
		summary = fmt.Sprintf("Queue: %d of %d series done", q.Count(batch.Done), len(q.Items))
	}
	if failed := q.Count(batch.Failed); failed > 0 {
		summary += fmt.Sprintf(", %d failed", failed)
	}
	p.summary.set(summary)
	if q.Problem != nil {
		p.footnote.set(capitalised(q.Problem.Error()))
		p.footnote.setColour(theme.ColorNameError)
		setButton(p.problem, "It can't run", theme.ErrorIcon(), widget.DangerImportance)
	} else {
		p.footnote.set("What is done is skipped. The results' folder also gets results.csv and a contact sheet.")
		p.footnote.setColour(colourMuted)
		setButton(p.problem, "Warnings", theme.WarningIcon(), widget.WarningImportance)
	}
	if changed := setVisible(p.empty, len(q.Items) == 0); setVisible(p.problem, q.Problem != nil || len(q.Warnings) > 0) || changed {
		relayout(p.content)
	}
}

// queueWords says what a running queue is doing.
func (w *window) queueWords() string {
	q, words := w.queue, "Queue: preparing"
	if q.Fitting != nil {
		words = fmt.Sprintf("Queue: fitting a model on %d series", len(q.Fitting))
	}
	if at := slices.IndexFunc(q.Items, func(item batch.Item) bool { return item.Status == batch.Running }); at >= 0 {
		words = fmt.Sprintf("Queue: %s (%d of %d)", q.Items[at].Name, at+1, len(q.Items))
	}
	return words + timeLeft(q.Progress)
}

func timeLeft(progress recon.Progress) string {
	if progress.Remaining <= 0 {
		return ""
	}
	return ", about " + roughDuration(progress.Remaining) + " left"
}

// queueRow is one series. The list reuses it for others as it scrolls.
type queueRow struct {
	widget.BaseWidget
	name, status, detail *text
	why, open            *widget.Button
	item                 batch.Item
}

var statusColours = map[batch.Status]fyne.ThemeColorName{
	batch.Waiting: colourMuted, batch.Running: theme.ColorNameHyperlink, batch.Interrupted: theme.ColorNameWarning,
	batch.Done: theme.ColorNameSuccess, batch.Failed: theme.ColorNameError,
}

func newQueueRow(w *window) *queueRow {
	r := &queueRow{name: newText("", valueText), status: newText("", valueText), detail: newText("", helpText)}
	r.why = w.newButton("", theme.InfoIcon(), func() {
		w.showMessage(r.item.Name, sentence(strings.TrimSpace(r.item.Problem+"\n"+strings.Join(r.item.Warnings, "\n"))))
	})
	r.open = w.newButton("View", nil, func() {
		w.showQueue = false
		w.session.OpenQueued(r.item, w.queue.Request)
	})
	r.why.Importance = widget.LowImportance
	r.ExtendBaseWidget(r)
	return r
}

func (r *queueRow) CreateRenderer() fyne.WidgetRenderer {
	left, right := container.NewHBox(sized(r.name, 220, 0), sized(r.status, 90, 0)), container.NewHBox(layout.NewSpacer(), r.why, sized(r.open, 64, 0))
	return widget.NewSimpleRenderer(inset(container.NewBorder(nil, nil, left, sized(right, 104, 0), r.detail), 1, 6))
}

func (r *queueRow) set(item batch.Item) {
	r.item = item
	r.name.set(item.Name)
	r.status.set(capitalised(string(item.Status)))
	r.status.setColour(statusColours[item.Status])
	switch item.Status {
	case batch.Failed:
		r.detail.set(capitalised(withoutFile(item.Problem)))
	case batch.Done:
		r.detail.set(filepath.Base(item.Output) + ", in " + durationWords(time.Duration(item.Seconds*float64(time.Second))))
	default:
		r.detail.set(item.Stack)
	}
	setVisible(r.why, item.Problem != "" || len(item.Warnings) > 0)
}
