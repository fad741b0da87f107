package gui

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/queue"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
)

// queueRow is one series. The list reuses it for others as it scrolls.
type queueRow struct {
	widget.BaseWidget
	w                                        *window
	thumbnail                                *canvas.Image
	name, status, detail, own                *text
	figures                                  []*text
	keep, reject, open, why, settings, again *button
	item                                     batch.Item
}

var statusColours = map[batch.Status]fyne.ThemeColorName{
	batch.Waiting: colourMuted, batch.Running: theme.ColorNameHyperlink, batch.Interrupted: theme.ColorNameWarning,
	batch.Done: theme.ColorNameSuccess, batch.Failed: theme.ColorNameError, batch.Outdated: theme.ColorNameWarning,
	batch.Arriving: colourMuted,
}

func newQueueRow(w *window) *queueRow {
	r := &queueRow{
		w: w, name: newText("", nameText), status: newText("", valueText), detail: newText("", helpText), own: newText("", helpText),
	}
	r.own.setColour(theme.ColorNameForeground)
	r.why = w.ui.flatButton("", theme.InfoIcon(), r.showDetails)
	r.again = w.ui.button("", nil, func() { w.queue.ToggleAgain(r.item.Stack) })
	r.open = w.ui.button("View", nil, func() {
		w.showQueue = false
		w.session.Open.Queued(r.item)
	})
	r.keep = w.ui.button("Keep", nil, func() { w.queue.Decide(r.item, queue.Keep) })
	r.reject = w.ui.button("Reject", nil, func() { w.queue.Decide(r.item, queue.Reject) })
	r.settings = w.ui.flatButton("Settings…", nil, r.showSettings)
	r.thumbnail = &canvas.Image{FillMode: canvas.ImageFillContain, ScaleMode: canvas.ImageScaleFastest}
	for range queueColumns {
		r.figures = append(r.figures, newText("", valueText.aligned(fyne.TextAlignTrailing)))
	}
	r.ExtendBaseWidget(r)
	return r
}

func (r *queueRow) CreateRenderer() fyne.WidgetRenderer {
	cells := []fyne.CanvasObject{r.name, r.status}
	for _, figure := range r.figures {
		cells = append(cells, figure)
	}
	picture := inset(sized(container.NewStack(newPlate(colourPanel, 3), r.thumbnail), queueThumbnailSide, queueThumbnailSide), 0, 2)
	buttons := container.NewVBox(container.NewGridWithRows(1, r.keep, r.reject, r.open), container.NewHBox(r.settings, r.again, r.why))
	middle := container.NewVBox(sized(queueCells(cells), 0, 28), r.detail, r.own)
	right := sized(container.New(layout.NewCustomPaddedLayout(2, 0, 14, 4), buttons), queueButtonsWidth, 0)
	return widget.NewSimpleRenderer(inset(container.NewBorder(nil, nil, picture, right, middle), 1, 6))
}

func (r *queueRow) set(entry queueEntry) {
	item := entry.Item
	r.item = item
	r.thumbnail.Image = entry.Thumbnail
	r.thumbnail.Translucency = map[queue.Decision]float64{queue.Reject: 0.7}[entry.decision]
	setVisible(r.thumbnail, entry.Thumbnail != nil)
	for i, column := range queueColumns {
		colour := theme.ColorNameForeground
		if column.title == slopeTitle && entry.isOdd {
			colour = theme.ColorNameWarning
		}
		r.figures[i].set(column.cell(entry))
		r.figures[i].setColour(colour)
	}
	setButton(r.keep, r.keep.Text, nil, map[queue.Decision]widget.Importance{queue.Keep: widget.SuccessImportance}[entry.decision])
	setButton(r.reject, r.reject.Text, nil, map[queue.Decision]widget.Importance{queue.Reject: widget.DangerImportance}[entry.decision])
	r.name.set(safefile.Printable(item.Name))
	r.status.set(capitalised(item.StatusWord()))
	r.status.setColour(statusColours[item.Status])
	switch item.Status {
	case batch.Outdated, batch.Arriving:
		r.detail.set(withControls(item.Problem))
	case batch.Failed:
		r.detail.set(capitalised(withoutFile(item.Problem)))
	case batch.Done:
		r.detail.set(doneWords(entry))
	default:
		r.detail.set(item.Stack)
	}
	own := r.ownWords()
	r.own.set(own)
	ordered := slices.Contains(r.w.queue.Request.Again, item.Stack)
	label := "Do again"
	if ordered {
		label = "Don't redo"
	}
	setButton(r.again, label, nil, widget.LowImportance)
	setEnabled(!r.w.queue.Running, r.again, r.settings)
	setVisible(r.again, item.Status == batch.Done || ordered)
	setVisible(r.why, item.Problem != "" || len(item.Warnings) > 0 || own != "" || item.Slope().Verdict() != "")
	setVisible(r.own, own != "")
	r.Refresh()
}

// doneWords returns the one line that matters most about a finished series.
func doneWords(entry queueEntry) string {
	if entry.isOdd {
		return "Its defocus slopes the other way from the rest, so it may have the other hand."
	}
	took := durationWords(time.Duration(entry.Seconds * float64(time.Second)))
	return cmp.Or(session.VerdictOf(entry.Record).Standing(), filepath.Base(entry.Output)+", in "+took)
}

func (r *queueRow) ownWords() string {
	if words := queue.OwnWords(r.item.Own); words != "" {
		return "For this series alone: " + words
	}
	return ""
}

// showSettings asks for the settings of this series alone.
func (r *queueRow) showSettings() {
	w := r.w
	item := r.item
	own := r.item.Own
	settings := recon.Settings{Thickness: own.Thickness, Exclude: own.Exclude, FlipAngles: item.Settings.FlipAngles}
	f := settingsForm{dialogs: w.dialogs, table: recon.Table(&own.Options, &settings), folder: filepath.Dir(item.Stack)}
	w.dialogs.showForm("Settings for "+r.name.words, "A setting that you leave at its default is taken from the queue.", "Apply",
		func() error {
			own.Thickness = settings.Thickness
			own.Exclude = settings.Exclude
			if settings.FlipAngles != item.Settings.FlipAngles {
				own.FlipAngles = &settings.FlipAngles
			}
			w.queue.SetOwn(item.Stack, own)
			return nil
		}, append([]page{f.page("Volume", "thickness", "exclude", "flip-angles")}, f.preparation()...)...)
}

func (r *queueRow) showDetails() {
	w := r.w
	item := r.item
	own := r.ownWords()
	lines := slices.Concat([]string{item.Problem, own}, item.Warnings, []string{item.Slope().Verdict()})
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	w.dialogs.show(r.name.words, paragraph(sentence(strings.Join(lines, "\n"))), func(m *modal) []*button {
		if own == "" || w.queue.Running {
			return m.closeButton()
		}
		share := func() { w.queue.SetOwn(item.Stack, batch.Own{}) }
		return append([]*button{m.button("Use the queue's settings", widget.MediumImportance, share)}, m.closeButton()...)
	})
}
