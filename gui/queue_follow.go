package gui

import (
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/gui/internal/queue"
	"github.com/unwedge/unwedge/recon/batch"
)

// newFollowSwitch returns the switch that makes the queue watch its folders.
func newFollowSwitch(w *window) *check {
	return w.ui.check("Follow: take new series as they come", func(on bool) {
		w.queue.Configure(func(request *batch.Request) { request.Follow = on })
	})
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
