package gui

import (
	"context"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/viewer"
)

// controls makes the widgets through which the user acts. Every action is followed by an update of the whole window.
type controls struct {
	window     fyne.Window
	pool       *worker.Pool
	update     func() // makes the window show the present state
	inDialog   func() bool
	shortcutOf func(command string) string

	tip     *tip
	syncing bool // Widgets are being set, so their callbacks don't come from the user.
}

// sync updates the window, unless that is already under way.
func (ui *controls) sync() {
	if !ui.syncing {
		ui.syncing = true
		defer func() { ui.syncing = false }()
		ui.update()
	}
}

// do makes a change for the user, and shows the outcome.
func (ui *controls) do(change func()) {
	if ui.syncing {
		return
	}
	setVisible(ui.tip.content, false)
	change()
	ui.releaseKeys()
	ui.sync()
}

// act returns a widget's callback, which makes a change for the user.
func (ui *controls) act(change func()) func() { return func() { ui.do(change) } }

// releaseKeys takes the keyboard focus from a control that was clicked, since the slice keys work only
// while no control has the focus. A text field keeps the focus.
func (ui *controls) releaseKeys() {
	if _, typing := ui.window.Canvas().Focused().(*field); !typing && !ui.inDialog() {
		ui.window.Canvas().Unfocus()
	}
}

// commitTyping takes the focus from any field, which makes the field apply the text that was being typed.
func (ui *controls) commitTyping() { ui.window.Canvas().Unfocus() }

// button returns a button that acts for the user.
func (ui *controls) button(label string, icon fyne.Resource, change func()) *button {
	return newButton(label, icon, widget.MediumImportance, ui.act(change))
}

// flatButton returns a button with no background that acts for the user.
func (ui *controls) flatButton(label string, icon fyne.Resource, change func()) *button {
	return newButton(label, icon, widget.LowImportance, ui.act(change))
}

// mainButton returns a highlighted button that acts for the user.
func (ui *controls) mainButton(label string, icon fyne.Resource, change func()) *button {
	return newButton(label, icon, widget.HighImportance, ui.act(change))
}

// navigation returns the events with which a pane pans and zooms a viewpoint.
func (ui *controls) navigation(view *viewer.Viewpoint) pane.Events {
	return pane.Events{
		Enter: ui.releaseKeys,
		Pan:   func(offset r3.Vec) { ui.do(func() { view.PanBy(offset) }) },
		Zoom:  func(factor float64, about r3.Vec) { ui.do(func() { view.ZoomAbout(factor, about) }) },
	}
}

// check returns a check box that acts for the user.
func (ui *controls) check(label string, change func(bool)) *check {
	c := newCheck(label, false)
	c.OnChanged = func(on bool) { ui.do(func() { change(on) }) }
	return c
}

// slider returns a slider over whole numbers that acts for the user.
func (ui *controls) slider(change func(int)) *widget.Slider {
	slider := widget.NewSlider(0, 1)
	slider.OnChanged = func(value float64) { ui.do(func() { change(int(value)) }) }
	return slider
}

// choice returns a drop-down list that acts for the user.
func (ui *controls) choice(options []string, change func(index int)) *choice {
	list := newChoice(len(options), options...)
	list.OnChanged = func(string) { ui.do(func() { change(list.SelectedIndex()) }) }
	return list
}

// popUp opens a menu under a button.
func (ui *controls) popUp(button *button, items ...*fyne.MenuItem) {
	widget.ShowPopUpMenuAtRelativePosition(fyne.NewMenu("", items...), ui.window.Canvas(), fyne.NewPos(0, button.Size().Height), button)
}

// repeater makes a change at intervals while it runs.
type repeater struct {
	ui       *controls
	interval time.Duration
	change   func()
	stop     context.CancelFunc // non-nil while running
}

func (ui *controls) repeater(interval time.Duration, change func()) *repeater {
	return &repeater{ui: ui, interval: interval, change: change}
}

func (r *repeater) run(wanted bool) {
	switch {
	case wanted && r.stop == nil:
		var ctx context.Context
		ctx, r.stop = context.WithCancel(context.Background())
		r.schedule(ctx)
	case !wanted && r.stop != nil:
		r.stop()
		r.stop = nil
	}
}

// schedule starts the timer only after the last change has been made, so that changes never pile up.
func (r *repeater) schedule(ctx context.Context) {
	time.AfterFunc(r.interval, func() {
		r.ui.pool.Post(ctx, func() {
			r.change()
			r.ui.sync()
			r.schedule(ctx)
		})
	})
}
