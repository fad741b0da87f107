package gui

import "fyne.io/fyne/v2"

const paneGap = 4

// arrangement is which parts of the stage show.
type arrangement struct {
	sides  [2]bool
	only   column
	merged bool // one set of panes shows both sides
}

func (a arrangement) shows(at cell) bool {
	return a.sides[at.side] && (!a.merged || at.side == 0) && (a.only == allColumns || a.only == at.column)
}

// rows tells whether each side has the stage's whole width.
func (a arrangement) rows() bool {
	return !a.sides[0] || !a.sides[1] || !a.merged && a.only == allColumns
}

// gridLayout places the stage's headers and panes.
type gridLayout struct {
	stage *stage
	arrangement
}

func (g *gridLayout) MinSize([]fyne.CanvasObject) fyne.Size {
	header := g.stage.headers[0].content.MinSize()
	return fyne.NewSize(2*header.Width+paneGap, 2*(header.Height+80))
}

func (g *gridLayout) Layout(_ []fyne.CanvasObject, size fyne.Size) {
	whole := area{size: size}
	headerHeight := g.stage.headers[0].content.MinSize().Height
	both := g.sides[0] && g.sides[1]
	for side, header := range g.stage.headers {
		own, across, down := whole, 2, 2
		switch {
		case both && g.rows():
			own, across, down = whole.part(1, 2, side), columnCount, 1
		case both:
			own = whole.part(2, 1, side)
		}
		place(header.content, own.corner.X, own.corner.Y, own.size.Width, headerHeight)
		if g.merged {
			own = whole
		}
		own.corner.Y += headerHeight + paneGap
		own.size.Height -= headerHeight + paneGap
		for col, pane := range g.stage.panes[side] {
			spot := own
			if g.only == allColumns {
				spot = own.part(across, down, col)
			}
			place(pane, spot.corner.X, spot.corner.Y, spot.size.Width, spot.size.Height)
		}
	}
}

type area struct {
	corner fyne.Position
	size   fyne.Size
}

// part is one cell of the area as a grid, counted along the rows. It has whole
// units, so that a pane's pixels meet the screen's.
func (a area) part(across, down, index int) area {
	width, height := float32(int(a.size.Width+paneGap)/across), float32(int(a.size.Height+paneGap)/down)
	return area{
		corner: a.corner.AddXY(float32(index%across)*width, float32(index/across)*height),
		size:   fyne.NewSize(width-paneGap, height-paneGap),
	}
}
