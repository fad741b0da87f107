package gui

import (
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
	content *fyne.Container
	buttons []*button
	marks   []*plate
}

func (ui *controls) segmented(labels []string, stretch bool, choose func(index int)) *segmented {
	s, row := &segmented{}, container.New(layout.NewCustomPaddedHBoxLayout(0))
	if stretch {
		row.Layout = spread{}
	}
	for index, label := range labels {
		s.buttons = append(s.buttons, ui.button(label, nil, func() { choose(index) }))
		s.buttons[index].Importance = widget.LowImportance
		s.marks = append(s.marks, newPlate(colourChosen, 4))
		row.Add(container.NewStack(s.marks[index], s.buttons[index]))
	}
	s.content = container.NewStack(newPlate(theme.ColorNameDisabledButton, 4), row)
	return s
}

// spread shares out a row's spare width. A grid would make every cell as wide as the widest.
type spread struct{}

func (spread) MinSize(cells []fyne.CanvasObject) fyne.Size {
	return layout.NewCustomPaddedHBoxLayout(0).MinSize(cells)
}

func (l spread) Layout(cells []fyne.CanvasObject, size fyne.Size) {
	x, spare := float32(0), (size.Width-l.MinSize(cells).Width)/float32(len(cells))
	for _, cell := range cells {
		cell.Move(fyne.NewPos(x, 0))
		cell.Resize(fyne.NewSize(cell.MinSize().Width+spare, size.Height))
		x += cell.Size().Width
	}
}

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
	c := &chip{label: newText("", valueText), remove: ui.button("", theme.CancelIcon(), remove)}
	c.remove.Importance = widget.LowImportance
	c.content = container.NewStack(newPlate(theme.ColorNameDisabledButton, 4), container.NewBorder(nil, nil, nil, c.remove, inset(c.label, 0, 8)))
	return c
}

// set shows some words, or hides the chip if there are none.
func (c *chip) set(words string) {
	c.label.set(words)
	setVisible(c.content, words != "")
}

// labelled is a control with its name on the left.
func labelled(name string, control fyne.CanvasObject) *fyne.Container {
	return container.NewBorder(nil, nil, sized(newText(name, bodyText), 70, 0), nil, control)
}
