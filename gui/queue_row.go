package gui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/queue"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/recon/record"
)

// queueRow is one series. The list reuses it for others as it scrolls.
type queueRow struct {
	widget.BaseWidget
	w                                                  *window
	pictureSide                                        *float32
	xy, xz                                             *canvas.Image
	blanks                                             [2]*plate // stand in for those until there is a result
	name, status, decision, detail, own, note          *text
	figures                                            figureCells
	keep, reject, open, annotate, why, settings, again *button
	item                                               queue.Entry
}

var statusColours = map[batch.Status]fyne.ThemeColorName{
	batch.Waiting: colourMuted, batch.Running: theme.ColorNameHyperlink, batch.Interrupted: theme.ColorNameWarning,
	batch.Done: theme.ColorNameSuccess, batch.Failed: theme.ColorNameError, batch.Outdated: theme.ColorNameWarning,
	batch.Arriving: colourMuted,
}

func newQueueRow(w *window, pictureSide *float32) *queueRow {
	r := &queueRow{
		w: w, pictureSide: pictureSide, name: newText("", nameText), status: newText("", valueText), decision: newText("", nameText),
		detail: newText("", helpText), own: newText("", helpText), note: newText("", valueText), figures: newFigureCells(),
	}
	r.own.setColour(theme.ColorNameForeground)
	r.why = w.ui.flatButton("", theme.InfoIcon(), r.showDetails)
	r.again = w.ui.button("", nil, func() { w.queue.ToggleAgain(r.item.Stack) })
	r.open = w.ui.button("View", nil, func() { w.sorter.view(&r.item) })
	r.keep = w.ui.button(keepLabel, nil, func() { r.toggle(batch.Keep) })
	r.reject = w.ui.button(rejectLabel, nil, func() { r.toggle(batch.Reject) })
	r.annotate = w.ui.flatButton("Note…", nil, r.showNote)
	r.settings = w.ui.flatButton("Settings…", nil, r.showSettings)
	r.xy = &canvas.Image{FillMode: canvas.ImageFillContain, ScaleMode: canvas.ImageScaleFastest}
	r.xz = &canvas.Image{FillMode: canvas.ImageFillContain, ScaleMode: canvas.ImageScaleFastest}
	r.blanks = [2]*plate{newPlate(colourPanel, 4), newPlate(colourPanel, 4)}
	r.ExtendBaseWidget(r)
	return r
}

// toggle makes a decision, or takes it back if it has been made.
func (r *queueRow) toggle(decision batch.Decision) {
	if r.item.Decision == decision {
		decision = ""
	}
	r.w.queue.Reviews.Decide(decision, r.item.Stack)
}

func (r *queueRow) CreateRenderer() fyne.WidgetRenderer {
	cells := container.NewGridWithRows(1, r.decision)
	for _, figure := range r.figures {
		cells.Add(figure)
	}
	buttons := container.NewHBox(r.keep, r.reject, r.open, r.annotate, r.settings, r.again, r.why)
	lines := container.NewVBox(r.name, afterStatus(r.status, cells), container.New(tight(), r.detail, r.own, r.note))
	blank := container.New(pictureLayout{r.pictureSide}, r.blanks[0], r.blanks[1])
	picture := container.NewStack(blank, container.New(pictureLayout{r.pictureSide}, r.xy, r.xz))
	return widget.NewSimpleRenderer(inset(container.NewBorder(nil, nil, picture, nil, container.NewBorder(lines, buttons, nil, nil)), 4, 6))
}

// set shows a series, and its place in the list.
func (r *queueRow) set(index int, entry queue.Entry) {
	item := entry.Item
	r.item = entry
	for i, picture := range []*canvas.Image{r.xy, r.xz} {
		picture.Translucency = map[batch.Decision]float64{batch.Reject: 0.6}[entry.Decision]
		setVisible(picture, entry.Thumbnail != nil)
		setVisible(r.blanks[i], entry.Thumbnail == nil)
	}
	if entry.Thumbnail != nil {
		r.xy.Image = entry.Thumbnail.XY
		r.xz.Image = entry.Thumbnail.XZ
	}
	r.figures.set(entry)
	showDecision(entry.Decision, r.keep, r.reject)
	r.decision.set(decisionLooks[entry.Decision].words)
	r.decision.setColour(decisionLooks[entry.Decision].colour)
	r.note.set(safefile.Printable(entry.Note))
	r.name.set(fmt.Sprintf("%d.  %s", index+1, safefile.Printable(item.Name)))
	r.status.set(capitalised(item.StatusWord()))
	r.status.setColour(statusColours[item.Status])
	switch item.Status {
	case batch.Outdated, batch.Arriving:
		r.detail.set(capitalised(withControls(item.Problem)))
	case batch.Failed:
		r.detail.set(capitalised(withoutFile(item.Problem)))
	case batch.Done:
		r.detail.set(doneWords(entry))
	default:
		r.detail.set(fromHome(item.Stack))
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
func doneWords(entry queue.Entry) string {
	if entry.Problem != "" {
		return "It couldn't be refined: " + withoutFile(entry.Problem)
	}
	if entry.IsOdd {
		return "Its defocus slopes the other way from the rest, so it may have the other hand."
	}
	took := durationWords(time.Duration(entry.Seconds * float64(time.Second)))
	return cmp.Or(record.VerdictOf(entry.Record).Standing(), filepath.Base(entry.Output)+", in "+took)
}

func (r *queueRow) ownWords() string {
	if words := r.item.Own.Words(); words != "" {
		return "For this series alone: " + words
	}
	return ""
}

func (r *queueRow) showNote() {
	stack := r.item.Stack
	var note string
	typed := textOption("Note", "", "", r.item.Note, func(words string) error {
		note = words
		return nil
	})
	r.w.dialogs.showForm("Note on "+safefile.Printable(r.item.Name), "The note also goes into results.csv.", "Apply", func() error {
		r.w.queue.Reviews.SetNote(stack, note)
		return nil
	}, page{options: []option{typed}})
}

// showSettings asks for the settings of this series alone.
func (r *queueRow) showSettings() {
	w := r.w
	item := r.item
	own := r.item.Own
	settings := recon.Settings{Thickness: own.Thickness, Exclude: own.Exclude, FlipAngles: item.Settings.FlipAngles}
	f := settingsForm{dialogs: w.dialogs, table: recon.Table(&own.Options, &settings), folder: filepath.Dir(item.Stack)}
	title := "Settings for " + safefile.Printable(item.Name)
	w.dialogs.showForm(title, "A setting that you leave at its default is taken from the queue.", "Apply",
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
	w.dialogs.show(safefile.Printable(r.item.Name), paragraph(sentence(strings.Join(lines, "\n"))), func(m *modal) []*button {
		if own == "" || w.queue.Running {
			return m.closeButton()
		}
		share := func() { w.queue.SetOwn(item.Stack, batch.Own{}) }
		return append([]*button{m.button("Use the queue's settings", widget.MediumImportance, share)}, m.closeButton()...)
	})
}
