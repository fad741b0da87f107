package gui

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// tip is the small note that appears by a button under the mouse.
type tip struct {
	content *fyne.Container
	words   *text
}

func newTip() *tip {
	t := &tip{words: newText("", bodyText)}
	t.content = container.NewStack(newPlate(colourChosen, 4), inset(t.words, 3, 8))
	t.content.Hide()
	return t
}

// hint names what a button does, as a menu or the list of keys does, and so finds its shortcut.
type hint struct {
	ui      *controls
	command string
}

// hinted gives a button the shortcut of a command.
func (ui *controls) hinted(b *button, command string) *button {
	b.hint = &hint{ui, command}
	return b
}

func (h *hint) show(by *button) {
	tip, room := h.ui.tip, h.ui.window.Content().Size()
	tip.words.set(strings.TrimSuffix(h.command, "…") + "    " + h.ui.shortcutOf(h.command))
	size, driver := tip.content.MinSize(), fyne.CurrentApp().Driver()
	at := driver.AbsolutePositionForObject(by).Subtract(driver.AbsolutePositionForObject(h.ui.window.Content()))
	y := at.Y + by.Size().Height + 4
	if y+size.Height > room.Height {
		y = at.Y - size.Height - 4
	}
	place(tip.content, max(0, min(at.X, room.Width-size.Width-4)), y, size.Width, size.Height)
	tip.content.Show()
	tip.content.Refresh()
}
