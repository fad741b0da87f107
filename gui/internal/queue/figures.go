package queue

import (
	"cmp"
	"fmt"
	"math"

	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/record"
)

// Figure is a number by which finished series are compared.
type Figure struct {
	Title     string
	Meaning   string // with the unit, for an axis
	HighIsBad bool

	format string
	value  func(Entry) float64 // of a finished series that has a record
	words  func(Entry) string  // optional: returns the words to show in place of the number
}

// Slope is the figure in which a series can be odd.
var Slope = &Figure{
	Title: "Slope", Meaning: "The defocus' slope: 1 is usual, 0 unclear and −1 reversed",
	value: func(e Entry) float64 { return slopes[e.Slope()].rank },
	words: func(e Entry) string { return slopes[e.Slope()].words },
}

// Figures lists the figures in the order of their columns.
var Figures = []*Figure{
	{
		Title: "Over WBP", Meaning: "The score on unseen data, less WBP's", format: "%+.2f",
		value: func(e Entry) float64 { return record.VerdictOf(e.Record).Advantage() },
	},
	{
		Title: "Wedge", Meaning: "The wedge's amplitude, over that of the measured directions",
		value: func(e Entry) float64 { return cmp.Or(e.Record.Wedge, &evidence.Wedge{Result: math.NaN()}).Result },
		words: func(e Entry) string { return fillingWords[e.Record.Wedge.Filling()] },
	},
	{
		Title: "Residual", Meaning: "The alignment's residual, in binned pixels", HighIsBad: true, format: "%.2f px",
		value: func(e Entry) float64 {
			return cmp.Or(cmp.Or(e.Record.Alignment, new(evidence.Alignment)).Residual, math.NaN())
		},
	},
	{
		Title: "Thickness", Meaning: "The specimen's thickness, or else the tomogram's, in voxels", HighIsBad: true, format: "%.0f",
		value: func(e Entry) float64 { return record.Thickness(e.Record) },
	},
	{
		Title: "Defocus", Meaning: "The median defocus, in µm", HighIsBad: true, format: "%.2f µm",
		value: func(e Entry) float64 {
			return cmp.Or(e.DefocusNm(), math.NaN()) / 1000
		},
	},
	Slope,
	{
		Title: "Warnings", Meaning: "The number of warnings", HighIsBad: true, format: "%.0f",
		value: func(e Entry) float64 { return float64(len(e.Warnings)) },
	},
}

var fillingWords = map[evidence.Filling]string{
	evidence.NearlyEmpty: "Empty", evidence.PartlyFilled: "Partly", evidence.Filled: "Filled", evidence.Overfilled: "Overfilled",
}

var slopes = map[evidence.DefocusSlope]struct {
	rank  float64
	words string
}{
	evidence.SlopeReversed: {-1, "Reversed"}, evidence.SlopeUnclear: {0, "Unclear"}, evidence.SlopeUsual: {1, "Usual"},
	evidence.SlopeUnmeasured: {rank: math.NaN()},
}

// Value returns a series' figure, or NaN if it lacks that.
func (f *Figure) Value(e Entry) float64 {
	if e.Record == nil {
		return math.NaN()
	}
	return f.value(e)
}

// Words returns a series' figure as a row shows it.
func (f *Figure) Words(e Entry) string {
	switch value := f.Value(e); {
	case math.IsNaN(value):
		return "–"
	case f.words != nil:
		return f.words(e)
	default:
		return fmt.Sprintf(f.format, value)
	}
}

// Threshold singles out the series whose figure lies beyond a limit.
type Threshold struct {
	Figure *Figure
	Limit  float64 // NaN for none
	Above  bool    // the series above the limit are beyond it, and otherwise those below
}

// Beyond reports whether a series lies beyond the limit. One that lacks the figure never does.
func (t Threshold) Beyond(e Entry) bool {
	if t.Above {
		return t.Figure.Value(e) > t.Limit
	}
	return t.Figure.Value(e) < t.Limit
}

// Rejects returns the stacks of the undecided series beyond the limit. It counts those that stay there because the user kept them.
func (t Threshold) Rejects(entries Entries) (stacks []string, kept int) {
	for _, entry := range entries {
		switch {
		case !t.Beyond(entry), entry.Decision == batch.Reject:
		case entry.Decision == batch.Keep:
			kept++
		default:
			stacks = append(stacks, entry.Stack)
		}
	}
	return stacks, kept
}
