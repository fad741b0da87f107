// Package session holds what a window has open, and runs its background jobs.
// It imports no toolkit.
//
// A [Session] belongs to the interface's goroutine. Workers get copies of what
// they need, and their results come back through the pool, so there are no locks.
package session

import (
	"context"
	"slices"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/background"
	"github.com/unwedge/unwedge/viewer/render"
)

// Runner does a job, as [recon.Run] does.
type Runner func(context.Context, recon.Job) (*recon.Result, error)

// Hooks are how a session speaks to its window.
type Hooks struct {
	Changed func()
	Failed  func(error)
	Opened  func(path string)
	// Confirm asks before something is lost, and calls proceed if the user agrees.
	Confirm func(loss string, proceed func())
}

// Session is the data, settings and results of one window. Its fields are for
// reading; its methods change them and then call Hooks.Changed.
type Session struct {
	Input    *Input // nil until a tilt series is open
	Settings recon.Settings
	Layers   []*Layer
	Sides    [2]string // the names of the two layers to compare, which need not exist yet
	Truth    string    // the name of the layer that scores are taken against, if any

	Training   Training
	Comparison Comparison
	Warnings   []string

	hooks Hooks
	pool  *background.Pool
	run   Runner

	opening, projecting, training, comparing, saving *background.Lane

	compared    [3]*Layer // the sides and the truth of the latest comparison asked for
	openingName string
	saveQueue   []background.Task
}

// New returns an empty session.
func New(pool *background.Pool, run Runner, settings recon.Settings, hooks Hooks) *Session {
	return &Session{
		Settings: settings, hooks: hooks, pool: pool, run: run,
		opening: pool.NewLane(), projecting: pool.NewLane(), training: pool.NewLane(),
		comparing: pool.NewLane(), saving: pool.NewLane(),
	}
}

func (s *Session) changed() {
	s.compare()
	s.hooks.Changed()
}

func (s *Session) fail(err error) {
	s.changed()
	s.hooks.Failed(err)
}

// Activity words the short job that is under way, if any.
func (s *Session) Activity() string {
	switch {
	case s.opening.Busy():
		return "Opening " + s.openingName
	case s.saving.Busy():
		return "Saving"
	case s.projecting.Busy():
		return "Back-projecting"
	}
	return ""
}

// AtRisk words what closing the session would lose, or is empty.
func (s *Session) AtRisk() string {
	switch {
	case s.saving.Busy():
		return "An export is still being written."
	case s.Training.Running():
		return "DeepDeWedge is still running, and its work will be lost."
	case s.Training.unsaved:
		return "The refined volume has not been exported, and will be lost."
	}
	return ""
}

// Guard calls proceed, after asking if that would lose something.
func (s *Session) Guard(proceed func()) {
	if loss := s.AtRisk(); loss != "" {
		s.hooks.Confirm(loss, proceed)
		return
	}
	proceed()
}

// Configure changes the settings, and redoes the WBP if they bear on it.
func (s *Session) Configure(change func(*recon.Settings)) {
	before, settings := s.Settings, s.Settings
	settings.Exclude = slices.Clone(settings.Exclude)
	change(&settings)
	if err := settings.Check(); err != nil {
		s.fail(err)
		return
	}
	s.Settings = settings
	if s.Input != nil && (settings.Filter != before.Filter || !sameGeometry(settings, before)) {
		s.backProject()
	}
	s.changed()
}

func sameGeometry(a, b recon.Settings) bool {
	return a.Thickness == b.Thickness && a.FlipAngles == b.FlipAngles && slices.Equal(a.Exclude, b.Exclude)
}

// Excluded tells whether a view, counted from 0, is left out.
func (s *Session) Excluded(view int) bool {
	return slices.Contains(s.Settings.Exclude, view) || slices.Contains(s.Input.Series.Excluded, view)
}

// CanToggleView tells whether the user may exclude or restore a view now.
func (s *Session) CanToggleView(view int) bool {
	return s.Input != nil && !s.Training.Running() && !slices.Contains(s.Input.Series.Excluded, view)
}

// ToggleView excludes a view, or restores it.
func (s *Session) ToggleView(view int) {
	if !s.CanToggleView(view) {
		return
	}
	s.Configure(func(settings *recon.Settings) {
		if at, found := slices.BinarySearch(settings.Exclude, view); found {
			settings.Exclude = slices.Delete(settings.Exclude, at, at+1)
		} else {
			settings.Exclude = slices.Insert(settings.Exclude, at, view)
		}
	})
}

// UsedAngles lists the angles of the views that are not excluded.
func (s *Session) UsedAngles() []float64 {
	var angles []float64
	for view, angle := range s.Input.Series.Angles {
		if !s.Excluded(view) {
			angles = append(angles, angle)
		}
	}
	return angles
}

// measuredRange is the part of Fourier space that the settings measure.
func (s *Session) measuredRange() render.TiltRange {
	angles := s.UsedAngles()
	if len(angles) < 2 {
		return render.TiltRange{}
	}
	low, high := recon.MeasuredRange(angles)
	if s.Settings.FlipAngles {
		low, high = -high, -low
	}
	return render.TiltRange{Low: low, High: high}
}

// job is the current series and settings as a job.
func (s *Session) job(method recon.Method) recon.Job {
	job := recon.Job{Series: s.Input.Series, Settings: s.Settings}
	job.Settings.Method = method
	return job
}

func (s *Session) backProject() {
	job, measured := s.job(recon.MethodWBP), s.measuredRange()
	s.projecting.Submit(func(ctx context.Context) func() {
		var warnings []string
		job.OnWarning = func(warning string) { warnings = append(warnings, warning) }
		result, err := s.run(ctx, job)
		var layer *Layer
		if err == nil {
			layer = newLayer(NameWBP, result.Volume, result.Label, measured)
		}
		return func() {
			switch {
			case ctx.Err() != nil:
				s.changed()
			case err != nil:
				// A WBP of other settings must not pass for this one.
				s.remove(func(layer *Layer) bool { return layer.Name == NameWBP })
				s.fail(err)
			default:
				s.Warnings = slices.Concat(job.Series.Warnings, warnings)
				s.put(layer)
				s.changed()
			}
		}
	})
}
