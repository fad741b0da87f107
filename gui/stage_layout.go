package gui

import (
	"fyne.io/fyne/v2"

	"github.com/unwedge/unwedge/viewer"
)

const (
	paneGap  = 4
	minStrip = 64 // the least thickness of the XZ and YZ panes in the XYZ layout
)

// arrangement says which parts of the stage are visible, and how they are laid out.
type arrangement struct {
	sides  [2]bool
	only   viewer.Aspect
	merged bool // one set of panes shows both sides
	xyz    bool
	shape  [3]int // the shape of the volumes
}

func (a arrangement) shows(at cell) bool {
	showsAspect := a.only == at.aspect || a.only == viewer.AllAspects && at.aspect <= viewer.Fourier
	return showsAspect && a.sides[at.side] && (!a.merged || at.side == 0)
}

// stacks reports whether the two sides would be drawn larger one above the other than side by side.
func (a arrangement) stacks(room fyne.Size, header float32) bool {
	x, y, z := float32(a.shape[0]), float32(a.shape[1]), float32(a.shape[2])
	content := fyne.NewSquareSize(1)
	switch {
	case a.only == viewer.AllAspects && !a.xyz:
		return true
	case a.only == viewer.AllAspects:
		content = fyne.NewSize(x+z, y+z)
	case a.only <= viewer.YZ:
		content = [...]fyne.Size{{Width: x, Height: y}, {Width: x, Height: z}, {Width: z, Height: y}}[a.only]
	}
	stackedScale := min(room.Width/content.Width, (room.Height/2-header)/content.Height)
	return stackedScale > min(room.Width/2/content.Width, (room.Height-header)/content.Height)
}

// gridLayout places the stage's headers and panes.
type gridLayout struct {
	stage *stage
	arrangement
	wide bool // each header has the stage's whole width
}

func (g *gridLayout) MinSize([]fyne.CanvasObject) fyne.Size {
	header := g.stage.headers[0].content.MinSize()
	return fyne.NewSize(2*header.Width+paneGap, 2*(header.Height+80))
}

func (g *gridLayout) Layout(_ []fyne.CanvasObject, size fyne.Size) {
	whole := area{size: size}
	header := g.stage.headers[0].content.MinSize().Height
	both := g.sides[0] && g.sides[1]
	stacked := both && !g.merged && g.stacks(size, header+paneGap)
	g.wide = stacked || !both
	for side, panes := range g.stage.panes {
		own := whole
		if stacked {
			own = whole.part(1, 2, side)
		} else if both {
			own = whole.part(2, 1, side)
		}
		place(g.stage.headers[side].content, own.corner.X, own.corner.Y, own.size.Width, header)
		if g.merged {
			own = whole
		}
		own.corner.Y += header + paneGap
		own.size.Height -= header + paneGap
		for aspect, shown := range panes {
			spot := own
			switch {
			case g.only != viewer.AllAspects || viewer.Aspect(aspect) > viewer.Fourier:
			case g.xyz:
				spot = own.xyz(g.shape)[aspect]
			case stacked:
				spot = own.part(4, 1, aspect)
			default:
				spot = own.part(2, 2, aspect)
			}
			place(shown, spot.corner.X, spot.corner.Y, spot.size.Width, spot.size.Height)
		}
	}
	g.stage.fill()
}

type area struct {
	corner fyne.Position
	size   fyne.Size
}

// part divides the area into a grid, and returns one cell, counted along the rows. Its size is in
// whole units, so that a pane's pixels line up with the screen's.
func (a area) part(across, down, index int) area {
	width, height := float32(int(a.size.Width+paneGap)/across), float32(int(a.size.Height+paneGap)/down)
	return area{
		corner: a.corner.AddXY(float32(index%across)*width, float32(index/across)*height),
		size:   fyne.NewSize(width-paneGap, height-paneGap),
	}
}

// xyz divides the area as 3dmod does: XY at the lower left, XZ above it and YZ to its right. Fourier takes the corner.
func (a area) xyz(shape [3]int) [4]area {
	strip := func(room float32, other int) float32 {
		return float32(int(max(minStrip, (room-paneGap)*float32(shape[2])/float32(max(other+shape[2], 1)))))
	}
	right, top := strip(a.size.Width, shape[0]), strip(a.size.Height, shape[1])
	width, height := float32(int(a.size.Width))-right-paneGap, float32(int(a.size.Height))-top-paneGap
	return [4]area{
		viewer.XY:      {a.corner.AddXY(0, top+paneGap), fyne.NewSize(width, height)},
		viewer.XZ:      {a.corner, fyne.NewSize(width, top)},
		viewer.YZ:      {a.corner.AddXY(width+paneGap, top+paneGap), fyne.NewSize(right, height)},
		viewer.Fourier: {a.corner.AddXY(width+paneGap, 0), fyne.NewSize(right, top)},
	}
}
