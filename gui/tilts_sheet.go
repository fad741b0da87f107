package gui

import (
	"image"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/viewer/render"
)

const thumbnailSide, sheetWidth = 72, 4*(72+12) + 12

// contactSheet shows every view small, each with a box to untick.
type contactSheet struct {
	tilts   *tiltView
	content *fyne.Container
	grid    *widget.GridWrap

	marked   int // the place of the highlighted view in the order of angles
	excluded []int
	locked   bool
}

// thumbnail is one cell of the sheet. The grid reuses it for other views as it scrolls.
type thumbnail struct {
	widget.BaseWidget
	drawing *pane.Drawing
	used    *check
	mark    *plate
	section render.Section
}

func (t *thumbnail) CreateRenderer() fyne.WidgetRenderer {
	column := container.New(tight(), sized(t.drawing, thumbnailSide, thumbnailSide), t.used)
	return widget.NewSimpleRenderer(container.NewStack(t.mark, inset(column, 3, 3)))
}

func newContactSheet(tilts *tiltView) *contactSheet {
	c := &contactSheet{tilts: tilts}
	w := tilts.w
	c.grid = widget.NewGridWrap(
		func() int { return len(tilts.byAngle) },
		func() fyne.CanvasObject {
			cell := &thumbnail{drawing: pane.NewDrawing(w.pool), mark: newPlate(theme.ColorNameSelection, 4)}
			cell.used = w.ui.check("−60.0°", func(bool) { w.session.ToggleView(cell.section.Index) })
			cell.ExtendBaseWidget(cell)
			return cell
		},
		func(rank widget.GridWrapItemID, cell fyne.CanvasObject) { c.fill(cell.(*thumbnail), rank) },
	)
	c.grid.OnSelected = func(rank widget.GridWrapItemID) {
		c.grid.UnselectAll()
		w.ui.do(func() { tilts.moveTo(rank) })
	}
	hint := sized(newText("Untick a bad view to leave it out.", mutedText), 0, 30)
	c.content = sized(container.NewBorder(inset(hint, 0, 4), nil, nil, nil, c.grid), sheetWidth, 0)
	return c
}

func (c *contactSheet) fill(cell *thumbnail, rank int) {
	s := c.tilts.w.session
	view := c.tilts.byAngle[rank]
	setVisible(cell.mark, rank == c.marked)
	if label, used := degrees(s.Input.Series.Angles[view]), !s.Excluded(view); cell.used.Text != label || cell.used.Checked != used {
		cell.used.Text, cell.used.Checked = label, used
		cell.used.Refresh()
	}
	setEnabled(s.CanToggleView(view), cell.used)
	views := s.Input.Views
	section := render.Section{Volume: views.Volume, Index: view}
	if section == cell.section {
		return
	}
	cell.section = section
	scene := render.Whole(views.Volume, view, views.Histogram.Auto)
	scene.Smooth = true
	cell.drawing.Set(func(size image.Point, _ float64, _ *image.RGBA) *image.RGBA { return scene.Image(size) })
}

func (c *contactSheet) load() {
	c.marked = -1
	c.excluded = nil
	c.grid.Refresh()
}

func (c *contactSheet) sync() {
	s := c.tilts.w.session
	before := c.marked
	c.marked = c.tilts.rank()
	switch {
	case before < 0 || !slices.Equal(c.excluded, s.Settings.Exclude) || c.locked != s.Training.Running():
		c.excluded = s.Settings.Exclude
		c.locked = s.Training.Running()
		c.grid.Refresh()
	case before != c.marked:
		c.grid.RefreshItem(before)
		c.grid.RefreshItem(c.marked)
		if !c.tilts.playing {
			c.grid.ScrollTo(c.marked)
		}
	}
}
