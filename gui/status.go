package gui

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

const noticeTime = 8 * time.Second

// statusBar shows the point and its values on the left, and the work under way on the right.
type statusBar struct {
	w               *window
	content         *fyne.Container
	point, activity *text
	progress        *widget.ProgressBar
	gauge           *fyne.Container
	plots, queue    *button

	notice string
	expiry *repeater
}

func newStatusBar(w *window) *statusBar {
	b := &statusBar{w: w, point: newText("", valueText), activity: newText("", valueText.aligned(fyne.TextAlignTrailing))}
	b.progress = widget.NewProgressBar()
	b.progress.TextFormatter = func() string { return "" } // Its white figures can't be read in the light theme.
	b.gauge = container.NewCenter(inset(container.NewGridWrap(fyne.NewSize(142, 10), b.progress), 0, 4))
	b.plots = w.ui.hinted(w.ui.button("Plots", nil, w.togglePlots), "Plots")
	b.queue = w.ui.hinted(w.ui.button("Queue", theme.ListIcon(), func() { w.enqueue(nil) }), "Queue many series…")
	b.expiry = w.ui.repeater(noticeTime, func() { b.notice = "" })
	words := container.NewGridWithRows(1, b.point, inset(b.activity, 0, 6))
	row := container.NewBorder(nil, nil, nil, container.NewHBox(b.gauge, b.queue, b.plots), words)
	bar := container.NewStack(newPlate(colourPanel, 0), sized(inset(row, 2, 12), 0, 34))
	b.content = container.New(layout.NewCustomPaddedVBoxLayout(0), widget.NewSeparator(), bar)
	return b
}

// announce shows some words for a few seconds.
func (b *statusBar) announce(words string) {
	b.notice = words
	b.expiry.run(false)
}

func (b *statusBar) sync() {
	w := b.w
	words, share := b.work()
	b.point.set(b.pointWords())
	b.activity.set(words)
	b.expiry.run(b.notice != "")
	if b.progress.Value != share && share >= 0 {
		b.progress.SetValue(share)
	}
	if w.drawer.content.Visible() {
		setButton(b.plots, "Plots", theme.MenuDropDownIcon(), widget.MediumImportance)
	} else {
		setButton(b.plots, "Plots", theme.MenuDropUpIcon(), widget.MediumImportance)
	}
	queued := (len(w.queue.Items) > 0 || w.queue.Running) && !w.showQueue
	setVisible(b.gauge, share >= 0)
	setVisible(b.queue, queued)
	setVisible(b.plots, w.work.Visible())
}

func (b *statusBar) pointWords() string {
	w := b.w
	if w.showQueue || w.position.faces != nil {
		return ""
	}
	if w.showTilts {
		if excluded := w.session.Settings.Exclude; len(excluded) > 0 {
			return "Excluded views: " + setting.ViewList(excluded)
		}
		return ""
	}
	if !w.canExport() {
		return ""
	}
	point := w.view.Voxel()
	words := fmt.Sprintf("x %d   y %d   z %d", point[0]+1, point[1]+1, point[2]+1)
	for side, layer := range w.session.Layers.Shown() {
		if value := w.view.Source(side).Value(w.view.Point); !math.IsNaN(float64(value)) {
			words += fmt.Sprintf("       %s  %.4g", layer.ID, value)
		}
	}
	for _, segmentation := range w.view.Segmentations {
		if name := segmentation.NameAt(w.view.Point); name != "" {
			words += "       " + name
		}
	}
	return words
}

// work returns words for the work under way, and the share that is done. The share is negative if there is none to show.
func (b *statusBar) work() (words string, share float64) {
	s := b.w.session
	share = -1
	training := s.Training
	activity := s.Activity()
	switch {
	case training.Running():
		words, share = capitalised(trainingWords(training)), training.Progress.Fraction
		if training.Phase == session.Working {
			words += timeLeft(training.Progress)
		}
	case b.w.queue.Running && b.w.queue.Request.Follow:
		var isWorking bool
		if words, isWorking = followWords(b.w.queue); isWorking {
			share = b.w.queue.Progress.Fraction
		}
	case b.w.queue.Running:
		words, share = b.w.queuePage.activityWords(), b.w.queue.Progress.Fraction
	case training.Outcome != nil && !b.w.showQueue:
		words = "Refined in " + durationWords(training.Outcome.Took)
	}
	switch {
	case activity.Share > 0:
		return activity.Words + "…", activity.Share
	case activity.Words != "":
		return activity.Words + "…", share
	}
	return cmp.Or(b.notice, words), share
}

func trainingWords(training *session.Training) string {
	switch {
	case training.Phase == session.Paused:
		return "paused"
	case training.Progress.Stage != recon.StageTrain:
		return string(training.Progress.Stage)
	case training.Phase == session.Finishing:
		return "stopping"
	case len(training.Epochs) == 0:
		return "training"
	}
	last := training.Epochs[len(training.Epochs)-1]
	if last.Number == last.Total {
		return "training"
	}
	return fmt.Sprintf("training epoch %d of %d", last.Number+1, last.Total)
}
