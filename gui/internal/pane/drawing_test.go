package pane

import (
	"image"
	"slices"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/unwedge/unwedge/gui/internal/worker"
)

// forgetful is an app, its driver and its canvas. Like Fyne's own driver, it can forget which canvas an object is on.
type (
	forgetfulApp struct {
		fyne.App
		driver *forgetfulDriver
	}
	forgetfulDriver struct {
		fyne.Driver
		canvas fyne.Canvas // nil once it is forgotten
	}
	watchedCanvas struct {
		fyne.Canvas
		refreshed []fyne.CanvasObject
	}
)

func (a forgetfulApp) Driver() fyne.Driver                               { return a.driver }
func (d *forgetfulDriver) CanvasForObject(fyne.CanvasObject) fyne.Canvas { return d.canvas }
func (c *watchedCanvas) Refresh(object fyne.CanvasObject)                { c.refreshed = append(c.refreshed, object) }

func TestANewPictureIsShownThoughTheDriverHasForgottenItsCanvas(t *testing.T) {
	app, canvas := test.NewTempApp(t), &watchedCanvas{}
	driver := &forgetfulDriver{app.Driver(), canvas}
	fyne.SetCurrentApp(forgetfulApp{app, driver})
	calls := make(chan func(), 1)
	d := NewDrawing(worker.NewPool(func(call func()) { calls <- call }, func(err error) { t.Error(err) }))
	d.raster.Generator(4, 4) // It is painted once.

	driver.canvas, canvas.refreshed = nil, nil
	d.Set(func(size image.Point, _ float64, _ *image.RGBA) *image.RGBA {
		return image.NewRGBA(image.Rectangle{Max: size})
	})
	(<-calls)()
	if !slices.Contains(canvas.refreshed, fyne.CanvasObject(d.raster)) {
		t.Error("the canvas still shows the old picture")
	}
}
