package gui

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

const sidebarWidth, sectionGap = 284, 5

// sidebar is the reconstruction panel: a section for each step, in order.
type sidebar struct {
	content  *fyne.Container
	column   *fyne.Container
	scroll   *container.Scroll
	fitting  *fitting
	sections []interface{ sync() }
}

func newSidebar(w *window) *sidebar {
	data := newDataSection(w)
	wbp := newWBPSection(w)
	refine := newRefineSection(w)
	export := newExportSection(w)
	trust := newTrustSection(w)
	s := &sidebar{sections: []interface{ sync() }{data, wbp, refine, trust, export}}
	steps := container.New(layout.NewCustomPaddedVBoxLayout(sectionGap), data.content, wbp.content, refine.content, trust.content)
	s.column = inset(steps, 4, 12)
	s.scroll = container.NewVScroll(s.column)
	s.fitting = &fitting{column: s.column, sections: []*fyne.Container{data.content, wbp.content, refine.content, trust.content}}
	// Export stays in sight, however much a run has to say under Trust.
	s.content = newPanel(container.NewBorder(nil, inset(export.content, 4, 12), nil, nil, container.New(s.fitting, s.scroll)))
	return s
}

func newPanel(content fyne.CanvasObject) *fyne.Container {
	return sized(container.NewStack(newPlate(colourPanel, 0), content), sidebarWidth, 0)
}

// reset readies the panel for new data.
func (s *sidebar) reset() {
	s.fitting.least = helpLine
	s.fitting.hideSpares()
	s.scroll.ScrollToTop()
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

// foldingSection returns a section with more controls, which a link in its heading unfolds.
func (ui *controls) foldingSection(title string, controls []fyne.CanvasObject, more ...fyne.CanvasObject) *fyne.Container {
	rest := container.New(folded{layout.NewVBoxLayout()}, more...)
	rest.Hide()
	opener := newLink("More", linkText)
	opener.tapped = ui.act(func() {
		setVisible(rest, !rest.Visible())
		if rest.Visible() {
			opener.set("Less")
		} else {
			opener.set("More")
		}
	})
	return container.NewVBox(slices.Concat([]fyne.CanvasObject{newHeading(title, opener)}, controls, []fyne.CanvasObject{rest})...)
}

func newHeading(title string, end fyne.CanvasObject) fyne.CanvasObject {
	rule := container.NewVBox(layout.NewSpacer(), widget.NewSeparator(), layout.NewSpacer())
	return sized(container.NewBorder(nil, nil, newText(strings.ToUpper(title), headingText), end, inset(rule, 0, 2)), 0, 24)
}

// exportSection opens the export dialogs.
type exportSection struct {
	w       *window
	content *fyne.Container
	command *button

	volume, figure, slices, movie, plots, model, project, everything *button
}

func newExportSection(w *window) *exportSection {
	e := &exportSection{
		w:       w,
		volume:  w.ui.hinted(w.ui.button("Volume…", nil, w.exports.volume), "Export a volume…"),
		figure:  w.ui.hinted(w.ui.button("Figure…", nil, w.exports.figure), "Export a figure…"),
		slices:  w.ui.hinted(w.ui.button("Slices…", theme.FileImageIcon(), w.exports.slices), "Export slices…"),
		movie:   w.ui.button("Movie…", theme.FileVideoIcon(), w.exports.movie),
		plots:   w.ui.hinted(w.ui.button("Plots…", theme.DocumentIcon(), w.exports.plots), "Export the plots…"),
		model:   w.ui.button("Model…", theme.StorageIcon(), w.exports.model),
		project: w.ui.hinted(w.ui.button("Project…", theme.FolderNewIcon(), w.exports.saveProjectAs), "Save the project"),
		command: w.ui.hinted(w.ui.button("Command", theme.ContentCopyIcon(), w.exports.copyCommand), "Copy as command"),
	}
	e.everything = w.ui.hinted(w.ui.button("Everything…", nil, w.exports.everything), everythingLabel)
	e.content = w.ui.foldingSection("Export",
		[]fyne.CanvasObject{container.New(spread{gap: theme.Padding()}, e.volume, e.figure, e.everything)},
		container.NewGridWithColumns(2, e.slices, e.movie, e.plots, e.model, e.project, e.command),
	)
	return e
}

func (e *exportSection) sync() {
	setEnabled(e.w.canExport(), e.volume, e.figure, e.slices, e.movie, e.plots)
	setEnabled(e.w.canExport() && e.w.canSaveProject(), e.project)
	setEnabled(e.w.session.Training.HasNetwork(), e.model)
	setEnabled(e.w.exports.canExportEverything(), e.everything)
	setVisible(e.command, e.w.session.Input != nil)
}
