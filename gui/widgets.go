package gui

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// plate is a rectangle in one of the theme's colours.
type plate struct {
	widget.BaseWidget
	colour fyne.ThemeColorName
	shape  *canvas.Rectangle
}

func newPlate(colour fyne.ThemeColorName, radius float32) *plate {
	p := &plate{colour: colour, shape: &canvas.Rectangle{FillColor: theme.Color(colour), CornerRadius: radius}}
	p.ExtendBaseWidget(p)
	return p
}

func (p *plate) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(p.shape) }

func (p *plate) Refresh() {
	p.shape.FillColor = theme.Color(p.colour)
	p.BaseWidget.Refresh()
}

// segmented is a row of buttons of which one is on.
type segmented struct {
	row     *fyne.Container
	content *fyne.Container
	buttons []*button
	marks   []*plate
}

func (ui *controls) segmented(labels []string, stretch bool, choose func(index int)) *segmented {
	s := &segmented{}
	row := container.New(layout.NewCustomPaddedHBoxLayout(0))
	if stretch {
		row.Layout = spread{}
	}
	for index, label := range labels {
		s.buttons = append(s.buttons, ui.flatButton(label, nil, func() { choose(index) }))
		s.marks = append(s.marks, newPlate(colourChosen, 4))
		row.Add(container.NewStack(s.marks[index], s.buttons[index]))
	}
	s.row = row
	s.content = container.NewStack(newPlate(theme.ColorNameDisabledButton, 4), row)
	return s
}

// spread shares out a row's spare width. A grid would make every cell as wide as the widest.
type spread struct{ gap float32 }

func (l spread) MinSize(cells []fyne.CanvasObject) fyne.Size {
	return layout.NewCustomPaddedHBoxLayout(l.gap).MinSize(cells)
}

func (l spread) Layout(cells []fyne.CanvasObject, size fyne.Size) {
	x := float32(0)
	extra := (size.Width - l.MinSize(cells).Width) / float32(len(cells))
	for _, cell := range cells {
		cell.Move(fyne.NewPos(x, 0))
		cell.Resize(fyne.NewSize(cell.MinSize().Width+extra, size.Height))
		x += cell.Size().Width + l.gap
	}
}

// offer shows or hides one of the choices.
func (s *segmented) offer(index int, offered bool) { setVisible(s.row.Objects[index], offered) }

func (s *segmented) set(chosen int) {
	for index, mark := range s.marks {
		colour := theme.ColorNameDisabledButton
		if index == chosen {
			colour = colourChosen
		}
		if mark.colour != colour {
			mark.colour = colour
			mark.Refresh()
		}
	}
}

// chip names something that is in use, with a button that removes it.
type chip struct {
	content *fyne.Container
	label   *text
	remove  *button
}

func (ui *controls) chip(remove func()) *chip {
	c := &chip{label: newText("", valueText), remove: ui.flatButton("", theme.CancelIcon(), remove)}
	row := container.NewBorder(nil, nil, nil, c.remove, inset(c.label, 0, 8))
	c.content = container.NewStack(newPlate(theme.ColorNameDisabledButton, 4), row)
	return c
}

// set shows some words, or hides the chip if there are none.
func (c *chip) set(words string) {
	c.label.set(words)
	setVisible(c.content, words != "")
}

// labelled returns a control with its name on the left.
func labelled(name string, control fyne.CanvasObject) *fyne.Container {
	return container.NewBorder(nil, nil, sized(newText(name, bodyText), 70, 0), nil, control)
}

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

// hint links a button to a command, by the command's label in a menu or in the list of keys, so that the tip can show its shortcut.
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
	tip := h.ui.tip
	room := h.ui.window.Content().Size()
	tip.words.set(strings.TrimSuffix(h.command, "…") + "    " + h.ui.shortcutOf(h.command))
	size := tip.content.MinSize()
	driver := fyne.CurrentApp().Driver()
	at := driver.AbsolutePositionForObject(by).Subtract(driver.AbsolutePositionForObject(h.ui.window.Content()))
	y := at.Y + by.Size().Height + 4
	if y+size.Height > room.Height {
		y = at.Y - size.Height - 4
	}
	place(tip.content, max(0, min(at.X, room.Width-size.Width-4)), y, size.Width, size.Height)
	tip.content.Show()
	tip.content.Refresh()
}
