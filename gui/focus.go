package gui

import (
	"slices"
	"strings"
	"unicode"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"
)

// Fyne gives each key to the control that has the focus, and to the window only if none has.
// These controls hand on the keys that they have no use for.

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
	commit func(text string) // optional
	revert func()            // optional: on Escape, in a field that isn't in a dialog
	digits bool              // other letters are the window's
}

func newField() *field {
	f := &field{}
	f.ExtendBaseWidget(f)
	return f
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
	// A sign, a point or a comma is typed, so that it is refused and can't leave another number.
	if f.digits && (unicode.IsLetter(letter) || strings.ContainsRune("=[] ", letter)) {
		fyne.CurrentApp().Driver().CanvasForObject(f).OnTypedRune()(letter)
		return
	}
	f.Entry.TypedRune(letter)
}
