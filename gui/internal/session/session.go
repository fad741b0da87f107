// Package session holds what a window has open, and runs its background jobs.
// It imports no toolkit.
//
// A [Session] belongs to the interface's goroutine. Workers get copies of what
// they need, and their results come back through the pool, so there are no locks.
package session

import (
	"context"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/background"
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
// reading; its methods change them and then call Hooks.Changed.
type Session struct {
	Input    *Input // nil until there is something to reconstruct
	Settings recon.Settings
	Mask     *Mask  // optional
	Model    *Model // optional
	// Disagreement asks runs for their disagreement, which is slow for a large volume.
	Disagreement bool
	Project      string // the file that was last opened or saved, if any

	Layers []*Layer
	Sides  [2]string // the names of the two layers to compare, which need not exist yet
	Truth  string    // the name of the layer that scores are taken against, if any
	Part   Part      // of the refined volume, to show

	Training    Training
	Forecast    Forecast
	Comparison  Comparison
	Warnings    []string
	Interrupted []Interrupted

	hooks Hooks
	pool  *background.Pool
	run   Runner

	opening, saving, projecting, iterating, parting *chore
	training, comparing, forecasting                *background.Lane

	// What the lanes were last asked for.
	compared   [3]*Layer // the sides and the truth
	forecasted forecastKey
	parted     *Layer
	sirtAsked  bool

	initial recon.Settings // that each input starts from
	kept    snapshot
	queued  queued

	saveQueue      []func()
	recoveryFolder string
	onScreen       onScreen
}

// New returns an empty session.
func New(pool *background.Pool, run Runner, settings recon.Settings, hooks Hooks) *Session {
	s := &Session{
		Settings: withDefaults(settings), initial: settings, hooks: hooks, pool: pool, run: run,
		training: pool.NewLane(), comparing: pool.NewLane(), forecasting: pool.NewLane(),
	}
	s.opening, s.saving, s.projecting, s.iterating, s.parting = s.newChore(), s.newChore(), s.newChore(), s.newChore(), s.newChore()
	return s
}

// changed starts whatever work the new state calls for, and tells the window.
func (s *Session) changed() {
	s.relabel()
	s.reapply()
	s.iterate()
	s.separate()
	s.compare()
	s.forecast()
	s.hooks.Changed()
}

func (s *Session) fail(err error) {
	s.changed()
	s.hooks.Failed(err)
}
