package gui

import (
	"fmt"
	"math"
	"strconv"
	"strings"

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
	limits    [2]*field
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
		limit := newField()
		limit.PlaceHolder = name
		limit.commit = func(typed string) { w.ui.do(func() { f.typeLimit(end, typed) }) }
		limit.OnSubmitted = func(string) { w.ui.commitTyping() }
		limit.revert = func() {
			f.showLimits()
			w.ui.commitTyping()
		}
		f.limits[end] = limit
	}
	f.content = container.NewVBox(labelled("Score", f.column), sized(f.histogram, 0, 48),
		container.NewBorder(nil, nil, sized(f.limits[0], 68, 0), sized(f.limits[1], 68, 0), f.kept))
	return f
}

// typeLimit sets the lower or the upper limit. No text means no limit.
func (f *scoreFilter) typeLimit(end int, typed string) {
	typed = strings.TrimSpace(typed)
	if f.set == nil || typed == limitText(f.set.Filter.Limits[end]) {
		return
	}
	filter := picks.Filter{Column: f.set.Scores.Column, Limits: f.set.Filter.Limits}
	switch limit, err := strconv.ParseFloat(typed, 64); {
	case typed == "":
		filter.Limits[end] = nil
	case err == nil && !math.IsNaN(limit) && !math.IsInf(limit, 0):
		filter.Limits[end] = &limit
	default:
		f.w.status.announce(fmt.Sprintf("%q is not a number; type one such as 0.25, or nothing for no limit", typed))
		f.showLimits()
		return
	}
	f.w.session.Points.SetFilter(filter)
}

func limitText(limit *float64) string {
	if limit == nil {
		return ""
	}
	return strconv.FormatFloat(*limit, 'g', 12, 64)
}

func (f *scoreFilter) showLimits() {
	if f.set == nil {
		return
	}
	for end, limit := range f.limits {
		limit.SetText(limitText(f.set.Filter.Limits[end]))
	}
}

// sync shows a set, which may be nil.
func (f *scoreFilter) sync(set *picks.Shown) {
	setVisible(f.content, set != nil && set.Scores.Columns != nil)
	if set == f.set {
		return
	}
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
	f.showLimits()
}

// keptWords counts the points of some sets, as in "120 of 400" if their filters hide any.
func keptWords(sets ...*picks.Shown) string {
	kept, all := picks.Counts(sets...)
	if kept == all {
		return fmt.Sprint(all)
	}
	return fmt.Sprint(kept, " of ", all)
}
