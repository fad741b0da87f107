package gui

import (
	"fmt"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/recon"
)

const sidebarWidth = 284

// section is one step of the work. Its sync tells whether its size may have changed.
type section interface {
	sync() (resized bool)
}

// sidebar is the reconstruction panel: a section for each step, in order.
type sidebar struct {
	content  *fyne.Container
	column   *fyne.Container
	scroll   *container.Scroll
	sections []section
}

func newSidebar(w *window) *sidebar {
	data, wbp, refine, export := newDataSection(w), newWBPSection(w), newRefineSection(w), newExportSection(w)
	s := &sidebar{sections: []section{data, wbp, refine, export}}
	s.column = inset(container.NewVBox(data.content, wbp.content, refine.content, export.content), 4, 12)
	s.scroll = container.NewVScroll(s.column)
	s.content = sized(container.NewStack(newPlate(colourPanel, 0), s.scroll), sidebarWidth, 0)
	return s
}

func (s *sidebar) sync() {
	resized := false
	for _, section := range s.sections {
		resized = section.sync() || resized
	}
	if resized {
		s.scroll.Refresh()
		relayout(s.column)
	}
}

// newSection puts controls under a ruled heading.
func newSection(title string, controls ...fyne.CanvasObject) *fyne.Container {
	rule := container.NewVBox(layout.NewSpacer(), widget.NewSeparator(), layout.NewSpacer())
	heading := container.NewBorder(nil, nil, newText(strings.ToUpper(title), headingText), nil, inset(rule, 0, 2))
	return container.NewVBox(append([]fyne.CanvasObject{inset(heading, 4, 0)}, controls...)...)
}

// numberSetting is a field for a whole number, where an empty one means the default.
type numberSetting struct {
	*field
	shown uint64
}

func (w *window) newNumberSetting(name string, bits int, apply func(*recon.Settings, uint64)) *numberSetting {
	n := &numberSetting{field: newField()}
	n.OnSubmitted = func(string) { w.Canvas().Unfocus() }
	n.escape = func() {
		n.show()
		w.Canvas().Unfocus()
	}
	n.commit = func(typed string) {
		typed = strings.TrimSpace(typed)
		value, err := strconv.ParseUint(typed, 10, bits)
		if typed == "" {
			value, err = 0, nil
		}
		if err == nil && value == n.shown {
			return
		}
		n.show()
		if err != nil {
			w.showError(fmt.Errorf("%q is not a valid %s; give a whole number, or nothing for the default", typed, name))
			return
		}
		w.session.Configure(func(settings *recon.Settings) { apply(settings, value) })
	}
	return n
}

func (n *numberSetting) set(value uint64) {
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
	n.SetText(strconv.FormatUint(n.shown, 10))
}
