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
	helpLine     need = iota // explains a control
	rareControl              // is also in a menu
	earlierStep              // sets up the WBP, which comes before the result
	nextEstimate             // is about the next run
	nextStep                 // sets up the next run
	always                   // is never hidden
)

// stacking lets a layout be embedded, although it has a method of its own name.
type stacking = fyne.Layout

// spare is the layout of a part that the panel may hide to make room. The part comes back while its section's More is unfolded.
type spare struct {
	stacking
	need need
}

func spared(need need, parts ...fyne.CanvasObject) *fyne.Container {
	return container.New(spare{layout.NewVBoxLayout(), need}, parts...)
}

// folded is the layout of the controls under a section's More.
type folded struct{ stacking }

// fitting lays out a scrolling column of sections, and first hides as many spare parts as it takes to fit the height.
type fitting struct {
	column   *fyne.Container
	sections []*fyne.Container
}

func (fitting) MinSize(scroll []fyne.CanvasObject) fyne.Size { return scroll[0].MinSize() }

func (f fitting) Layout(scroll []fyne.CanvasObject, size fyne.Size) {
	before := visibleParts(f.column, nil)
	f.fit(size.Height)
	scroll[0].Resize(size)
	if !slices.Equal(before, visibleParts(f.column, nil)) {
		relayout(scroll[0])
	}
}

// fit sets the parts' field directly, since Show and Hide would redraw the window for each trial.
func (f fitting) fit(height float32) {
	var spares, unfolded []*fyne.Container
	for _, section := range f.sections {
		own := partsWith[spare](section)
		spares = append(spares, own...)
		if section.Visible() && slices.ContainsFunc(partsWith[folded](section), (*fyne.Container).Visible) {
			unfolded = append(unfolded, own...)
		}
	}
	fits := func() bool { return f.column.MinSize().Height <= height }
	for _, part := range unfolded {
		part.Hidden = false
	}
	if len(unfolded) > 0 && !fits() { // The user is at work in that section, which mustn't move under the mouse.
		return
	}
	// Parts of the same need go together, so that no section is left half folded.
	for least := helpLine; least <= always; least++ {
		for _, part := range spares {
			part.Hidden = part.Layout.(spare).need < least && !slices.Contains(unfolded, part)
		}
		if fits() {
			return
		}
	}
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
