package gui

import (
	"fmt"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/viewer/render"
)

// scoreFilter hides the current set's points by a column of their table. It shows only for a set that has such a column.
type scoreFilter struct {
	w         *window
	content   *fyne.Container
	column    *choice
	histogram *pane.Levels
	limits    [2]*typedNumber
	kept      *text
	set       *picks.Shown // the set that the controls show
}

func newScoreFilter(w *window) *scoreFilter {
	points := w.session.Points
	f := &scoreFilter{w: w, kept: newText("", helpText.aligned(fyne.TextAlignCenter))}
	f.column = w.ui.choice(nil, func(int) {
		if f.set != nil && f.column.Selected != f.set.Scores.Column {
			points.SetFilter(picks.Filter{Column: f.column.Selected})
		}
	})
	f.column.PlaceHolder = "Choose a column"
	f.histogram = pane.NewLevels(func(low, high float64) {
		w.ui.commitTyping()
		w.ui.do(func() { points.SetFilter(f.set.Scores.Dragged(f.set.Filter, [2]float64{low, high})) })
	})
	for end, name := range [2]string{"At least", "At most"} {
		f.limits[end] = w.ui.typedNumber(func(limit float64) { f.setLimit(end, &limit) })
		f.limits[end].emptied = func() { f.setLimit(end, nil) }
		f.limits[end].PlaceHolder = name
	}
	f.content = container.NewVBox(labelled("Score", f.column), sized(f.histogram, 0, 48),
		container.NewBorder(nil, nil, sized(f.limits[0].field, 60, 0), sized(f.limits[1].field, 60, 0), f.kept))
	return f
}

// setLimit sets the lower or the upper limit, which may be nil.
func (f *scoreFilter) setLimit(end int, limit *float64) {
	if f.set != nil {
		filter := picks.Filter{Column: f.set.Scores.Column, Limits: f.set.Filter.Limits}
		filter.Limits[end] = limit
		f.w.session.Points.SetFilter(filter)
	}
}

func limitText(limit *float64) string {
	if limit == nil {
		return ""
	}
	return strconv.FormatFloat(*limit, 'g', 12, 64)
}

// sync shows a set, which may be nil.
func (f *scoreFilter) sync(set *picks.Shown) {
	setVisible(f.content, set != nil && set.Scores.Columns != nil)
	f.set = set
	if set == nil {
		return
	}
	scores := set.Scores
	handles := scores.Handles(set.Filter)
	setSelect(f.column, scores.Columns, scores.Column)
	setEnabled(scores.Column != "", f.limits[0], f.limits[1])
	f.histogram.Set(scores.Histogram, render.Contrast{Black: handles[0], White: handles[1]})
	f.kept.set("Keeps " + keptWords(set))
	for end, limit := range f.limits {
		limit.set(limitText(set.Filter.Limits[end]))
	}
}

// keptWords counts the points of some sets, as in "120 of 400" if their filters hide any.
func keptWords(sets ...*picks.Shown) string {
	kept, all := picks.Counts(sets...)
	if kept == all {
		return fmt.Sprint(all)
	}
	return fmt.Sprint(kept, " of ", all)
}
