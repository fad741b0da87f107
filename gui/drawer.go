package gui

import (
	"image"
	"image/color"
	"reflect"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"github.com/unwedge/unwedge/gui/internal/chart"
	"github.com/unwedge/unwedge/gui/internal/pane"
)

// The drawer takes a share of the window's height, within limits.
const drawerShare, minDrawerHeight, maxDrawerHeight = 0.26, 190, 320

// aboveDrawer gives its first object all the room that the drawer, its second, leaves.
type aboveDrawer struct{}

func (aboveDrawer) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return objects[0].MinSize().AddWidthHeight(0, minDrawerHeight)
}

func (aboveDrawer) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	var height float32
	if objects[1].Visible() {
		height = float32(int(max(min(drawerShare*size.Height, maxDrawerHeight), minDrawerHeight)))
	}
	place(objects[0], 0, 0, size.Width, size.Height-height)
	place(objects[1], 0, size.Height-height, size.Width, height)
}

// drawer holds the plots.
type drawer struct {
	w        *window
	content  *fyne.Container
	drawings [3]*pane.Drawing
	drawn    [3]chart.Chart
	style    chart.Style
}

func newDrawer(w *window) *drawer {
	d := &drawer{w: w, content: container.NewGridWithRows(1)}
	for i := range d.drawings {
		d.drawings[i] = pane.NewDrawing(w.pool)
		d.content.Add(d.drawings[i])
	}
	return d
}

func (w *window) charts() [3]chart.Chart {
	return [3]chart.Chart{chart.Power(w.session.Shown()), chart.FSC(w.session.Comparer.Comparison), chart.Loss(w.session.Training.Epochs)}
}

func (d *drawer) sync() {
	if !d.content.Visible() {
		return
	}
	style := chart.Style{
		Background: theme.Color(colourPanel), Text: theme.Color(theme.ColorNameForeground),
		Sides: [2]color.Color{theme.Color(sideColours[0]), theme.Color(sideColours[1])},
	}
	for i, current := range d.w.charts() {
		if style != d.style || !reflect.DeepEqual(current, d.drawn[i]) {
			d.drawn[i] = current
			d.drawings[i].Set(func(size image.Point, scale float64, _ *image.RGBA) *image.RGBA {
				return current.Image(size.X, size.Y, scale, style)
			})
		}
	}
	d.style = style
}
