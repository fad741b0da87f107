package gui

import (
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/viewer"
)

func (w *window) drop(paths []string) {
	switch {
	case w.dialogs.showing():
	case w.showQueue:
		w.enqueue(paths)
	default:
		w.session.Open.Paths(paths...)
	}
}

// enqueue shows the queue, and adds some stacks or folders to it. An empty queue first takes the
// viewer's filter, preset, strength and model.
func (w *window) enqueue(paths []string) {
	w.ui.commitTyping()
	w.showQueue = true
	if len(w.queue.Request.Inputs) == 0 && !w.queuePage.settings.touched {
		w.queue.Configure(w.session.LendSettings)
	}
	switch {
	case len(paths) == 0:
		w.queue.Refresh()
	case w.queue.Running:
		w.dialogs.showMessage("The queue is running", "Stop it to add series. It carries on from where it stopped.")
	default:
		w.queue.Add(paths...)
	}
}

// starting returns the callback of a control that starts a run. It also brings the volumes on screen.
func (w *window) starting(start func()) func() {
	return func() {
		w.ui.commitTyping()
		w.showTilts, w.showQueue = false, false
		start()
	}
}

func (w *window) showPart(part session.Part) {
	w.showTilts = false
	w.session.Layers.ShowPart(part)
}

func (w *window) togglePicking() {
	w.picking = !w.picking
	if w.picking && w.session.Stored.LacksGeometry() {
		w.sorter.prepare()
	}
	w.showTilts = false
	w.stage.ruling = false
	w.position.faces = nil
}

func (w *window) togglePositioning() {
	p := w.position
	if p.faces != nil {
		p.faces = nil
		return
	}
	p.faces = new(viewer.FacesOf(w.view.Anchor.Bounds()))
	w.picking, w.showTilts, w.showQueue = false, false, false
}

func (w *window) togglePlots() {
	w.prefs.Plots = !w.drawer.content.Visible()
	w.points.mean.wanted = false
	w.showTilts = false
	w.stage.expanded = nil
	w.stage.ruling = false
}

func (w *window) invert() { w.looking().Shading.Invert = !w.looking().Shading.Invert }

func (w *window) toggleTheme() {
	w.prefs.Light = !w.prefs.Light
	w.app.Settings().SetTheme(compactTheme{light: w.prefs.Light})
}

func (w *window) quit() {
	w.ui.commitTyping()
	quit := func() { w.session.Quit(w.Close) }
	switch {
	case w.dialogs.showing() && w.dialogs.top().confirms:
	case w.queue.Reviews.Unsaved != nil:
		w.dialogs.confirm("Lose the latest decisions?", unsavedWords(w.queue.Reviews.Unsaved), "Quit anyway", quit)
	case w.queue.Running:
		w.dialogs.confirm("Stop the queue?", "Finished series are kept, and the next start carries on from there.", "Stop and quit", quit)
	default:
		quit()
	}
}
