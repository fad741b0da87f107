package gui

import (
	"errors"

	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/gui/internal/session"
)

func (w *window) saveProject() { w.saveProjectThen(func() {}) }

func (w *window) saveProjectAs() { w.saveProjectAsThen(func() {}) }

// saveProjectThen calls done only once the project is on disk.
func (w *window) saveProjectThen(done func()) {
	w.commitTyping()
	if w.session.Document.Path == "" {
		w.saveProjectAsThen(done)
		return
	}
	w.save(w.session.Document.Export(w.session.Document.Path), done)
}

func (w *window) saveProjectAsThen(done func()) {
	d := w.newExportDialog()
	d.done = done
	d.suggest(project.Extension)
	d.show("Save the project", "It names the data and holds the settings. The result and its model go beside it.", nil, func() (session.Export, error) {
		path, err := d.path(project.Extension)
		return w.session.Document.Export(path), err
	})
}

// confirmLoss asks whether to save the project before a step that would lose something.
func (w *window) confirmLoss(loss string, proceed func()) {
	w.showModal("Save this work?", paragraph(loss), func(m *modal) []*button {
		m.confirms = true
		m.accept = func() {
			m.close()
			w.finishRunThen(func() { w.saveProjectThen(proceed) })
		}
		save := "Save"
		if w.session.Training.Running() {
			save = "Stop and save"
		}
		return append([]*button{m.button("Discard", widget.DangerImportance, proceed)}, m.acceptButtons(save)...)
	})
}

// finishRunThen stops any training, and calls done when its result is there.
func (w *window) finishRunThen(done func()) {
	if !w.session.Training.Running() {
		done()
		return
	}
	w.showModal("Finishing the result", paragraph("Training has stopped. The project is saved when the volume is ready."), func(m *modal) []*button {
		m.confirms, m.afterRun, m.accept = true, done, func() {}
		return []*button{m.cancelButton()}
	})
	w.session.Training.Stop()
}

// sessionChanged also ends a dialog that waits for the run.
func (w *window) sessionChanged() {
	w.queueChanged()
	for _, m := range w.dialogs {
		if m.afterRun != nil && !w.session.Training.Running() {
			m.close()
			m.afterRun()
			return
		}
	}
}

// offerRestoring answers a refused export, if the result's settings can be had back.
func (w *window) offerRestoring(err error) (offered bool) {
	outdated, isOutdated := errors.AsType[*session.Outdated](err)
	if !isOutdated || outdated.Layer != w.session.Training.Result() || !w.session.CanRestore() {
		return false
	}
	w.showModal("This result is out of date", paragraph(sentence(err.Error())), func(m *modal) []*button {
		return append([]*button{m.button(restoreLabel, widget.MediumImportance, w.session.Restore)}, m.closeButton()...)
	})
	return true
}
