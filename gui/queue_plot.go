package gui

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/queue"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/batch"
)

const thresholdWidth = 250

// queuePlot plots one figure across the queue, and rejects the series that lie beyond a limit.
type queuePlot struct {
	w            *window
	content      *fyne.Container
	dots         *pane.Dots
	side         *segmented
	limit        *field
	outcome      *wrapped
	reject, undo *button
	threshold    queue.Threshold
}

func newQueuePlot(w *window) *queuePlot {
	p := &queuePlot{w: w, limit: newField(), outcome: newWrapped(theme.ColorNameForeground)}
	p.outcome.width = thresholdWidth
	p.limit.PlaceHolder = "Limit"
	p.choose(0)
	p.limit.OnChanged = func(typed string) {
		p.threshold.Limit = numberIn(typed)
		w.ui.sync()
	}
	p.dots = pane.NewDots(
		func(index int) { w.ui.do(func() { w.sorter.view(&w.queue.Entries()[index]) }) },
		func(level float64) { p.limit.SetText(strconv.FormatFloat(level, 'f', -1, 64)) },
	)
	figure := w.ui.choice(mapped(queue.Figures, func(figure *queue.Figure) string { return figure.Title }), p.choose)
	figure.Selected = p.threshold.Figure.Title
	p.side = w.ui.segmented([]string{"Below", "Above"}, false, func(index int) { p.threshold.Above = index == 1 })
	p.reject = w.ui.button("", nil, func() {
		stacks, _ := p.threshold.Rejects(w.queue.Entries())
		w.queue.Reviews.Decide(batch.Reject, stacks...)
	})
	p.undo = w.ui.button("Undo", theme.ContentUndoIcon(), w.sorter.undo)
	controls := container.NewVBox(
		labelled("Figure", figure), labelled("Reject", container.NewBorder(nil, nil, p.side.content, nil, p.limit)),
		p.outcome.content, layout.NewSpacer(), container.NewBorder(nil, nil, nil, p.undo, p.reject),
	)
	body := container.NewBorder(nil, nil, nil, inset(sized(controls, thresholdWidth, 0), 8, 10), p.dots)
	p.content = container.NewStack(newPlate(colourPanel, 4), body)
	p.content.Hide()
	return p
}

func (p *queuePlot) toggle() { setVisible(p.content, !p.content.Visible()) }

func (p *queuePlot) choose(index int) {
	figure := queue.Figures[index]
	p.threshold = queue.Threshold{Figure: figure, Limit: math.NaN(), Above: figure.HighIsBad}
	p.limit.SetText("")
}

func (p *queuePlot) sync(entries queue.Entries) {
	if !p.content.Visible() {
		return
	}
	t := p.threshold
	plotted := pane.DotPlot{Title: t.Figure.Meaning, Level: t.Limit, ShadeAbove: t.Above}
	for _, entry := range entries {
		dot := pane.Dot{Value: t.Figure.Value(entry), Colour: theme.ColorNameHyperlink}
		dot.Label = safefile.Printable(entry.Name) + ": " + t.Figure.Words(entry)
		if entry.Decision != "" {
			dot.Colour = decisionLooks[entry.Decision].colour
			dot.Label += ", " + strings.ToLower(decisionLooks[entry.Decision].words)
		} else if t.Beyond(entry) {
			dot.Colour = theme.ColorNameWarning
		}
		plotted.Dots = append(plotted.Dots, dot)
	}
	p.dots.Set(plotted)
	p.side.set(map[bool]int{true: 1}[t.Above])
	going, kept := t.Rejects(entries)
	words := []string{fmt.Sprintf("%d of the %d undecided series would be rejected.", len(going), entries.Count("")), ""}
	if math.IsNaN(t.Limit) {
		words = []string{"Type a limit, or drag in the plot.", "Click a point to view its series. Green is kept, and red rejected."}
	} else if kept > 0 {
		words[1] = fmt.Sprintf("%d that you kept %s beyond the limit too, and will stay kept.", kept, plural(kept, "lies", "lie"))
	}
	p.outcome.set(words...)
	setButton(p.reject, fmt.Sprintf("Reject %d series", len(going)), nil, widget.DangerImportance)
	setEnabled(len(going) > 0, p.reject)
	setEnabled(p.w.sorter.canUndo(), p.undo)
}
