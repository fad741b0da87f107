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

	volume, figure, slices, plots, model, project *button
}

func newExportSection(w *window) *exportSection {
	e := &exportSection{
		w:       w,
		volume:  w.newButton("Volume…", theme.DocumentSaveIcon(), w.exportVolume),
		figure:  w.newButton("Comparison…", theme.GridIcon(), w.exportFigure),
		slices:  w.newButton("Slices…", theme.FileImageIcon(), w.exportSlices),
		plots:   w.newButton("Plots…", theme.DocumentIcon(), w.exportPlots),
		model:   w.newButton("Model…", theme.StorageIcon(), w.exportModel),
		project: w.newButton("Project…", theme.FolderNewIcon(), w.saveProjectAs),
		command: w.newButton("Copy as command", theme.ContentCopyIcon(), w.copyCommand),
	}
	e.content = newFoldingSection("Export",
		[]fyne.CanvasObject{container.NewGridWithColumns(2, e.volume, e.figure)},
		container.NewGridWithColumns(2, e.slices, e.plots, e.model, e.project), e.command,
	)
	return e
}

func (e *exportSection) sync() (resized bool) {
	setEnabled(e.w.canExport(), e.volume, e.figure, e.slices, e.plots, e.project)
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
