// Package pane has the widgets that show slices, histograms and plots. They
// hold no model: each is told what to show, and reports what the user does.
package pane

import (
	"cmp"
	"context"
	"image"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/worker"
)

// DrawFunc makes an image of a size in pixels. Scale is the number of pixels to a unit of layout. It runs
// on a worker, and may reuse spare, which is nil or an image of that size.
type DrawFunc func(size image.Point, scale float64, spare *image.RGBA) *image.RGBA

// Drawing shows an image that a worker draws at the widget's exact size, so
// that the interface never waits for pixels.
type Drawing struct {
	widget.BaseWidget
	raster *canvas.Raster
	lane   *worker.Lane
	// canvas is the canvas that the drawing was last painted on. Fyne forgets the canvas of an object that hasn't changed for a minute,
	// and then ignores its refreshes. A preview would then stay on screen in place of the final result.
	canvas fyne.Canvas

	draw         DrawFunc
	size         image.Point // the size at the last paint
	shown, spare *image.RGBA
	stale        bool // draw or size changed since the worker started
}

// NewDrawing returns a blank drawing.
func NewDrawing(pool *worker.Pool) *Drawing {
	d := &Drawing{lane: pool.NewLane(), shown: image.NewRGBA(image.Rect(0, 0, 1, 1))}
	d.raster = canvas.NewRaster(func(width, height int) image.Image {
		d.canvas = cmp.Or(fyne.CurrentApp().Driver().CanvasForObject(d.raster), d.canvas)
		if size := image.Pt(width, height); size != d.size {
			d.size = size
			d.Set(d.draw)
		}
		return Centred(d.shown, d.size) // Until the next image is ready, Fyne would stretch one of another size.
	})
	d.raster.ScaleMode = canvas.ImageScalePixels
	d.ExtendBaseWidget(d)
	return d
}

// CreateRenderer implements [fyne.Widget].
func (d *Drawing) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(d.raster) }

// Set replaces what is drawn. The old image stays until the new one is ready.
func (d *Drawing) Set(draw DrawFunc) {
	d.draw = draw
	d.stale = true
	d.start()
}

func (d *Drawing) start() {
	if !d.stale || d.lane.Busy() || d.draw == nil || d.size.X <= 0 || d.size.Y <= 0 {
		return
	}
	draw := d.draw
	size := d.size
	spare := d.spare
	if spare != nil && spare.Rect.Size() != size {
		spare = nil
	}
	scale := float64(size.X) / float64(max(d.Size().Width, 1))
	d.stale = false
	d.lane.Submit(func(context.Context) func() {
		drawn := draw(size, scale, spare)
		return func() {
			d.shown, d.spare = drawn, d.shown
			if d.canvas != nil {
				d.canvas.Refresh(d.raster)
			}
			d.start()
		}
	})
}
