package gui

import (
	"slices"

	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/gui/internal/session"
)

func (e *exporter) saveProject() { e.saveProjectThen(func() {}) }

func (e *exporter) saveProjectAs() { e.saveProjectAsThen(func() {}) }

// saveProjectThen calls done only once the project is on disk.
func (e *exporter) saveProjectThen(done func()) {
	w := e.w
	w.ui.commitTyping()
	if w.session.Document.Path == "" {
		e.saveProjectAsThen(done)
		return
	}
	e.save(w.session.Document.Export(w.session.Document.Path), done)
}

func (e *exporter) saveProjectAsThen(done func()) {
	d := e.newDialog()
	d.done = done
	d.suggest(project.Extension)
	help := "A project names the data and holds the settings. The result and its model go beside it."
	d.show("Save the project", help, nil, func() (session.Export, error) {
		path, err := d.path(project.Extension)
		return e.w.session.Document.Export(path), err
	})
}

// confirmLoss asks whether to save the project before a step that would lose something. It takes the place of an earlier such question.
func (e *exporter) confirmLoss(loss string, proceed func()) {
	if slices.Contains(e.w.dialogs.open, e.question) {
		e.question.close()
	}
	e.w.dialogs.show("Save this work?", paragraph(loss), func(m *modal) []*button {
		e.question = m
		m.confirms = true
		m.accept = func() {
			m.close()
			e.finishRunThen(func() { e.saveProjectThen(proceed) })
		}
		save := "Save"
		if e.w.session.Training.Running() {
			save = "Stop and save"
		}
		return append([]*button{m.button("Discard", widget.DangerImportance, proceed)}, m.acceptButtons(save)...)
	})
}

// finishRunThen stops any training, and calls done when the result is ready.
func (e *exporter) finishRunThen(done func()) {
	if !e.w.session.Training.Running() {
		done()
		return
	}
	body := paragraph("Training has stopped. The project will be saved when the volume is ready.")
	e.w.dialogs.show("Finishing the result", body, func(m *modal) []*button {
		m.confirms = true
		m.afterRun = done
		m.accept = func() {}
		return []*button{m.cancelButton()}
	})
	e.w.session.Training.Stop()
}
