package gui

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/unwedge/unwedge/gui/internal/queue"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/recon/evidence"
)

const queueNameWidth, queueStatusWidth, queueFigureWidth, queueButtonsWidth, queueThumbnailSide = 120, 78, 64, 214, 68

// queueEntry holds everything that a row shows.
type queueEntry struct {
	batch.Item
	queue.Result
	decision queue.Decision
	isOdd    bool // its defocus slopes the other way from the rest's
}

// queueColumn is a column of figures. Its value is NaN for a series that lacks the figure.
type queueColumn struct {
	title, format string
	value         func(queueEntry) float64
	words         func(queueEntry) string // optional: returns the words to show in place of the number
}

func ofRecord(value func(*recon.Record) float64) func(queueEntry) float64 {
	return func(entry queueEntry) float64 {
		if entry.Record == nil {
			return math.NaN()
		}
		return value(entry.Record)
	}
}

const slopeTitle = "Slope"

var queueColumns = []queueColumn{
	{title: "Over WBP", format: "%+.2f", value: func(entry queueEntry) float64 { return session.VerdictOf(entry.Record).Advantage() }},
	{
		title: "Wedge",
		value: ofRecord(func(record *recon.Record) float64 {
			return cmp.Or(record.Wedge, &evidence.Wedge{Result: math.NaN()}).Result
		}),
		words: func(entry queueEntry) string { return fillingWords[entry.Record.Wedge.Filling()] },
	},
	{title: "Residual", format: "%.2f px", value: ofRecord(func(record *recon.Record) float64 {
		return cmp.Or(cmp.Or(record.Alignment, new(evidence.Alignment)).Residual, math.NaN())
	})},
	{title: "Thickness", format: "%.0f", value: ofRecord(func(record *recon.Record) float64 { // the specimen's, or else the box's
		return cmp.Or(record.Position, &evidence.Position{Specimen: float64(record.Size[2])}).Specimen
	})},
	{title: "Defocus", format: "%.2f µm", value: ofRecord(func(record *recon.Record) float64 {
		return cmp.Or(record.CTF, &evidence.CTF{MedianNm: math.NaN()}).MedianNm / 1000
	})},
	{
		title: slopeTitle,
		value: func(entry queueEntry) float64 { return slopeRanks[entry.Slope()] },
		words: func(entry queueEntry) string { return capitalised(string(entry.Slope())) },
	},
	{title: "Warnings", format: "%.0f", value: func(entry queueEntry) float64 { return float64(len(entry.Warnings)) }},
}

var fillingWords = map[evidence.Filling]string{
	evidence.NearlyEmpty: "Empty", evidence.PartlyFilled: "Partly", evidence.Filled: "Filled", evidence.Overfilled: "Overfilled",
}

var slopeRanks = map[evidence.DefocusSlope]float64{
	evidence.SlopeReversed: -1, evidence.SlopeUnclear: 0, evidence.SlopeUsual: 1, evidence.SlopeUnmeasured: math.NaN(),
}

// cell returns what a row shows in the column.
func (c queueColumn) cell(entry queueEntry) string {
	switch value := c.value(entry); {
	case math.IsNaN(value):
		return "–"
	case c.words != nil:
		return c.words(entry)
	default:
		return fmt.Sprintf(c.format, value)
	}
}

// queueOrder names, by its title, the column that the rows are sorted by.
type queueOrder struct {
	title   string
	falling bool
}

const nameTitle, statusTitle, decisionTitle = "Name", "Status", "Decision"

// sort orders the rows. Rows that lack the figure come last, and equal rows are in the natural order of their names.
func (o queueOrder) sort(entries []queueEntry) {
	natural := collate.New(language.Und, collate.Numeric)
	sign := 1
	if o.falling {
		sign = -1
	}
	byName := func(a, b queueEntry) int { return natural.CompareString(a.Name, b.Name) }
	compare := func(a, b queueEntry) int { return sign * byName(a, b) }
	switch at := slices.IndexFunc(queueColumns, func(column queueColumn) bool { return column.title == o.title }); {
	case o.title == statusTitle:
		compare = func(a, b queueEntry) int { return sign * cmp.Compare(a.Status, b.Status) }
	case o.title == decisionTitle:
		compare = func(a, b queueEntry) int { return sign * cmp.Compare(a.decision, b.decision) }
	case at >= 0:
		compare = func(a, b queueEntry) int { // NaN compares as less than any number.
			return cmp.Compare(-float64(sign)*queueColumns[at].value(b), -float64(sign)*queueColumns[at].value(a))
		}
	}
	slices.SortFunc(entries, func(a, b queueEntry) int { return cmp.Or(compare(a, b), byName(a, b)) })
}

// queueCells lines up a row's name, status and figures, or their titles.
func queueCells(cells []fyne.CanvasObject) *fyne.Container {
	fixed := container.New(layout.NewCustomPaddedHBoxLayout(0), sized(cells[1], queueStatusWidth, 0))
	for _, cell := range cells[2:] {
		fixed.Add(sized(cell, queueFigureWidth, 0))
	}
	return container.NewBorder(nil, nil, nil, fixed, sized(cells[0], queueNameWidth, 0))
}

// newHeader returns the row of titles. A click on a title sorts by its column.
func (p *queuePage) newHeader() fyne.CanvasObject {
	titles := append([]string{nameTitle, statusTitle}, mapped(queueColumns, func(column queueColumn) string { return column.title })...)
	var cells []fyne.CanvasObject
	for i, title := range append(titles, decisionTitle) {
		style := helpText
		if i >= 2 && i < len(titles) {
			style = style.aligned(fyne.TextAlignTrailing)
		}
		p.titles[title] = newLink(title, style)
		p.titles[title].tapped = p.w.ui.act(func() { p.order = queueOrder{title, p.order == queueOrder{title: title}} })
		cells = append(cells, p.titles[title])
	}
	left := sized(layout.NewSpacer(), queueThumbnailSide+4, 20)
	right := sized(inset(cells[len(titles)], 0, 14), queueButtonsWidth, 0)
	return inset(container.NewBorder(nil, nil, left, right, queueCells(cells[:len(titles)])), 0, 6)
}

func (p *queuePage) syncHeader() {
	for title, heading := range p.titles {
		colour := colourMuted
		arrow := ""
		if title == p.order.title {
			colour = theme.ColorNameHyperlink
			arrow = map[bool]string{false: " ↑", true: " ↓"}[p.order.falling]
		}
		heading.set(title + arrow)
		heading.setColour(colour)
	}
}
