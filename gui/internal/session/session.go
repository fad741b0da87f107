// Package session holds what a window has open, and runs its background jobs.
// It imports no toolkit.
//
// A [Session] belongs to the interface's goroutine. Workers get copies of what
// they need, and their results come back through the pool, so there are no locks.
package session

import (
	"context"
	"slices"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer"
)

// Runner does a job, as [recon.Run] does.
type Runner func(context.Context, recon.Job) (*recon.Result, error)

// Hooks are the functions through which a session calls its window.
type Hooks struct {
	Changed func()
	Failed  func(error)
	Opened  func(path string)
	// Several is called for a drop that holds more than one tilt series.
	Several func(paths []string)
	// Confirm asks before something is lost, and calls proceed if the user agrees.
	Confirm func(loss string, proceed func())
}

// Session holds the data, settings and results of one window. Its fields are for reading. Its methods, and those of its parts, change
// them and then call Hooks.Changed. No part refers to the session: each is given the parts that it needs.
type Session struct {
	Setup
	Parts     *Parts
	Layers    *Layers
	baselines *baselines
	Forecast  *Forecast
	Comparer  *Comparer
	Recovery  *Recovery
	Training  *Training
	Strengths *Strengths
	Checks    *Checks
	Overview  *Overview
	Points    *picks.Points
	Averager  *picks.Averager
	Exports   *Exports
	Document  *Document
	Open      *Opener
	Stored    *Stored

	Masks         *MaskEditor
	Segmentations *Segmentations

	queued queued
	lanes  []*worker.NamedLane
	hooks  Hooks
}

// New returns an empty session.
func New(pool *worker.Pool, run Runner, settings recon.Settings, hooks Hooks) *Session {
	s := &Session{Setup: Setup{Settings: withDefaults(settings), initial: settings}, hooks: hooks}
	setup := &s.Setup
	lane := func() *worker.NamedLane {
		s.lanes = append(s.lanes, pool.NewNamedLane(s.changed, hooks.Failed))
		return s.lanes[len(s.lanes)-1]
	}
	// The status bar names the first lane that is busy.
	opening, saving, projecting, iterating := lane(), lane(), lane(), lane()
	s.Parts = &Parts{lane: lane()}
	s.Layers = &Layers{setup: setup, parts: s.Parts, changed: s.changed}
	s.baselines = &baselines{setup: setup, layers: s.Layers, run: run, projecting: projecting, iterating: iterating}
	s.Forecast = &Forecast{lane: pool.NewLane()}
	s.Comparer = &Comparer{lane: pool.NewLane()}
	s.Recovery = &Recovery{lane: pool.NewLane(), changed: s.changed}
	s.Training = &Training{
		setup: setup, layers: s.Layers, baselines: s.baselines, forecast: s.Forecast, recovery: s.Recovery,
		describe: func() project.Project { return s.Document.describe() },
		run:      run, pool: pool, lane: pool.NewLane(), changed: s.changed, fail: s.fail, guard: s.guard,
	}
	s.Strengths = &Strengths{setup: setup, training: s.Training, run: run, lane: lane(), changed: s.changed}
	s.Checks = &Checks{setup: setup, layers: s.Layers, training: s.Training, loading: lane(), measuring: lane(), changed: s.changed}
	s.Overview = &Overview{setup: setup, layers: s.Layers, training: s.Training, lane: lane()}
	s.Points = picks.New(lane(), pool.NewLane(), s.changed, hooks.Failed)
	s.Averager = picks.NewAverager(s.Points, lane())
	s.Masks = &MaskEditor{
		setup: setup, layers: s.Layers, training: s.Training, changed: s.changed, digesting: pool.NewLane(), making: lane(),
	}
	s.Segmentations = &Segmentations{layers: s.Layers, failed: hooks.Failed}
	s.Exports = &Exports{
		setup: setup, layers: s.Layers, segmentations: s.Segmentations, training: s.Training,
		lane: saving, changed: s.changed, fail: s.fail,
	}
	s.Document = &Document{
		setup: setup, layers: s.Layers, segmentations: s.Segmentations, masks: s.Masks, training: s.Training, points: s.Points,
		exports: s.Exports, opened: hooks.Opened,
	}
	s.Stored = &Stored{setup: setup, layers: s.Layers, lane: lane()}
	s.Open = &Opener{
		setup: setup, layers: s.Layers, training: s.Training, document: s.Document, stored: s.Stored,
		lane: opening, changed: s.changed, guard: s.guard, install: s.install,
	}
	return s
}

// Activity returns the most pressing of the short jobs under way, or the zero value.
func (s *Session) Activity() worker.Activity {
	for _, lane := range s.lanes {
		if lane.Busy() {
			return lane.Activity
		}
	}
	return worker.Activity{}
}

// Warnings returns the warnings of the input, of its WBP and of training, each once.
func (s *Session) Warnings() (warnings []string) {
	var ofInput []string
	if s.Input != nil {
		ofInput = s.Input.Warnings
	} else if stored := s.Layers.stored(); stored != nil && stored.Record != nil {
		ofInput = stored.Record.Warnings
	}
	for _, warning := range slices.Concat(ofInput, s.baselines.warnings, s.Training.warnings) {
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// changed starts whatever work the new state calls for, and tells the window.
func (s *Session) changed() {
	s.Masks.follow()
	s.Segmentations.follow()
	s.Training.relabel()
	s.Training.reapply()
	s.baselines.iterate()
	s.Strengths.follow()
	s.Checks.follow()
	s.Stored.follow(s.Open.lane.Pending())
	if s.Training.Outcome != nil || s.Training.Running() {
		s.Parts.follow(s.Training.Result())
	} else {
		s.Parts.follow(s.Stored.splittable())
	}
	s.Comparer.follow(s.Layers.Shown(), s.Layers.Get(s.Layers.Truth), s.hooks.Changed)
	if !s.baselines.projecting.Busy() { // The forecast includes the memory of the finished WBP.
		s.Forecast.follow(&s.Setup, s.Layers.Baseline(), s.hooks.Changed)
	}
	s.hooks.Changed()
}

func (s *Session) fail(err error) {
	s.changed()
	s.hooks.Failed(err)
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
	s.Forecast.forget()
	s.Training.drop()
	s.Points.Drop()
	s.Masks.drop()
	s.Segmentations.All = nil
	s.Document.viewToRestore = nil
	s.Document.Path = ""
	*s.Layers = Layers{setup: &s.Setup, parts: s.Parts, changed: s.changed}
	s.Setup = Setup{Settings: s.carried(), Model: s.Model, Disagreement: s.Disagreement, initial: s.initial}
	s.queued = queued{}
	s.Stored.drop()
}

// guard calls proceed. If loss describes work that would be lost, it asks the user first.
func (s *Session) guard(loss string, proceed func()) {
	if loss != "" {
		s.hooks.Confirm(loss, proceed)
		return
	}
	proceed()
}

// Quit calls proceed, after asking if that would lose something. Work that the user discards here isn't offered for resuming later.
func (s *Session) Quit(proceed func()) {
	s.guard(s.Document.AtRisk(), func() {
		s.Recovery.drop()
		s.Points.Leave()
		proceed()
	})
}

// Feed gives a view the layers, mask, segmentations and points that it is to show.
func (s *Session) Feed(view *viewer.State) {
	var shown [2]*viewer.Layer
	view.Extras = [2]viewer.Extra{}
	view.Mask = s.Masks.Shown()
	view.Segmentations = s.Segmentations.shown()
	for side, layer := range s.Layers.Shown() {
		if layer != nil {
			shown[side] = layer.Viewed()
			view.Extras[side] = viewer.Extra{Disagreement: layer.Disagreement.Viewed(), Blend: s.Strengths.Blend(layer)}
		}
	}
	view.Follow(s.Layers.anchor().Viewed(), shown)
	view.Markers = s.Points.Follow(s.Layers.pointSpace(view.Anchor))
	s.Document.view = view
	if saved := s.Document.viewToRestore; saved != nil && s.Points.Ready() {
		view.Restore(*saved)
		s.Document.viewToRestore = nil
	}
	view.Overlay.Layer = nil
	if over := s.Layers.Get(view.Overlay.ID); over != nil && over.Blocks == nil && !s.SetAside(over) {
		view.Overlay.Layer = over.Viewed()
	}
}
