package gui

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/queue"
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
	problem           *button
	empty             fyne.CanvasObject
	titles            map[string]*link
	order             queueOrder
	unsorted, listed  []queueEntry
	sortedBy          queueOrder
	running           bool // whether the queue was running when the rows were listed
}

func newQueuePage(w *window) *queuePage {
	p := &queuePage{w: w, settings: newQueueSettings(w), summary: newText("", nameText), footnote: newText("", helpText)}
	p.titles = map[string]*link{}
	p.order = queueOrder{title: nameTitle}
	p.list = widget.NewList(
		func() int { return len(p.listed) },
		func() fyne.CanvasObject { return newQueueRow(w) },
		func(index widget.ListItemID, row fyne.CanvasObject) { row.(*queueRow).set(p.listed[index]) },
	)
	p.list.OnSelected = func(widget.ListItemID) { p.list.UnselectAll() }
	p.problem = w.ui.button("", theme.WarningIcon(), p.showProblems)
	p.empty = container.NewCenter(container.NewVBox(
		newText("Drop folders of tilt series here", titleText.aligned(fyne.TextAlignCenter)),
		newText("One model is trained on a few of them, and applied to all.", mutedText),
	))
	back := w.ui.button("Back to the viewer", theme.NavigateBackIcon(), func() { w.showQueue = false })
	header := container.NewBorder(nil, nil, nil, container.NewHBox(p.problem, back), p.summary)
	top := container.NewVBox(header, p.newHeader(), widget.NewSeparator())
	table := container.NewBorder(top, inset(p.footnote, 2, 0), nil, nil, container.NewStack(p.list, p.empty))
	p.content = container.NewBorder(nil, nil, p.settings.content, nil, inset(table, 6, 10))
	return p
}

func (p *queuePage) showProblems() {
	q := p.w.queue
	lines := slices.Clone(q.Warnings)
	if problem := cmp.Or(q.Problem, q.Differs); problem != nil {
		lines = slices.Insert(lines, 0, problem.Error())
	}
	for _, skipped := range q.Skipped {
		lines = append(lines, skipped.Stack+": skipped: "+skipped.Reason)
	}
	p.w.dialogs.showMessage("About the queue", sentence(strings.Join(lines, "\n")))
}

func (p *queuePage) sync() {
	if !p.content.Visible() {
		return
	}
	q := p.w.queue
	p.settings.sync()
	p.syncHeader()
	var entries []queueEntry
	slopes := batch.SlopesOf(q.Items)
	for _, item := range q.Items {
		item.Warnings = slopes.Warnings(item)
		entries = append(entries, queueEntry{item, q.ResultOf(item), q.DecisionOf(item), slopes.Odd(item.Slope())})
	}
	if !reflect.DeepEqual(entries, p.unsorted) || q.Running != p.running || p.order != p.sortedBy {
		p.unsorted = entries
		p.listed = slices.Clone(entries)
		p.running = q.Running
		p.sortedBy = p.order
		p.order.sort(p.listed)
		p.list.Refresh()
	}
	summary := "Queue"
	if len(q.Items) > 0 {
		summary = fmt.Sprintf("Queue: %d of %d series done", q.Count(batch.Done), len(q.Items))
	}
	if failed := q.Count(batch.Failed); failed > 0 {
		summary += fmt.Sprintf(", %d failed", failed)
	}
	rejected := slices.DeleteFunc(slices.Clone(entries), func(entry queueEntry) bool { return entry.decision != queue.Reject })
	if len(rejected) > 0 {
		summary += fmt.Sprintf(", %d rejected", len(rejected))
	}
	if len(q.Skipped) > 0 {
		summary += fmt.Sprintf(", %d skipped", len(q.Skipped))
	}
	p.summary.set(summary)
	switch {
	case q.Problem != nil:
		p.footnote.set(capitalised(withControls(q.Problem.Error())))
		p.footnote.setColour(theme.ColorNameError)
		setButton(p.problem, "The queue can't run", theme.ErrorIcon(), widget.DangerImportance)
	case q.Differs != nil:
		p.footnote.set(capitalised(withoutFile(q.Differs.Error())))
		p.footnote.setColour(theme.ColorNameWarning)
		setButton(p.problem, "The settings differ", theme.WarningIcon(), widget.WarningImportance)
	default:
		p.footnote.set("Finished and rejected series are skipped. The folder also gets results.csv, decisions.json and a contact sheet.")
		p.footnote.setColour(colourMuted)
		setButton(p.problem, "Warnings", theme.WarningIcon(), widget.WarningImportance)
	}
	setVisible(p.empty, len(q.Items) == 0)
	setVisible(p.problem, cmp.Or(q.Problem, q.Differs) != nil || len(q.Warnings)+len(q.Skipped) > 0)
}

// activityWords says what a running queue is doing.
func (p *queuePage) activityWords() string {
	q := p.w.queue
	words := "Queue: preparing"
	if q.Fitting != nil {
		words = fmt.Sprintf("Queue: training a model on %d series", len(q.Fitting))
	}
	if at := slices.IndexFunc(q.Items, queue.IsAtWork); at >= 0 {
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
