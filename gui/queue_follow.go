package gui

import (
	"fmt"
	"path/filepath"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"

	"github.com/unwedge/unwedge/gui/internal/queue"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/batch"
)

// newFollowSwitch returns the switch that makes the queue watch its folders.
func newFollowSwitch(w *window) *check {
	return w.ui.check("Follow: take new series as they come", func(on bool) {
		w.queue.Configure(func(request *batch.Request) { request.Follow = on })
	})
}

// emptyQueue stands in for the list while there are no series.
type emptyQueue struct {
	content     *fyne.Container
	title, help *text
}

func newEmptyQueue() *emptyQueue {
	e := &emptyQueue{}
	e.title = newText("", titleText.aligned(fyne.TextAlignCenter))
	e.help = newText("", mutedText.aligned(fyne.TextAlignCenter))
	e.content = container.NewVBox(layout.NewSpacer(), e.title, e.help, layout.NewSpacer())
	return e
}

func (e *emptyQueue) sync(q *queue.Queue) {
	setVisible(e.content, len(q.Items) == 0)
	switch inputs := q.Request.Inputs; {
	case !q.Request.Follow:
		e.title.set("Drop folders of tilt series here")
		e.help.set("One model is trained on a few of them, and applied to all. To wait for series, tick Follow.")
		return
	case len(inputs) == 0:
		e.title.set("Add the folder that the microscope writes to")
	case q.Running:
		e.title.set("Waiting for series in " + safefile.Printable(filepath.Base(inputs[0])))
	default:
		e.title.set("Press Start to follow " + safefile.Printable(filepath.Base(inputs[0])))
	}
	e.help.set("Each series gets an instant result once it is complete, and is refined when no other is waiting.")
}

// instantWords qualifies the count of finished series, if some have only their first result.
func instantWords(items []batch.Item) string {
	if count := len(slices.DeleteFunc(slices.Clone(items), func(item batch.Item) bool { return !item.Instant })); count > 0 {
		return fmt.Sprintf(" (%d instant)", count)
	}
	return ""
}

// followWords says what a queue that follows its folders is doing, and reports whether that is any work.
func followWords(q *queue.Queue) (words string, isWorking bool) {
	at := slices.IndexFunc(q.Items, queue.IsAtWork)
	switch {
	case at >= 0 && q.Items[at].Refining:
		return "Following: refining " + q.Items[at].Name + timeLeft(q.Progress), true
	case at >= 0:
		return "Following: first result for " + q.Items[at].Name + timeLeft(q.Progress), true
	case q.Fitting != nil:
		return fmt.Sprintf("Following: training a model on %d series%s", len(q.Fitting), timeLeft(q.Progress)), true
	case len(q.Warnings) > 0:
		return "Following: " + withControls(q.Warnings[len(q.Warnings)-1]), false
	case q.Count(batch.Arriving) > 0:
		return fmt.Sprintf("Following: %d series arriving", q.Count(batch.Arriving)), false
	}
	return "Following: waiting for new series", false
}
