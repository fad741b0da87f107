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
	empty             *emptyQueue
	titles            map[string]*link
	viewEach, plots   *button
	plot              *queuePlot
	listed            queue.Entries
	pictureSide       float32 // the height of the rows' thumbnails
	followed          string  // the stack that the list was last scrolled to
	running           bool    // whether the queue was running when the rows were listed
}

func newQueuePage(w *window) *queuePage {
	p := &queuePage{w: w, settings: newQueueSettings(w), summary: newText("", nameText), footnote: newText("", helpText)}
	p.titles = map[string]*link{}
	p.pictureSide = smallPicture
	p.plot = newQueuePlot(w)
	p.list = widget.NewList(
		func() int { return len(p.listed) },
		func() fyne.CanvasObject { return newQueueRow(w, &p.pictureSide) },
		func(index widget.ListItemID, row fyne.CanvasObject) { row.(*queueRow).set(index, p.listed[index]) },
	)
	p.list.OnSelected = func(index widget.ListItemID) {
		p.list.UnselectAll()
		if entry := &p.listed[index]; entry.Status == batch.Done {
			w.ui.do(func() { w.sorter.view(entry) })
		}
	}
	p.viewEach = w.ui.button("View one by one", theme.VisibilityIcon(), func() { w.sorter.view(w.queue.Entries().FirstToView()) })
	p.plots = w.ui.button("Plot and reject", nil, p.plot.toggle)
	p.problem = w.ui.button("", theme.WarningIcon(), p.showProblems)
	p.empty = newEmptyQueue()
	back := w.ui.button("Back to the viewer", theme.NavigateBackIcon(), func() { w.showQueue = false })
	header := container.NewBorder(nil, nil, nil, container.NewHBox(p.problem, p.plots, p.viewEach, back), p.summary)
	top := container.NewVBox(header, p.newHeader(), widget.NewSeparator())
	rows := container.New(footed{share: 0.35, least: minPlotHeight, most: 320}, container.NewStack(p.list, p.empty.content), p.plot.content)
	table := container.NewBorder(top, inset(p.footnote, 2, 0), nil, nil, rows)
	p.content = container.NewBorder(nil, nil, p.settings.content, nil, inset(container.New(resized(p.fitPictures), table), 6, 10))
	return p
}

// fitPictures makes the thumbnails as large as a table's width allows.
func (p *queuePage) fitPictures(table fyne.Size) {
	side := min(max((table.Width-queueCellsWidth)/pictureAspect, smallPicture), largePicture)
	if side = float32(int(side/8) * 8); side != p.pictureSide { // Steps spare most refreshes while the window is being resized.
		p.pictureSide = side
		p.list.Refresh()
	}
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
	entries := q.Entries()
	if !reflect.DeepEqual(entries, p.listed) || q.Running != p.running {
		p.listed = entries
		p.running = q.Running
		p.list.Refresh()
	}
	if open := p.w.session.Stored.Item.Stack; open != p.followed {
		p.followed = open
		p.list.ScrollTo(entries.Index(open))
	}
	p.plot.sync(entries)
	setEnabled(entries.FirstToView() != nil, p.viewEach, p.plots)
	summary := "Queue"
	if len(q.Items) > 0 {
		summary = fmt.Sprintf("Queue: %d of %d series done", q.Count(batch.Done), len(q.Items))
	}
	summary += instantWords(q.Items)
	if failed := q.Count(batch.Failed); failed > 0 {
		summary += fmt.Sprintf(", %d failed", failed)
	}
	for _, decision := range []batch.Decision{batch.Keep, batch.Reject} {
		if count := entries.Count(decision); count > 0 {
			summary += fmt.Sprintf(", %d %s", count, strings.ToLower(decisionLooks[decision].words))
		}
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
	case q.Reviews.Unsaved != nil:
		p.footnote.set(unsavedWords(q.Reviews.Unsaved))
		p.footnote.setColour(theme.ColorNameError)
	case q.Differs != nil:
		p.footnote.set(capitalised(withoutFile(q.Differs.Error())))
		p.footnote.setColour(theme.ColorNameWarning)
		setButton(p.problem, "The settings differ", theme.WarningIcon(), widget.WarningImportance)
	default:
		p.footnote.set("Finished and rejected series are skipped. The folder also gets results.csv, decisions.json and a contact sheet.")
		p.footnote.setColour(colourMuted)
		setButton(p.problem, "Warnings", theme.WarningIcon(), widget.WarningImportance)
	}
	p.empty.sync(q)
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
