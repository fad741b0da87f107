package gui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/queue"
	"github.com/unwedge/unwedge/recon/batch"
)

const (
	smallPicture, largePicture = 128, 224 // the limits of a thumbnail's height
	pictureAspect              = 2.5      // the width of its XY and XZ together, over that height
	pictureGap                 = 6
	queueCellsWidth            = 760 // the width that a row's text would like to have
	statusWidth                = 80  // fits the longest status
)

// pictureLayout puts a thumbnail's XY in a square, and its XZ beside that. With one object, it gives that the width of both.
type pictureLayout struct{ side *float32 }

func (l pictureLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	size := fyne.NewSize(*l.side*pictureAspect+2*pictureGap, *l.side)
	if len(objects) == 1 {
		size.Height = objects[0].MinSize().Height
	}
	return size
}

func (l pictureLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	place(objects[0], 0, 0, *l.side, size.Height)
	if len(objects) > 1 {
		place(objects[1], *l.side+pictureGap, 0, *l.side*(pictureAspect-1), size.Height)
	}
}

var decisionLooks = map[batch.Decision]struct {
	words  string
	colour fyne.ThemeColorName
}{
	"": {"–", colourMuted}, batch.Keep: {"Kept", theme.ColorNameSuccess}, batch.Reject: {"Rejected", theme.ColorNameError},
}

// showDecision colours the button of the decision that was made.
func showDecision(decision batch.Decision, keep, reject *button) {
	setButton(keep, keep.Text, nil, map[batch.Decision]widget.Importance{batch.Keep: widget.SuccessImportance}[decision])
	setButton(reject, reject.Text, nil, map[batch.Decision]widget.Importance{batch.Reject: widget.DangerImportance}[decision])
}

func unsavedWords(err error) string { return "Decisions and notes are not being saved: " + err.Error() }

// figureCells shows a series' value of each of the queue's figures.
type figureCells []*text

func newFigureCells() figureCells {
	return mapped(queue.Figures, func(*queue.Figure) *text { return newText("", valueText.aligned(fyne.TextAlignTrailing)) })
}

func (cells figureCells) set(entry queue.Entry) {
	for i, figure := range queue.Figures {
		colour := theme.ColorNameForeground
		if figure == queue.Slope && entry.IsOdd {
			colour = theme.ColorNameWarning
		}
		cells[i].set(figure.Words(entry))
		cells[i].setColour(colour)
	}
}

// newHeader returns the row of titles. A click on a title sorts by its column.
func (p *queuePage) newHeader() fyne.CanvasObject {
	heading := func(title string, style textStyle) *link {
		p.titles[title] = newLink(title, style)
		p.titles[title].tapped = p.w.ui.act(func() { p.w.queue.SortBy(title) })
		return p.titles[title]
	}
	cells := container.NewGridWithRows(1, heading(queue.DecisionTitle, helpText))
	for _, figure := range queue.Figures {
		cells.Add(heading(figure.Title, helpText.aligned(fyne.TextAlignTrailing)))
	}
	name := container.New(pictureLayout{&p.pictureSide}, heading(queue.NameTitle, helpText))
	return inset(container.NewBorder(nil, nil, name, nil, afterStatus(heading(queue.StatusTitle, helpText), cells)), 2, 6)
}

// afterStatus puts the Status column before the others, and keeps the last clear of the scroll bar.
func afterStatus(status, others fyne.CanvasObject) *fyne.Container {
	return container.NewBorder(nil, nil, sized(status, statusWidth, 0), sized(layout.NewSpacer(), 4, 0), others)
}

func (p *queuePage) syncHeader() {
	order := p.w.queue.Order
	for title, heading := range p.titles {
		colour := colourMuted
		arrow := ""
		if title == order.Title {
			colour = theme.ColorNameHyperlink
			arrow = sortMark(order.Falling)
		}
		heading.set(title + arrow)
		heading.setColour(colour)
	}
}
