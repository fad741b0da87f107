package gui

import (
	"runtime"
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
	w       *window
	command string
}

// hinted gives a button the shortcut of a command.
func (w *window) hinted(b *button, command string) *button {
	b.hint = &hint{w, command}
	return b
}

// shortcut is empty if the command has none.
func (h *hint) shortcut() string {
	for _, c := range h.w.menus.commands {
		if c.label == h.command && c.key != "" {
			return map[bool]string{true: "Cmd+", false: "Ctrl+"}[runtime.GOOS == "darwin"] + map[bool]string{true: "Shift+"}[c.shift] + string(c.key)
		}
	}
	for _, b := range h.w.bindings() {
		if b.meaning == h.command {
			return b.label
		}
	}
	return ""
}

func (h *hint) show(by *button) {
	tip, room := h.w.tip, h.w.Content().Size()
	tip.words.set(strings.TrimSuffix(h.command, "…") + "    " + h.shortcut())
	size, driver := tip.content.MinSize(), h.w.app.Driver()
	at := driver.AbsolutePositionForObject(by).Subtract(driver.AbsolutePositionForObject(h.w.Content()))
	y := at.Y + by.Size().Height + 4
	if y+size.Height > room.Height {
		y = at.Y - size.Height - 4
	}
	place(tip.content, max(0, min(at.X, room.Width-size.Width-4)), y, size.Width, size.Height)
	tip.content.Show()
	tip.content.Refresh()
}
