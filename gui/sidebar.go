package gui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/recon"
)

const sidebarWidth, sectionGap = 284, 9

// sidebar is the reconstruction panel: a section for each step, in order.
type sidebar struct {
	content  *fyne.Container
	column   *fyne.Container
	scroll   *container.Scroll
	sections []interface{ sync() }
}

func newSidebar(w *window) *sidebar {
	data, wbp, refine, export := newDataSection(w), newWBPSection(w), newRefineSection(w), newExportSection(w)
	trust := newTrustSection(w)
	s := &sidebar{sections: []interface{ sync() }{data, wbp, refine, trust, export}}
	s.column = inset(container.New(layout.NewCustomPaddedVBoxLayout(sectionGap), data.content, wbp.content, refine.content, trust.content), 4, 12)
	s.scroll = container.NewVScroll(s.column)
	// Export stays in sight, however much a run has to say under Trust.
	s.content = newPanel(container.NewBorder(nil, inset(export.content, 4, 12), nil, nil, s.scroll))
	return s
}

func newPanel(content fyne.CanvasObject) *fyne.Container {
	return sized(container.NewStack(newPlate(colourPanel, 0), content), sidebarWidth, 0)
}

func (s *sidebar) sync() {
	for _, section := range s.sections {
		section.sync()
	}
}

// newSection puts controls under a ruled heading.
func newSection(title string, controls ...fyne.CanvasObject) *fyne.Container {
	return container.NewVBox(append([]fyne.CanvasObject{newHeading(title, nil)}, controls...)...)
}

// newFoldingSection is a section with more controls, which a link in its heading unfolds.
func newFoldingSection(title string, controls []fyne.CanvasObject, more ...fyne.CanvasObject) *fyne.Container {
	folded := container.NewVBox(more...)
	folded.Hide()
	opener := newLink("More", linkText)
	opener.tapped = func() {
		setVisible(folded, !folded.Visible())
		if folded.Visible() {
			opener.set("Less")
		} else {
			opener.set("More")
		}
	}
	return container.NewVBox(slices.Concat([]fyne.CanvasObject{newHeading(title, opener)}, controls, []fyne.CanvasObject{folded})...)
}

func newHeading(title string, end fyne.CanvasObject) fyne.CanvasObject {
	rule := container.NewVBox(layout.NewSpacer(), widget.NewSeparator(), layout.NewSpacer())
	return sized(container.NewBorder(nil, nil, newText(strings.ToUpper(title), headingText), end, inset(rule, 0, 2)), 0, 24)
}

// numberSetting is a field for a setting that is a whole number, where an empty one means the default.
type numberSetting struct {
	*field
	shown int
}

// thickness takes its limits from the table of settings.
func (ui *controls) thickness(apply func(int), refuse func(error)) *numberSetting {
	n := &numberSetting{field: newField()}
	n.OnSubmitted = func(string) { ui.window.Canvas().Unfocus() }
	n.digits = true
	n.revert = func() {
		n.show()
		ui.window.Canvas().Unfocus()
	}
	n.commit = func(typed string) {
		var settings recon.Settings
		err := recon.Table(nil, &settings).Named("thickness").Set(strings.TrimSpace(typed))
		if err == nil && settings.Thickness == n.shown {
			return
		}
		n.show()
		if err != nil {
			refuse(fmt.Errorf("thickness: %w", err))
			return
		}
		apply(settings.Thickness)
	}
	return n
}

func (n *numberSetting) set(value int) {
	if value != n.shown {
		n.shown = value
		n.show()
	}
}

func (n *numberSetting) show() {
	if n.shown == 0 {
		n.SetText("")
		return
	}
	n.SetText(strconv.Itoa(n.shown))
}
