package gui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
)

// exportSection opens the export dialogs.
type exportSection struct {
	w       *window
	content *fyne.Container
	command *button

	volume, figure, slices, movie, plots, model, project *button
}

func newExportSection(w *window) *exportSection {
	e := &exportSection{
		w:       w,
		volume:  w.ui.hinted(w.ui.button("Volume…", theme.DocumentSaveIcon(), w.exports.volume), "Export a volume…"),
		figure:  w.ui.hinted(w.ui.button("Figure…", theme.GridIcon(), w.exports.figure), "Export a figure…"),
		slices:  w.ui.hinted(w.ui.button("Slices…", theme.FileImageIcon(), w.exports.slices), "Export slices…"),
		movie:   w.ui.button("Movie…", theme.FileVideoIcon(), w.exports.movie),
		plots:   w.ui.hinted(w.ui.button("Plots…", theme.DocumentIcon(), w.exports.plots), "Export the plots…"),
		model:   w.ui.button("Model…", theme.StorageIcon(), w.exports.model),
		project: w.ui.hinted(w.ui.button("Project…", theme.FolderNewIcon(), w.exports.saveProjectAs), "Save the project"),
		command: w.ui.hinted(w.ui.button("Command", theme.ContentCopyIcon(), w.exports.copyCommand), "Copy as command"),
	}
	e.content = newFoldingSection("Export",
		[]fyne.CanvasObject{container.NewGridWithColumns(2, e.volume, e.figure)},
		container.NewGridWithColumns(2, e.slices, e.movie, e.plots, e.model, e.project, e.command),
	)
	return e
}

func (e *exportSection) sync() {
	setEnabled(e.w.canExport(), e.volume, e.figure, e.slices, e.movie, e.plots, e.project)
	setEnabled(e.w.session.Training.HasNetwork(), e.model)
	setVisible(e.command, e.w.session.Input != nil)
}
