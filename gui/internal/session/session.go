// Package session holds what a window has open, and runs its background jobs.
// It imports no toolkit.
//
// A [Session] belongs to the interface's goroutine. Workers get copies of what
// they need, and their results come back through the pool, so there are no locks.
package session

import (
	"context"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
)

// Runner does a job, as [recon.Run] does.
type Runner func(context.Context, recon.Job) (*recon.Result, error)

// Hooks are how a session speaks to its window.
type Hooks struct {
	Changed func()
	Failed  func(error)
	Opened  func(path string)
	// Several hears of a drop that holds more than one tilt series.
	Several func(paths []string)
	// Confirm asks before something is lost, and calls proceed if the user agrees.
	Confirm func(loss string, proceed func())
}

// Session is the data, settings and results of one window. Its fields are for
// reading; its methods, and those of its parts, change them and then call Hooks.Changed.
type Session struct {
	Setup
	Layers   Layers
	Warnings []string

	Open      Opener
	Training  Training
	Parts     Parts
	Strengths Strengths
	Forecast  Forecast
	Comparer  Comparer
	Points    Points
	Checks    Checks
	Overview  Overview
	Exports   Exports
	Document  Document
	Recovery  Recovery

	baselines baselines
	queued    queued

	hooks Hooks
	pool  *worker.Pool
	run   Runner
}

// New returns an empty session.
func New(pool *worker.Pool, run Runner, settings recon.Settings, hooks Hooks) *Session {
	s := &Session{Setup: Setup{Settings: withDefaults(settings), initial: settings}, hooks: hooks, pool: pool, run: run}
	named := func() *activityLane { return &activityLane{Lane: pool.NewLane(), pool: pool, changed: hooks.Changed} }
	s.Open, s.Exports, s.Document = Opener{session: s, lane: named()}, Exports{session: s, lane: named()}, Document{session: s}
	s.Training.session, s.Training.lane = s, pool.NewLane()
	s.Parts.lane, s.Forecast.lane, s.Comparer.lane = named(), pool.NewLane(), pool.NewLane()
	s.Strengths = Strengths{session: s, lane: named()}
	s.Points = Points{session: s, lane: named(), keeping: pool.NewLane()}
	s.Checks = Checks{session: s, loading: named(), measuring: named()}
	s.Overview = Overview{session: s, lane: named()}
	s.Recovery = Recovery{lane: pool.NewLane(), changed: s.changed}
	s.baselines = baselines{session: s, projecting: named(), iterating: named()}
	return s
}

// changed starts whatever work the new state calls for, and tells the window.
func (s *Session) changed() {
	s.Training.relabel()
	s.Training.reapply()
	s.baselines.iterate()
	s.Strengths.follow()
	s.Checks.follow()
	s.Parts.follow(s.Training.Result(), s.changed)
	s.Comparer.follow(s.Shown(), s.Layer(s.Layers.Truth), s.hooks.Changed)
	if !s.baselines.projecting.Busy() { // The first estimate times the machine, which the WBP would slow.
		s.Forecast.follow(&s.Setup, s.Baseline(), s.hooks.Changed)
	}
	s.hooks.Changed()
}

func (s *Session) fail(err error) {
	s.changed()
	s.hooks.Failed(err)
}

// CurrentFile is the input's main file, or else the latest volume's, or empty.
func (s *Session) CurrentFile() string {
	if s.Input != nil {
		return s.Input.Origin.Path
	}
	if len(s.Layers.All) > 0 {
		return s.Layers.All[len(s.Layers.All)-1].Path
	}
	return ""
}

// Close empties the session, after asking if that would lose something.
func (s *Session) Close() {
	s.guard(s.Document.AtRisk(), func() {
		s.Open.lane.Cancel()
		s.reset()
		s.Model = nil
		s.changed()
	})
}

// reset drops the data, and the settings that only make sense with them. A
// model stays, since it is meant for one series after another.
func (s *Session) reset() {
	s.baselines.drop()
	s.Training.drop()
	s.Points.drop()
	s.Document.viewToRestore = nil
	s.Input, s.Layers, s.Warnings = nil, Layers{}, nil
	s.Settings, s.Mask, s.Document.Path, s.queued = s.carried(), nil, "", queued{}
}

// Resumable is the latest interrupted run of the open input, or nil.
func (s *Session) Resumable() *Interrupted {
	for _, run := range s.Recovery.Interrupted {
		if s.Input != nil && !s.Training.Running() && run.Origin.Path == s.Input.Origin.Path {
			return &run
		}
	}
	return nil
}

// guard calls proceed, after asking if there is a loss.
func (s *Session) guard(loss string, proceed func()) {
	if loss != "" {
		s.hooks.Confirm(loss, proceed)
		return
	}
	proceed()
}

// Quit calls proceed, after asking if that would lose something. What the user gives up here isn't offered again.
func (s *Session) Quit(proceed func()) {
	s.guard(s.Document.AtRisk(), func() {
		s.Recovery.drop()
		s.Points.leave()
		proceed()
	})
}
