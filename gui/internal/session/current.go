package session

import (
	"context"
	"fmt"
	"reflect"

	"github.com/unwedge/unwedge/recon"
)

// Outdated refuses to export a volume that the present data and settings wouldn't give.
type Outdated struct {
	Layer   *Layer
	Changes recon.Changes
}

func (o *Outdated) Error() string {
	remedy := "wait until it has been made again"
	switch {
	case o.Layer.Path != "":
		remedy = "do the series again in the queue"
	case o.Layer.made.Settings.Method == recon.MethodDeepDeWedge && o.Changes.Reach() == recon.ReachTraining:
		remedy = "refine again, or go back to what made it"
	}
	return fmt.Sprintf("%s is out of date, since %s; %s", o.Layer.Name, o.Changes, remedy)
}

// provenance is what a method would make its volume from now, with no model.
func (s *Session) provenance(method recon.Method) recon.Provenance {
	now := recon.Provenance{Inputs: s.Input.stamps, Settings: s.job(method).Settings}
	if s.Mask != nil {
		now.Mask = s.Mask.digest
	}
	return now
}

// refining is the provenance of a run that applies the open model, or else trains from it. A
// network that is trained further keeps the model that its first run started from.
func (s *Session) refining(applies bool) recon.Provenance {
	now := s.provenance(recon.MethodDeepDeWedge)
	switch {
	case s.Model == nil:
	case applies:
		now.Model = s.Model.digest
	default:
		now.Continue = s.Model.digest
	}
	return now
}

// Changes lists what has changed since a layer was made. It is empty for one that is current.
func (s *Session) Changes(layer *Layer) recon.Changes {
	switch {
	case layer == nil || layer.made == nil || s.Input == nil:
		return nil
	case layer.Path != "":
		return s.dataChanges(layer)
	case layer.made.Settings.Method == recon.MethodDeepDeWedge:
		return layer.made.Changes(s.refining(layer.made.Model != ""))
	}
	return layer.made.Changes(s.provenance(layer.made.Settings.Method))
}

// dataChanges lists the changes since a layer was made, if they alter the voxels of the WBP too.
func (s *Session) dataChanges(layer *Layer) recon.Changes {
	now := s.provenance(recon.MethodWBP)
	then := recon.Provenance{Inputs: layer.made.Inputs, Settings: layer.made.Settings}
	then.Settings.Method, then.Settings.Filter, then.Settings.HoldOut = recon.MethodWBP, now.Settings.Filter, false
	if changes := then.Changes(now); changes.Reach() > recon.ReachHeader {
		return changes
	}
	return nil
}

// SetAside tells whether a layer is kept off the screen, since it is of other data or another
// geometry than the WBP that would lie beside it. It comes back if those do.
func (s *Session) SetAside(layer *Layer) bool {
	// The WBP itself stays until its successor is ready.
	return layer != nil && layer.made != nil && s.Input != nil && layer.Name != NameWBP && s.dataChanges(layer) != nil
}

// Stale tells whether the present data and settings would give another result.
func (s *Session) Stale() bool { return len(s.Changes(s.Result())) > 0 }

// CanRestore tells whether the result was made with other settings, which can be had back. A file that has changed can't.
func (s *Session) CanRestore() bool {
	if !s.Stale() {
		return false
	}
	made := s.Result().made
	now := s.refining(made.Model != "")
	now.Inputs = made.Inputs
	return len(made.Changes(now)) > 0 || !reflect.DeepEqual(s.Training.Outcome.origin, s.Input.Origin)
}

// Restore goes back to the settings, the mask and the model that made the result.
func (s *Session) Restore() {
	if !s.CanRestore() {
		return
	}
	outcome := s.Training.Outcome
	restore := func() {
		s.Mask, s.Model = outcome.mask, outcome.opened
		s.Configure(func(settings *recon.Settings) {
			made := outcome.layer.made.Settings
			made.Method, made.Filter = settings.Method, settings.Filter
			*settings = withDefaults(onThisMachine(made, *settings))
		})
	}
	if reflect.DeepEqual(outcome.origin, s.Input.Origin) {
		restore()
		return
	}
	s.load(outcome.origin.Name(), func(ctx context.Context, h *haul) error {
		h.adjust = restore
		return h.addInput(ctx, outcome.origin)
	})
}
