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
		volume:  w.hinted(w.newButton("Volume…", theme.DocumentSaveIcon(), w.exportVolume), "Export a volume…"),
		figure:  w.hinted(w.newButton("Figure…", theme.GridIcon(), w.exportFigure), "Export a figure…"),
		slices:  w.hinted(w.newButton("Slices…", theme.FileImageIcon(), w.exportSlices), "Export slices…"),
		movie:   w.newButton("Movie…", theme.FileVideoIcon(), w.exportMovie),
		plots:   w.hinted(w.newButton("Plots…", theme.DocumentIcon(), w.exportPlots), "Export the plots…"),
		model:   w.newButton("Model…", theme.StorageIcon(), w.exportModel),
		project: w.hinted(w.newButton("Project…", theme.FolderNewIcon(), w.saveProjectAs), "Save the project"),
		command: w.hinted(w.newButton("Command", theme.ContentCopyIcon(), w.copyCommand), "Copy as command"),
	}
	e.content = newFoldingSection("Export",
		[]fyne.CanvasObject{container.NewGridWithColumns(2, e.volume, e.figure)},
		container.NewGridWithColumns(2, e.slices, e.movie, e.plots, e.model, e.project, e.command),
	)
	return e
}

func (e *exportSection) sync() (resized bool) {
	setEnabled(e.w.canExport(), e.volume, e.figure, e.slices, e.movie, e.plots, e.project)
	setEnabled(e.w.session.Training.HasNetwork(), e.model)
	return setVisible(e.command, e.w.session.Input != nil)
}

func (w *window) canExport() bool {
	shown := w.session.Shown()
	return shown[0] != nil || shown[1] != nil
}

func (w *window) copyCommand() {
	w.app.Clipboard().SetContent(w.session.Command())
	w.status.announce("Copied the unwedge-cli command")
}
