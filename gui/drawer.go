package gui

import (
	"image"
	"image/color"
	"reflect"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"github.com/unwedge/unwedge/gui/internal/chart"
	"github.com/unwedge/unwedge/viewer"
)

const drawerHeight = 200

// drawer holds the plots.
type drawer struct {
	w        *window
	content  *fyne.Container
	drawings [3]*viewer.Drawing
	drawn    [3]chart.Chart
	style    chart.Style
}

func newDrawer(w *window) *drawer {
	d, row := &drawer{w: w}, container.NewGridWithRows(1)
	for i := range d.drawings {
		d.drawings[i] = viewer.NewDrawing(w.pool)
		row.Add(d.drawings[i])
	}
	d.content = sized(row, 0, drawerHeight)
	return d
}

func (w *window) charts() [3]chart.Chart {
	return [3]chart.Chart{chart.Power(w.session.Shown()), chart.FSC(w.session.Comparison), chart.Loss(w.session.Training.Epochs)}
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
