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
	"github.com/unwedge/unwedge/viewer"
)

const minPlotHeight = 190

// plot shows a chart, and draws it again only when the chart or the theme has changed.
type plot struct {
	*pane.Drawing
	drawn chart.Chart
	style chart.Style
}

func chartStyle() chart.Style {
	return chart.Style{
		Background: theme.Color(colourPanel), Text: theme.Color(theme.ColorNameForeground),
		Sides: [2]color.Color{theme.Color(sideColours[0]), theme.Color(sideColours[1])},
	}
}

func (p *plot) show(current chart.Chart) {
	if style := chartStyle(); style != p.style || !reflect.DeepEqual(current, p.drawn) {
		p.drawn, p.style = current, style
		p.Set(func(size image.Point, scale float64, _ *image.RGBA) *image.RGBA {
			return current.Image(size.X, size.Y, scale, style)
		})
	}
}

// drawer holds the plots.
type drawer struct {
	w        *window
	content  *fyne.Container
	plots    [3]plot
	profile  *pane.Drawing
	profiled viewer.Profile
	style    chart.Style // the style that the profile was drawn in
}

func newDrawer(w *window) *drawer {
	d := &drawer{w: w, content: container.NewGridWithRows(1), profile: pane.NewDrawing(w.pool)}
	d.content.Add(d.profile)
	for i := range d.plots {
		d.plots[i].Drawing = pane.NewDrawing(w.pool)
		d.content.Add(d.plots[i].Drawing)
	}
	return d
}

func (d *drawer) charts() [3]chart.Chart {
	s := d.w.session
	return [3]chart.Chart{chart.Power(s.Layers.Shown()), chart.FSC(s.Comparer.Comparison), chart.Loss(s.Training.Epochs)}
}

func (d *drawer) sync() {
	if !d.content.Visible() {
		d.profiled, d.style = viewer.Profile{}, chart.Style{}
		d.profile.Set(nil) // A hidden drawing must not keep a volume in memory.
		return
	}
	for i, current := range d.charts() {
		d.plots[i].show(current)
	}
	style := chartStyle()
	profile := d.w.view.Profile()
	if style != d.style || profile != d.profiled {
		d.profile.Set(func(size image.Point, scale float64, _ *image.RGBA) *image.RGBA {
			return chart.Profile(profile).Image(size.X, size.Y, scale, style)
		})
	}
	d.style, d.profiled = style, profile
	// The profile takes the first plot's place.
	measuring := d.w.stage.ruling || profile.Length > 0
	setVisible(d.profile, measuring)
	setVisible(d.plots[0].Drawing, !measuring)
}
