// Package gui is the desktop program's window. All state lives in a session, which holds the open data, and in a view, which says how they
// are shown. Controls change those two and then sync, which updates every part of the window that differs.
package gui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/queue"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/gui/internal/worker"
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
	prefs   preferences
	session *session.Session
	queue   *queue.Queue
	view    *viewer.State

	ui      *controls
	dialogs *dialogs
	forms   *forms
	exports *exporter
	keys    *keyboard

	welcome   *welcome
	all, work *fyne.Container
	foot      *fyne.Container // holds the plots, or the mean of the points
	sidebar   *sidebar
	toolbar   *toolbar
	stage     *stage
	tilts     *tiltView
	drawer    *drawer
	status    *statusBar
	menus     *menus

	queuePage *queuePage
	sorter    *sorter
	position  *positionPage
	points    *pointsPanel
	layers    *layersPanel
	mask      *maskPanel

	input       *session.Input // the input that the view was set up for
	showTilts   bool
	showQueue   bool
	picking     bool
	panel       sidePanel
	remembering *worker.Lane
	laidOut     []fyne.CanvasObject // the parts that were visible at the last layout
}

// Start says what the window opens first, and how the program can reach it.
type Start struct {
	Demo  bool
	Paths []string
	// Started is called once the window takes events. Any goroutine may then call open and end.
	Started func(open func(paths []string), end func())
}

// Run opens the window, with the demo or some files, and returns when it has closed.
func Run(app fyne.App, start Start) {
	w := newWindow(app, loadPrefs(configPath(prefsFile)), fyne.Do, recon.Run)
	post := func(call func()) { w.pool.Post(context.Background(), call) }
	app.Lifecycle().SetOnStarted(func() {
		start.Started(func(paths []string) { post(func() { w.drop(paths) }) }, func() { post(w.Close) })
		post(func() {
			if cache, err := os.UserCacheDir(); err == nil {
				w.session.Recovery.KeepIn(filepath.Join(cache, "unwedge", "runs"))
			}
			w.session.Points.KeepIn(configPath("points"))
			w.queue.KeepIn(configPath("queue.json"))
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
	// Fyne saves its own preferences, which Unwedge doesn't use, through a queue that it is closing. That race can panic.
	if lifecycle, hasHook := app.Lifecycle().(interface{ SetOnStoppedHookExecuted(func()) }); hasHook {
		lifecycle.SetOnStoppedHookExecuted(nil)
	}
	w.ShowAndRun()
	select {
	case <-w.pool.Close():
	case <-time.After(shutdownGrace):
	}
}

func newWindow(app fyne.App, remembered preferences, do func(func()), run session.Runner) *window {
	app.Settings().SetTheme(compactTheme{light: remembered.Light})
	w := &window{Window: app.NewWindow("Unwedge"), app: app, prefs: remembered, view: viewer.New()}
	w.view.Smooth, w.view.Shading.Invert = remembered.Smooth, remembered.Invert
	w.pool = worker.NewPool(do, func(err error) {
		w.ui.sync()
		w.dialogs.showError(err)
	})
	w.remembering = w.pool.NewLane()
	w.keys = &keyboard{w: w}
	w.exports = &exporter{w: w}
	w.ui = &controls{window: w.Window, pool: w.pool, update: w.update, shortcutOf: w.keys.shortcutOf, tip: newTip()}
	w.dialogs = &dialogs{ui: w.ui, input: func() openData { return openData{w.session.Input, w.session.Stored.Item.Stack} }}
	w.ui.inDialog = w.dialogs.showing
	w.session = session.New(w.pool, run, remembered.Settings(), session.Hooks{
		Changed: w.sessionChanged, Failed: w.fail, Opened: w.remember, Confirm: w.exports.confirmLoss, Several: w.enqueue,
	})
	w.queue = queue.New(w.pool, w.queueChanged)
	w.forms = &forms{dialogs: w.dialogs, session: w.session, view: w.view, prefs: &w.prefs}

	w.welcome = newWelcome(w)
	w.sidebar = newSidebar(w)
	w.status = newStatusBar(w)
	w.position = newPositionPage(w)
	w.stage = newStage(w)
	w.tilts = newTiltView(w)
	w.drawer = newDrawer(w)
	w.toolbar = newToolbar(w)
	w.sorter = newSorter(w)
	w.queuePage = newQueuePage(w)
	w.menus = newMenus(w)
	w.points = newPointsPanel(w)
	w.layers = newLayersPanel(w)
	w.mask = newMaskPanel(w)
	pages := container.NewBorder(w.toolbar.content, nil, nil, nil, container.NewStack(w.stage.content, w.tilts.content))
	w.foot = container.NewStack(w.drawer.content, w.points.mean.content)
	viewers := container.New(footed{share: 0.26, least: minPlotHeight, most: 320}, pages, w.foot)
	panels := container.NewStack(w.sidebar.content, w.points.content, w.layers.content, w.mask.content)
	w.work = container.NewBorder(w.sorter.bar.content, nil, panels, nil, inset(viewers, 4, 6))
	screens := container.NewStack(w.welcome.content, w.work, w.position.content, w.queuePage.content)
	w.all = container.New(footed{}, screens, w.status.content)
	w.SetContent(container.NewStack(w.all, container.NewWithoutLayout(w.ui.tip.content)))
	w.SetPadded(false)
	w.SetMaster()

	w.SetCloseIntercept(w.quit)
	w.SetOnDropped(func(_ fyne.Position, dropped []fyne.URI) {
		w.drop(mapped(dropped, func(uri fyne.URI) string { return filepath.FromSlash(uri.Path()) }))
	})
	w.keys.bind()
	w.ui.sync()
	w.Resize(fyne.NewSize(remembered.Width, remembered.Height))
	return w
}

// update makes every part of the window show the present state.
func (w *window) update() {
	s := w.session
	w.dialogs.closeOutdated()
	w.showQueue = w.showQueue && s.Input == w.input
	if w.sorter.carriesView() {
		w.input = s.Input
		w.sidebar.reset()
	}
	if s.Input != w.input || len(s.Layers.All) == 0 && s.Input == nil || s.Stored.Item.Stack != w.sorter.viewed {
		w.input = s.Input
		w.showTilts = false
		w.picking = false
		w.panel = noPanel
		w.exports.folder = ""
		w.view.Reset()
		w.stage.reset()
		w.sidebar.reset()
		w.position.faces = nil
	}
	w.sorter.viewed = s.Stored.Item.Stack
	if !s.Overview.CanPosition() || w.showQueue || w.showTilts {
		w.position.faces = nil
	}
	if w.picking || w.showTilts {
		w.panel = noPanel
	}
	positioning := w.position.faces != nil
	s.Feed(w.view)
	setVisible(w.welcome.content, !w.hasData() && !w.showQueue)
	setVisible(w.work, w.hasData() && !w.showQueue && !positioning)
	setVisible(w.position.content, positioning)
	setVisible(w.queuePage.content, w.showQueue)
	setVisible(w.stage.content, !w.showTilts)
	setVisible(w.tilts.content, w.showTilts)
	// While one pane fills the window, the panel and the plots are hidden.
	picking := w.picking && !w.showTilts
	setVisible(w.sidebar.content, (w.showTilts || w.stage.expanded == nil) && !picking && w.panel == noPanel)
	setVisible(w.layers.content, w.panel == ofLayers)
	setVisible(w.mask.content, w.panel == ofMask)
	setVisible(w.points.content, picking)
	averaging := picking && w.points.mean.wanted && !w.stage.ruling
	setVisible(w.foot, (w.prefs.Plots || w.stage.ruling || averaging) && !w.showTilts && w.stage.expanded == nil)
	setVisible(w.drawer.content, w.foot.Visible() && !averaging)
	setVisible(w.points.mean.content, w.foot.Visible() && averaging)
	for _, part := range []interface{ sync() }{
		w.welcome, w.sidebar, w.points, w.layers, w.mask, w.toolbar, w.stage, w.position, w.tilts, w.drawer,
		w.sorter.bar, w.queuePage, w.status, w.menus,
	} {
		part.sync()
	}
	if visible := visibleParts(w.all, nil); !slices.Equal(visible, w.laidOut) {
		w.laidOut = visible
		relayout(w.all)
	}
	if title := w.title(); title != w.Title() {
		w.SetTitle(title)
	}
}

func (w *window) hasData() bool { return w.session.Input != nil || len(w.session.Layers.All) > 0 }

// title returns the window's title. It includes the state of training, for users who wait in another window.
func (w *window) title() string {
	s := w.session
	switch refined := s.Layers.Get(session.LayerRefined); {
	case w.showQueue:
		return fmt.Sprintf("Queue (%d of %d done) - Unwedge", w.queue.Count(batch.Done), len(w.queue.Items))
	case s.Stored.Unprepared():
		return s.Stored.Item.Name + " - Unwedge"
	case s.Input == nil && s.Layers.Sides[0] != "":
		return s.Layers.Sides[0] + " - Unwedge"
	case s.Input == nil:
		return "Unwedge"
	case s.Training.Running():
		return fmt.Sprintf("%s (%s) - Unwedge", s.Input.Origin.Name(), trainingWords(s.Training))
	case s.Training.Stale():
		return s.Input.Origin.Name() + " (out of date) - Unwedge"
	case refined != nil && !refined.Preview:
		return s.Input.Origin.Name() + " (refined) - Unwedge"
	}
	return s.Input.Origin.Name() + " - Unwedge"
}

// fail reports an error of the session, and offers a way past it if there is one.
func (w *window) fail(err error) {
	if w.sorter.active() {
		w.queue.Refresh() // A result that has gone is then no longer in the way of the next.
	}
	if doubt, isDoubt := errors.AsType[*picks.Doubt](err); isDoubt {
		w.dialogs.confirm("These points may not belong here", sentence(err.Error()), doubt.Verb, doubt.Overrule)
	} else if !w.forms.offerRemedy(err) && !w.forms.offerRestoring(err) {
		w.dialogs.showError(err)
	}
}

// looking returns the view that zoom and contrast act on.
func (w *window) looking() *viewer.State {
	switch {
	case w.position.faces != nil:
		return w.position.view
	case w.showTilts:
		return w.tilts.view
	}
	return w.view
}

func (w *window) canExport() bool {
	shown := w.session.Layers.Shown()
	return (shown[0] != nil || shown[1] != nil) && len(w.session.Layers.Exportable()) > 0
}

// canSaveProject reports whether there are data for a project. A result of the queue alone needs none, since its decision, its note
// and its points are saved as they are made.
func (w *window) canSaveProject() bool { return w.hasData() && !w.session.Stored.Unprepared() }

func (w *window) hasPoints() bool { return w.session.Points.Ready() && w.session.Points.Count() > 0 }

// sessionChanged updates the window, and ends any dialog that was waiting for the run to finish.
func (w *window) sessionChanged() {
	w.queueChanged()
	for _, m := range w.dialogs.open {
		if m.afterRun != nil && !w.session.Training.Running() {
			m.close()
			m.afterRun()
			return
		}
	}
}

// queueChanged updates the window. If the open series is in the queue, it first gives the queue that series' settings.
func (w *window) queueChanged() {
	w.session.HandOver(w.queue.SetOwn)
	if entry := w.sorter.open(); entry != nil {
		w.session.Stored.Update(entry.Item)
	}
	w.ui.sync()
}
