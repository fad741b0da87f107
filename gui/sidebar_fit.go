package gui

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
)

// need says how much a part of the panel is missed. In a low window, the parts that are missed least make way for the warning and Trust.
type need int

const (
	helpLine    need = iota // explains a control
	rareControl             // is also in a menu
	earlierStep             // sets up the WBP, which comes before the result
	always                  // is never hidden
)

// stacking lets a layout be embedded, although it has a method of its own name.
type stacking = fyne.Layout

// spare is the layout of a part that the panel may hide to make room. The part comes back while its section's More is unfolded.
type spare struct {
	stacking
	need need
}

func spared(need need, part fyne.CanvasObject) *fyne.Container {
	return container.New(spare{layout.NewVBoxLayout(), need}, part)
}

// folded is the layout of the controls under a section's More.
type folded struct{ stacking }

// fitting lays out a scrolling column of sections, and first hides as many spare parts as it takes to fit the height.
// They stay hidden until the height or the data change, so that no control moves under the mouse when Trust has less to say.
type fitting struct {
	column   *fyne.Container
	sections []*fyne.Container
	least    need    // of the parts that are shown
	height   float32 // for which that was chosen
}

func (*fitting) MinSize(scroll []fyne.CanvasObject) fyne.Size { return scroll[0].MinSize() }

func (f *fitting) Layout(scroll []fyne.CanvasObject, size fyne.Size) {
	before := visibleParts(f.column, nil)
	if size.Height != f.height {
		f.height = size.Height
		f.least = helpLine
	}
	// Unfolded controls may scroll, since hiding more would move them.
	for !f.hideSpares() && f.least < always && f.column.MinSize().Height > f.height {
		f.least++
	}
	scroll[0].Resize(size)
	if !slices.Equal(before, visibleParts(f.column, nil)) {
		relayout(scroll[0])
	}
}

// hideSpares shows only the parts that are needed enough, or whose section is unfolded. It reports whether any section is.
func (f *fitting) hideSpares() (anyUnfolded bool) {
	for _, section := range f.sections {
		unfolded := section.Visible() && slices.ContainsFunc(partsWith[folded](section), (*fyne.Container).Visible)
		anyUnfolded = anyUnfolded || unfolded
		for _, part := range partsWith[spare](section) {
			part.Hidden = part.Layout.(spare).need < f.least && !unfolded // Show and Hide would redraw the window at each trial.
		}
	}
	return anyUnfolded
}

// partsWith returns those of a section's own parts that have a kind of layout.
func partsWith[Layout fyne.Layout](section *fyne.Container) (parts []*fyne.Container) {
	for _, object := range section.Objects {
		if part, isContainer := object.(*fyne.Container); isContainer {
			if _, has := part.Layout.(Layout); has {
				parts = append(parts, part)
			}
		}
	}
	return parts
}
