package gui

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/viewer"
)

// segmentationsSection sets how one segmentation at a time is drawn, and lists its labels.
type segmentationsSection struct {
	w                *window
	content, details *fyne.Container
	file             *choice
	more             *button
	show, outline    *check
	dials            dials
	help, problem    *wrapped
	labels           *widget.List

	current *session.Segmentation // nil if none is open
	newest  *session.Segmentation
	listed  []viewer.LabelStyle
}

func newSegmentationsSection(w *window) *segmentationsSection {
	s := &segmentationsSection{w: w, help: newWrapped(colourMuted), problem: newWrapped(theme.ColorNameWarning)}
	open := newLink("Open…", linkText)
	open.tapped = w.ui.act(w.forms.chooseSegmentation)
	s.file = w.ui.choice(nil, func(index int) { s.current = w.session.Segmentations.All[index] })
	s.more = newButton("", theme.MoreHorizontalIcon(), widget.MediumImportance, func() { w.ui.popUp(s.more, s.menu()...) })
	s.show = w.ui.check("Show", func(on bool) { s.current.Style.Hidden = !on })
	s.outline = w.ui.check("Outlines", func(on bool) { s.current.Style.Outline = on })
	opacity := s.dials.opacity(w.ui, func() float64 { return s.current.Style.Opacity }, func(to float64) { s.current.Style.Opacity = to })
	s.labels = widget.NewList(func() int { return len(s.listed) }, s.newRow, s.fillRow)
	s.labels.HideSeparators = true
	s.labels.OnSelected = func(int) { s.labels.UnselectAll() }
	controls := container.NewVBox(
		container.NewBorder(nil, nil, nil, s.more, s.file), s.problem.content, container.NewGridWithRows(1, s.show, s.outline), opacity,
	)
	s.details = container.NewBorder(controls, nil, nil, nil, s.labels)
	s.content = container.NewBorder(container.NewVBox(newHeading("Segmentations", open), s.help.content), nil, nil, nil, s.details)
	return s
}

func (f *forms) chooseSegmentation() {
	f.dialogs.chooseFile("Open a segmentation: labels, probabilities or scores", f.prefs.Folder, f.session.Open.Segmentation, volumeFiles)
}

func (s *segmentationsSection) menu() []*fyne.MenuItem {
	w := s.w
	current := s.current
	item := func(label string, change func()) *fyne.MenuItem { return fyne.NewMenuItem(label, w.ui.act(change)) }
	mirror := func(label string, axis int) *fyne.MenuItem {
		return &fyne.MenuItem{Label: label, Checked: current.Mirrored[axis], Action: w.ui.act(func() { current.Mirror(axis) })}
	}
	asMask := item("Use as the mask", func() { w.session.Open.Mask(current.Path) })
	// The mask is read from the file, so it would not lie where mirrored labels show.
	asMask.Disabled = !w.session.Masks.CanEdit() || current.Mirrored != [2]bool{}
	return []*fyne.MenuItem{
		mirror("Mirror in y", 0),
		mirror("Mirror in z", 1),
		item("Show all labels", func() { s.hideAll(false) }),
		item("Hide all labels", func() { s.hideAll(true) }),
		item("View as a volume", func() { w.session.Open.Volume(current.Path) }),
		asMask,
		item("Close", func() { w.session.Segmentations.Close(current.Path) }),
	}
}

func (s *segmentationsSection) hideAll(hidden bool) {
	for i := range s.current.Style.Labels {
		s.current.Style.Labels[i].Hidden = hidden
	}
}

// labelRow shows one label. A click on its colour gives it the next.
type labelRow struct {
	widget.BaseWidget
	index  int
	show   *check
	swatch *canvas.Rectangle
	next   *button
}

func (r *labelRow) CreateRenderer() fyne.WidgetRenderer {
	colour := sized(container.NewStack(r.next, inset(r.swatch, 6, 6)), 44, 0)
	return widget.NewSimpleRenderer(container.NewBorder(nil, nil, nil, colour, r.show))
}

func (s *segmentationsSection) newRow() fyne.CanvasObject {
	r := &labelRow{swatch: &canvas.Rectangle{CornerRadius: 3}}
	r.show = s.w.ui.check("", func(on bool) { s.current.Style.Labels[r.index].Hidden = !on })
	r.next = s.w.ui.flatButton("", nil, func() {
		colour := &s.current.Style.Labels[r.index].Colour
		*colour = viewer.LabelColours[(slices.Index(viewer.LabelColours, *colour)+1)%len(viewer.LabelColours)]
	})
	r.ExtendBaseWidget(r)
	return r
}

func (s *segmentationsSection) fillRow(index int, object fyne.CanvasObject) {
	if row, isRow := object.(*labelRow); isRow {
		label := s.listed[index]
		row.index = index
		row.show.Text, row.show.Checked = label.Name, !label.Hidden
		row.swatch.FillColor = label.Colour
		row.Refresh()
	}
}

func (s *segmentationsSection) sync() {
	all := s.w.session.Segmentations.All
	setVisible(s.details, len(all) > 0)
	if len(all) == 0 {
		s.current, s.newest = nil, nil
		s.help.set("Drop a file of labels or probabilities from another program on the window. It may have any binning.")
		return
	}
	if last := all[len(all)-1]; last != s.newest || !slices.Contains(all, s.current) {
		s.current, s.newest = last, last
	}
	s.help.set()
	s.problem.set()
	if err := s.current.Problem; err != nil {
		s.problem.set("It is hidden, since " + err.Error() + ".")
	}
	style := s.current.Style
	setSelect(s.file, mapped(all, func(each *session.Segmentation) string { return each.ID }), s.current.ID)
	s.show.SetChecked(!style.Hidden)
	s.outline.SetChecked(style.Outline)
	s.dials.sync()
	if !slices.Equal(s.listed, style.Labels) {
		s.listed = slices.Clone(style.Labels)
		s.labels.Refresh()
	}
}
