package session

import (
	"reflect"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// consent is the user's agreement to give up some work for one file. The work stays until that file has been read, and the
// agreement holds for another try at the file, as with the options that overcome an [Obstacle].
type consent struct {
	path string
	work workState
}

// workState tells the work that the user gave up from any that they have done since.
type workState struct {
	project    project.Project // without its points
	pointEdits int
	mask       *Mask
	run        *recon.Control // of the latest run, which stays the same work when it finishes
}

func (d *Document) workState() workState {
	state := workState{project: d.describe(), pointEdits: d.points.Edits, mask: d.setup.Mask, run: d.training.control}
	state.project.Saved = picks.Saved{}
	return state
}

// holds reports whether there is a consent, and no work has been done since.
func (c *consent) holds(now workState) bool {
	return c != nil && c.work.run == now.run && c.work.pointEdits == now.pointEdits && c.work.mask == now.mask &&
		reflect.DeepEqual(c.work.project, now.project)
}

// unasked ends a reading before its slow part, since the user must first agree to a loss. The reading then starts again.
type unasked struct{ path string }

func (u *unasked) Error() string { return u.path + ": opening it would lose unsaved work" }

// stakes tells a worker what its reading could cost the user.
type stakes struct {
	unsaved bool              // There is work to lose, and the user hasn't yet agreed to that.
	open    *Origin           // of the open input, if any
	run     *recon.Provenance // of the run that is under way, if any
	consent *consent          // the one that holds, if any
	agreed  bool              // The consent is for this reading.
}

func (o *Opener) stakes() stakes {
	s := stakes{unsaved: o.document.AtRisk() != ""}
	if o.setup.Input != nil {
		s.open = new(o.setup.Input.Origin)
	}
	if o.training.replacing() {
		s.run = new(o.training.made)
	}
	if o.consent.holds(o.document.workState()) {
		s.consent = o.consent
	}
	return s
}

// makeRoom comes before the reading of a file that will replace the open work. It fails if the user must be asked first.
func (s *stakes) makeRoom(path string) error {
	if !s.unsaved {
		return nil
	}
	if s.consent == nil || s.consent.path != path {
		return &unasked{path}
	}
	s.unsaved = false
	s.agreed = true
	return nil
}

// makeRoomFor is makeRoom for an input. No question is needed for one that is sure to fail, or that keeps the open work.
func (s *stakes) makeRoomFor(origin Origin) error {
	if !s.unsaved {
		return nil
	}
	path, options := origin.Path, origin.Options
	if origin.Tomograms != nil {
		options = *origin.Tomograms
	} else if path != "" {
		stack, err := recon.Probe(path, options)
		if err != nil {
			return &Obstacle{Origin: origin, Cause: err}
		}
		path = stack
	}
	if s.isOpen(path) && !s.endsRun(options) {
		return nil
	}
	return s.makeRoom(origin.Path)
}

func (s *stakes) isOpen(path string) bool { return s.open != nil && s.open.Path == path }

// endsRun reports whether new options for the open input are sure to outdate the run. Other files show that only once they are read.
func (s *stakes) endsRun(options recon.OpenOptions) bool {
	if s.run == nil {
		return false
	}
	for _, path := range recon.Table(&options, nil).Files() {
		*path = ""
	}
	now := *s.run
	now.Inputs.Options = options
	if options.Bin != 0 {
		now.Inputs.Bin = options.Bin
	}
	return s.run.Changes(now).Reach() == setting.ReachTraining
}

// ask asks before the loss of the open work for a file, and calls proceed if the user saves that work or gives it up.
func (o *Opener) ask(path string, proceed func()) {
	o.guard(o.document.AtRisk(), func() {
		o.consent = &consent{path: path, work: o.document.workState()}
		proceed()
	})
}

// take installs what was read. It asks only about a loss that couldn't be foreseen, such as that of work done during the reading.
func (o *Opener) take(got loaded) {
	var loss string
	switch open := o.setup.Input; {
	case got.agreed && got.consent.holds(o.document.workState()):
	case got.replaces(open):
		loss = o.document.AtRisk()
	case got.preparesAgain(open) && o.training.outdatedBy(got.input):
		loss = runLoss
	case got.mask != nil:
		loss = o.setup.Mask.loss()
	}
	o.guard(loss, func() {
		o.consent = nil
		o.install(got)
	})
}
