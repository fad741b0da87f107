package gui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
)

// inset leaves a margin round an object.
func inset(object fyne.CanvasObject, vertical, horizontal float32) *fyne.Container {
	return container.New(layout.NewCustomPaddedLayout(vertical, vertical, horizontal, horizontal), object)
}

// sized gives an object a least width and height.
func sized(object fyne.CanvasObject, width, height float32) *fyne.Container {
	return container.New(atLeast{width, height}, object)
}

type atLeast fyne.Size

func (a atLeast) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return objects[0].MinSize().Max(fyne.Size(a))
}

func (atLeast) Layout(objects []fyne.CanvasObject, size fyne.Size) { objects[0].Resize(size) }

// flush puts its second object under its first, with no gap.
type flush struct{}

func (flush) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return objects[0].MinSize().AddWidthHeight(0, objects[1].MinSize().Height)
}

func (flush) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	foot := objects[1].MinSize().Height
	place(objects[0], 0, 0, size.Width, size.Height-foot)
	place(objects[1], 0, size.Height-foot, size.Width, foot)
}

func place(object fyne.CanvasObject, x, y, width, height float32) {
	object.Move(fyne.NewPos(x, y))
	object.Resize(fyne.NewSize(width, height))
}

// relayout lays out a tree of containers again, after parts were shown or
// hidden. Refresh would do it too, but would also redraw every widget.
func relayout(object fyne.CanvasObject) {
	if parent, ok := object.(*fyne.Container); ok && parent.Visible() {
		if parent.Layout != nil {
			parent.Layout.Layout(parent.Objects, parent.Size())
		}
		for _, child := range parent.Objects {
			relayout(child)
		}
	}
}

// tight stacks lines of text that belong together.
func tight() fyne.Layout { return layout.NewCustomPaddedVBoxLayout(1) }
