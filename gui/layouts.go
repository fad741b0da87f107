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

// sized gives an object a minimum width and height.
func sized(object fyne.CanvasObject, width, height float32) *fyne.Container {
	return container.New(atLeast{width, height}, object)
}

type atLeast fyne.Size

func (a atLeast) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return objects[0].MinSize().Max(fyne.Size(a))
}

func (atLeast) Layout(objects []fyne.CanvasObject, size fyne.Size) { objects[0].Resize(size) }

// footed gives its second object, while that is visible, a strip along the bottom, and the first object all the rest.
// The strip takes a share of the height, within limits, and at least the height that its object needs.
type footed struct{ share, least, most float32 }

func (f footed) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return objects[0].MinSize().AddWidthHeight(0, max(f.least, objects[1].MinSize().Height))
}

func (f footed) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	var foot float32
	if objects[1].Visible() {
		foot = max(float32(int(min(f.share*size.Height, f.most))), f.least, objects[1].MinSize().Height)
	}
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
	for _, part := range visibleParts(object, nil) {
		switch part := part.(type) {
		case *container.Scroll:
			part.Refresh() // This makes it measure its content again.
		case *fyne.Container:
			if part.Layout != nil {
				part.Layout.Layout(part.Objects, part.Size())
			}
		}
	}
}

// visibleParts appends an object and all that is visible in its containers, with each parent before its children.
func visibleParts(object fyne.CanvasObject, parts []fyne.CanvasObject) []fyne.CanvasObject {
	if !object.Visible() {
		return parts
	}
	parts = append(parts, object)
	switch parent := object.(type) {
	case *container.Scroll:
		return visibleParts(parent.Content, parts)
	case *fyne.Container:
		for _, child := range parent.Objects {
			parts = visibleParts(child, parts)
		}
	}
	return parts
}

// tight stacks lines of text that belong together.
func tight() fyne.Layout { return layout.NewCustomPaddedVBoxLayout(1) }

// resized gives its one object all the room, after calling a function with that size.
type resized func(fyne.Size)

func (resized) MinSize(objects []fyne.CanvasObject) fyne.Size { return objects[0].MinSize() }

func (r resized) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	r(size)
	objects[0].Resize(size)
}
