package gui

import (
	"slices"
	"strings"
	"unicode"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"
)

// Fyne gives each key to the control that has the focus, and to the window only if no control has it.
// The controls here pass on to the window the keys that they don't use.

func passOn(from fyne.CanvasObject, event *fyne.KeyEvent) {
	if window := fyne.CurrentApp().Driver().CanvasForObject(from); window != nil {
		window.OnTypedKey()(event)
	}
}

type button struct {
	widget.Button
	hint *hint // optional
}

func newButton(label string, icon fyne.Resource, importance widget.Importance, tapped func()) *button {
	b := &button{Button: widget.Button{Text: label, Icon: icon, Importance: importance, OnTapped: tapped}}
	b.ExtendBaseWidget(b)
	return b
}

func (b *button) TypedKey(event *fyne.KeyEvent) {
	if event.Name == fyne.KeySpace || event.Name == fyne.KeyReturn {
		b.Tapped(nil)
		return
	}
	passOn(b, event)
}

func (b *button) MouseIn(event *desktop.MouseEvent) {
	b.Button.MouseIn(event)
	if b.hint != nil {
		b.hint.show(b)
	}
}

func (b *button) MouseOut() {
	b.Button.MouseOut()
	if b.hint != nil {
		b.hint.ui.tip.content.Hide()
	}
}

// choice is a drop-down list.
type choice struct{ widget.Select }

func newChoice(selected int, options ...string) *choice {
	c := &choice{Select: widget.Select{Options: options}}
	if selected < len(options) {
		c.Selected = options[selected]
	}
	c.ExtendBaseWidget(c)
	return c
}

func (c *choice) TypedKey(event *fyne.KeyEvent) {
	if slices.Contains([]fyne.KeyName{fyne.KeySpace, fyne.KeyUp, fyne.KeyDown, fyne.KeyLeft, fyne.KeyRight}, event.Name) {
		c.Select.TypedKey(event)
		return
	}
	passOn(c, event)
}

type check struct{ widget.Check }

func newCheck(label string, on bool) *check {
	c := &check{Check: widget.Check{Text: label, Checked: on}}
	c.ExtendBaseWidget(c)
	return c
}

func (c *check) TypedKey(event *fyne.KeyEvent) { passOn(c, event) }

// field is a text field that reports when the user has finished with it.
type field struct {
	widget.Entry
	commit   func(text string) // optional
	revert   func()            // optional: is called on Escape, for a field outside a dialog
	digits   bool              // The field takes a number, and passes letters on to the window.
	replaced bool              // A click selects all of the text, so that typing replaces it.
}

func newField() *field {
	f := &field{}
	f.ExtendBaseWidget(f)
	return f
}

func (f *field) Tapped(event *fyne.PointEvent) {
	f.Entry.Tapped(event)
	if f.replaced {
		f.TypedShortcut(&fyne.ShortcutSelectAll{})
	}
}

func (f *field) FocusLost() {
	f.Entry.FocusLost()
	if f.commit != nil {
		f.commit(f.Text)
	}
}

var editingKeys = []fyne.KeyName{fyne.KeyLeft, fyne.KeyRight, fyne.KeyHome, fyne.KeyEnd, fyne.KeyBackspace, fyne.KeyDelete}

func (f *field) TypedKey(event *fyne.KeyEvent) {
	switch name := event.Name; {
	case name == fyne.KeyEscape && f.revert != nil:
		f.revert()
	case slices.Contains(editingKeys, name), f.OnSubmitted != nil && (name == fyne.KeyReturn || name == fyne.KeyEnter):
		f.Entry.TypedKey(event)
	default:
		passOn(f, event)
	}
}

func (f *field) TypedRune(letter rune) {
	// Signs, points and commas are accepted here and refused later. Dropping them would turn 1.5 into 15.
	if f.digits && (unicode.IsLetter(letter) || strings.ContainsRune("=[] ", letter)) {
		fyne.CurrentApp().Driver().CanvasForObject(f).OnTypedRune()(letter)
		return
	}
	f.Entry.TypedRune(letter)
}

// Fyne redraws a widget whenever it is set. These setters touch a widget only if it would change,
// which makes it cheap to sync the whole window on every event.

func setVisible(object fyne.CanvasObject, visible bool) {
	if visible && !object.Visible() {
		object.Show()
	} else if !visible && object.Visible() {
		object.Hide()
	}
}

func setEnabled(enabled bool, controls ...fyne.Disableable) {
	for _, control := range controls {
		switch {
		case enabled != control.Disabled():
		case enabled:
			control.Enable()
		default:
			control.Disable()
		}
	}
}

func setButton(button *button, label string, icon fyne.Resource, importance widget.Importance) {
	if button.Text != label || button.Icon != icon || button.Importance != importance {
		button.Text, button.Icon, button.Importance = label, icon, importance
		button.Refresh()
	}
}

// setPressed shows a flat button as on or off.
func setPressed(button *button, pressed bool) {
	importance := widget.LowImportance
	if pressed {
		importance = widget.MediumImportance
	}
	setButton(button, button.Text, button.Icon, importance)
}

func setSelect(list *choice, options []string, selected string) {
	if list.Selected != selected || !slices.Equal(list.Options, options) {
		list.Options, list.Selected = options, selected
		list.Refresh()
	}
}

// setSlider shows a value from 0 to count-1.
func setSlider(slider *widget.Slider, value, count int) {
	if last := float64(max(count-1, 1)); slider.Value != float64(value) || slider.Max != last {
		slider.Value, slider.Max = float64(value), last
		slider.Refresh()
	}
}
