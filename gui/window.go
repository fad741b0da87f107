// Package gui is the desktop program's window.
//
// All state lives in a session (what is open) and a view (how it is looked at).
// Controls change those and call sync, which brings every part of the window up
// to date and touches only what differs.
package gui

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/gui/internal/queue"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/viewer"
)

// shutdownGrace is how long workers get to finish a file after the window has closed.
const shutdownGrace = 30 * time.Second

// window ties the parts together.
type window struct {
	fyne.Window
	app     fyne.App
	pool    *worker.Pool
	prefs   project.Prefs
	session *session.Session
	queue   *queue.Queue
	view    *viewer.State

	welcome *welcome
	work    *fyne.Container
	sidebar *sidebar
	toolbar *toolbar
	stage   *stage
	tilts   *tiltView
	drawer  *drawer
	status  *statusBar
	menus   *menus

	queuePage *queuePage
	position  *positionPage
	points    *pointsPanel
	tip       *tip

	input                 *session.Input // the one that the view was set up for
	showTilts             bool
	showQueue             bool
	picking               bool
	remembering, browsing *worker.Lane
	exportFolder          string
	dialogs               []*modal
	syncing               bool // widgets are being set, so their callbacks don't speak for the user
}

// Start is what the program asks of its window.
type Start struct {
	Demo  bool
	Paths []string
	// Started is called once the window takes events. Any goroutine may then call open and end.
	Started func(open func(paths []string), end func())
}

// Run opens the window, with the demo or some files, and returns when it has closed.
func Run(app fyne.App, start Start) {
	w := newWindow(app, project.LoadPrefs(project.PrefsPath()), fyne.Do, recon.Run)
	post := func(call func()) { w.pool.Post(context.Background(), call) }
	app.Lifecycle().SetOnStarted(func() {
		start.Started(func(paths []string) { post(func() { w.drop(paths) }) }, func() { post(w.Close) })
		post(func() {
			if cache, err := os.UserCacheDir(); err == nil {
				w.session.Recovery.KeepIn(filepath.Join(cache, "unwedge", "runs"))
			}
			w.session.Points.KeepIn(project.PointsFolder())
			w.queue.KeepIn(project.QueuePath())
			if start.Demo {
				w.session.Open.Demo()
			}
			w.session.Open.Paths(start.Paths...)
		})
	})
	w.SetOnClosed(func() {
		w.session.Points.Flush()
		w.pool.Close()
		savePrefs(w.currentPrefs())
	})
	w.ShowAndRun()
	select {
	case <-w.pool.Close():
	case <-time.After(shutdownGrace):
	}
}

func newWindow(app fyne.App, remembered project.Prefs, do func(func()), run session.Runner) *window {
	app.Settings().SetTheme(compactTheme{light: remembered.Light})
	w := &window{Window: app.NewWindow("Unwedge"), app: app, prefs: remembered, view: viewer.New()}
	w.view.Smooth, w.view.Invert = remembered.Smooth, remembered.Invert
	w.pool = worker.NewPool(do, func(err error) {
		w.sync()
		w.showError(err)
	})
	w.session = session.New(w.pool, run, remembered.Settings(), session.Hooks{
		Changed: w.sessionChanged, Failed: w.showError, Opened: w.remember, Confirm: w.confirmLoss, Several: w.enqueue,
	})
	w.queue, w.remembering, w.browsing = queue.New(w.pool, w.queueChanged), w.pool.NewLane(), w.pool.NewLane()

	w.welcome, w.sidebar, w.status = newWelcome(w), newSidebar(w), newStatusBar(w)
	w.position = newPositionPage(w)
	w.stage, w.tilts, w.drawer = newStage(w), newTiltView(w), newDrawer(w)
	w.toolbar, w.menus, w.queuePage = newToolbar(w), newMenus(w), newQueuePage(w)
	w.points, w.tip = newPointsPanel(w), newTip()
	pages := container.NewBorder(w.toolbar.content, nil, nil, nil, container.NewStack(w.stage.content, w.tilts.content))
	viewers := container.New(aboveDrawer{}, pages, w.drawer.content)
	w.work = container.NewBorder(nil, nil, container.NewStack(w.sidebar.content, w.points.content), nil, inset(viewers, 4, 6))
	all := container.New(flush{}, container.NewStack(w.welcome.content, w.work, w.position.content, w.queuePage.content), w.status.content)
	w.SetContent(container.NewStack(all, container.NewWithoutLayout(w.tip.content)))
	w.SetPadded(false)
	w.SetMaster()

	w.SetCloseIntercept(w.quit)
	w.SetOnDropped(func(_ fyne.Position, dropped []fyne.URI) {
		var paths []string
		for _, uri := range dropped {
			paths = append(paths, filepath.FromSlash(uri.Path()))
		}
		w.drop(paths)
	})
	w.bindKeys()
	w.sync()
	w.Resize(fyne.NewSize(remembered.Width, remembered.Height))
	return w
}

func (w *window) drop(paths []string) {
	switch {
	case w.inDialog():
	case w.showQueue:
		w.enqueue(paths)
	default:
		w.session.Open.Paths(paths...)
	}
}

func (w *window) sync() {
	if w.syncing {
		return
	}
	w.syncing = true
	defer func() { w.syncing = false }()

	s := w.session
	w.closeOutdatedDialogs()
	w.showQueue = w.showQueue && s.Input == w.input
	if s.Input != w.input || len(s.Layers.All) == 0 && s.Input == nil {
		w.input, w.showTilts, w.picking, w.exportFolder = s.Input, false, false, ""
		w.view.Reset()
		w.stage.reset()
		w.position.faces = nil
	}
	if !s.CanPosition() || w.showQueue || w.showTilts {
		w.position.faces = nil
	}
	positioning := w.position.faces != nil
	s.Feed(w.view)
	changed := setVisible(w.welcome.content, !w.hasData() && !w.showQueue)
	changed = setVisible(w.work, w.hasData() && !w.showQueue && !positioning) || changed
	changed = setVisible(w.position.content, positioning) || changed
	changed = setVisible(w.queuePage.content, w.showQueue) || changed
	changed = setVisible(w.stage.content, !w.showTilts) || changed
	changed = setVisible(w.tilts.content, w.showTilts) || changed
	// A pane that fills the window leaves only the tools that act on it.
	picking := w.picking && !w.showTilts
	changed = setVisible(w.sidebar.content, (w.showTilts || w.stage.expanded == nil) && !picking) || changed
	changed = setVisible(w.points.content, picking) || changed
	changed = setVisible(w.drawer.content, (w.prefs.Plots || w.stage.ruling) && !w.showTilts && w.stage.expanded == nil) || changed
	for _, part := range []interface{ sync() }{
		w.welcome, w.sidebar, w.points, w.toolbar, w.stage, w.position, w.tilts, w.drawer, w.queuePage, w.status, w.menus,
	} {
		part.sync()
	}
	if changed {
		relayout(w.Content())
	}
	if title := w.title(); title != w.Title() {
		w.SetTitle(title)
	}
}

func (w *window) hasData() bool { return w.session.Input != nil || len(w.session.Layers.All) > 0 }

// title also tells how training stands, for those who wait in another window.
func (w *window) title() string {
	s := w.session
	switch refined := s.Layer(session.LayerRefined); {
	case w.showQueue:
		return fmt.Sprintf("Queue (%d of %d done) - Unwedge", w.queue.Count(batch.Done), len(w.queue.Items))
	case s.Input == nil && s.Layers.Sides[0] != "":
		return s.Layers.Sides[0] + " - Unwedge"
	case s.Input == nil:
		return "Unwedge"
	case s.Training.Running():
		return fmt.Sprintf("%s (%s) - Unwedge", s.Input.Origin.Name(), trainingWords(&s.Training))
	case s.Training.Stale():
		return s.Input.Origin.Name() + " (out of date) - Unwedge"
	case refined != nil && !refined.Preview:
		return s.Input.Origin.Name() + " (refined) - Unwedge"
	}
	return s.Input.Origin.Name() + " - Unwedge"
}

// act makes a control's callback: it makes a change for the user, and shows the outcome.
func (w *window) act(change func()) func() {
	return func() {
		if w.syncing {
			return
		}
		setVisible(w.tip.content, false)
		change()
		w.releaseKeys()
		w.sync()
	}
}

// releaseKeys takes the keyboard from a control that was clicked, since the
// slice keys work only while nothing has it. A text field keeps it.
func (w *window) releaseKeys() {
	if _, typing := w.Canvas().Focused().(*field); !typing && len(w.dialogs) == 0 {
		w.Canvas().Unfocus()
	}
}

// commitTyping makes a number that is still being typed count.
func (w *window) commitTyping() { w.Canvas().Unfocus() }

func (w *window) remember(path string) {
	w.showQueue = false
	w.prefs.AddRecent(path)
	current := w.currentPrefs()
	w.remembering.Submit(func(context.Context) func() {
		savePrefs(current)
		return nil
	})
}

func (w *window) currentPrefs() project.Prefs {
	size := w.Canvas().Size()
	w.prefs.Width, w.prefs.Height = size.Width, size.Height
	w.prefs.Smooth, w.prefs.Invert = w.view.Smooth, w.view.Invert
	w.prefs.Keep(w.session.Settings)
	return w.prefs
}

func savePrefs(current project.Prefs) {
	if err := current.Save(project.PrefsPath()); err != nil {
		log.Println("settings will not be remembered:", safefile.Printable(err.Error()))
	}
}

func (w *window) quit() {
	w.commitTyping()
	quit := func() { w.session.Quit(w.Close) }
	switch {
	case w.inDialog() && w.dialogs[len(w.dialogs)-1].confirms:
	case w.queue.Running:
		w.confirm("Stop the queue?", "What is done is kept, and the same queue carries on from there.", "Stop and quit", quit)
	default:
		quit()
	}
}

func (w *window) toggleTheme() {
	w.prefs.Light = !w.prefs.Light
	w.app.Settings().SetTheme(compactTheme{light: w.prefs.Light})
}
