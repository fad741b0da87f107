package gui

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
)

const dialogWidth = 500

// openData tells one data set from the next. A result of the queue can be open with no input.
type openData struct {
	input  *session.Input
	queued string // the stack
}

// dialogs is the stack of a window's open dialogs.
type dialogs struct {
	ui    *controls
	input func() openData
	order fileOrder // of the last file dialog
	open  []*modal  // the topmost last
}

func (d *dialogs) showing() bool { return len(d.open) > 0 }

// top returns the topmost dialog. One must be showing.
func (d *dialogs) top() *modal { return d.open[len(d.open)-1] }

// modal is a dialog that responds to Enter and Escape, as Fyne's own dialogs don't.
type modal struct {
	owner    *dialogs
	popUp    *widget.PopUp
	input    openData // what was open when the dialog was shown
	accept   func()   // is called on Enter
	confirms bool     // The dialog asks before a loss.
	informs  bool     // The dialog only informs, so it stays open when the input changes.
	afterRun func()   // If set, the dialog closes when the run has ended, and then calls this.
}

// show opens a dialog with some buttons at its foot.
func (d *dialogs) show(title string, body fyne.CanvasObject, buttons func(*modal) []*button) {
	d.closeOutdated() // Closing those dialogs later would close the new one with them.
	m := &modal{owner: d, input: d.input()}
	m.accept = m.close
	foot := container.NewHBox(layout.NewSpacer())
	for _, button := range buttons(m) {
		foot.Add(sized(button, 88, 0))
	}
	content := container.NewBorder(newText(title, titleText), foot, nil, nil, inset(body, 10, 0))
	m.popUp = widget.NewModalPopUp(sized(inset(content, 12, 16), dialogWidth, 0), d.ui.window.Canvas())
	d.open = append(d.open, m)
	m.popUp.Show()
}

func (m *modal) close() {
	m.popUp.Hide()
	m.owner.open = slices.DeleteFunc(m.owner.open, func(other *modal) bool { return other == m || !other.popUp.Visible() })
}

// closeOutdated closes the dialogs about an input that is no longer open. A file that is slow to read can replace the input under a dialog.
func (d *dialogs) closeOutdated() {
	outdated := func(m *modal) bool { return !m.informs && m.input != d.input() }
	for slices.ContainsFunc(d.open, outdated) {
		d.top().close()
	}
}

// button returns a button that closes the dialog and then calls a function.
func (m *modal) button(label string, importance widget.Importance, then func()) *button {
	return newButton(label, nil, importance, m.owner.ui.act(func() {
		m.close()
		then()
	}))
}

func (m *modal) cancelButton() *button { return m.button("Cancel", widget.MediumImportance, func() {}) }

func (m *modal) closeButton() []*button {
	return []*button{newButton("Close", nil, widget.HighImportance, m.close)}
}

func (m *modal) acceptButtons(verb string) []*button {
	return []*button{m.cancelButton(), newButton(verb, nil, widget.HighImportance, m.accept)}
}

// paragraph wraps words to a dialog's width, and scrolls if there are many.
func paragraph(words string) fyne.CanvasObject { return paragraphOf(words, dialogWidth-32, 380) }

func paragraphOf(words string, width, maxHeight float32) fyne.CanvasObject {
	label := &widget.Label{Text: words, Wrapping: fyne.TextWrapWord}
	padding := theme.InnerPadding()
	label.Resize(fyne.NewSize(width+2*padding, label.MinSize().Height)) // A label wraps only once it has been measured.
	scroll := container.NewVScroll(label)
	return sized(inset(scroll, 0, -padding), 0, min(label.MinSize().Height, maxHeight))
}

func (d *dialogs) showMessage(title, words string) {
	d.show(title, paragraph(words), func(m *modal) []*button {
		m.informs = true
		return m.closeButton()
	})
}

func (d *dialogs) showError(err error) { d.showMessage("That didn't work", sentence(err.Error())) }

// confirm asks before a step that loses something. Enter declines, as Escape does.
func (d *dialogs) confirm(title, words, verb string, proceed func()) {
	d.show(title, paragraph(words), func(m *modal) []*button {
		m.confirms = true
		return []*button{
			m.cancelButton(),
			m.button(verb, widget.DangerImportance, proceed),
		}
	})
}
