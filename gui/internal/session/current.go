package session

import (
	"fmt"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// Outdated refuses to export a volume that the present data and settings wouldn't give.
type Outdated struct {
	Layer   *Layer
	Changes setting.Changes
}

func (o *Outdated) Error() string {
	remedy := "wait until it has been made again"
	switch {
	case o.Layer.Earlier:
		remedy = "go back to what made it"
	case o.Layer.Path != "":
		remedy = "do the series again in the queue"
	case o.Layer.made.Settings.Method == recon.MethodDeepDeWedge && o.Changes.Reach() == setting.ReachTraining:
		remedy = "refine again, or go back to what made it"
	}
	return fmt.Sprintf("%s is out of date, since %s; %s", o.Layer.ID, o.Changes, remedy)
}

// provenance is what a method would make its volume from now, with no model.
func (s *Setup) provenance(method recon.Method) recon.Provenance {
	now := recon.Provenance{Inputs: s.Input.stamps, Settings: s.job(method).Settings}
	if s.Mask != nil {
		now.Mask = s.Mask.digest
	}
	return now
}

// refining is the provenance of a run that applies the open model, or else trains from it. A
// network that is trained further keeps the model that its first run started from.
func (s *Setup) refining(applies bool) recon.Provenance {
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
func (s *Setup) Changes(layer *Layer) setting.Changes {
	switch {
	case layer == nil || layer.made == nil || s.Input == nil:
		return nil
	case layer.Path != "", layer.Earlier:
		return s.dataChanges(layer)
	case layer.made.Settings.Method == recon.MethodDeepDeWedge:
		return layer.made.Changes(s.refining(layer.made.Model != ""))
	}
	return layer.made.Changes(s.provenance(layer.made.Settings.Method))
}

// dataChanges lists the changes since a layer was made, if they alter the voxels of the WBP too.
func (s *Setup) dataChanges(layer *Layer) setting.Changes {
	now := s.provenance(recon.MethodWBP)
	then := recon.Provenance{Inputs: layer.made.Inputs, Settings: layer.made.Settings}
	then.Settings.Method, then.Settings.Filter, then.Settings.HoldOut = recon.MethodWBP, now.Settings.Filter, false
	if changes := then.Changes(now); changes.Reach() > setting.ReachHeader {
		return changes
	}
	return nil
}

// SetAside tells whether a layer is kept off the screen, since it is of other data or another
// geometry than the WBP that would lie beside it. It comes back if those do.
func (s *Setup) SetAside(layer *Layer) bool {
	// The WBP itself stays until its successor is ready.
	return layer != nil && layer.made != nil && s.Input != nil && layer.ID != LayerWBP && s.dataChanges(layer) != nil
}
