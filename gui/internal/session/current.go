package session

import (
	"fmt"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// Outdated is the error for exporting a volume that the present data and settings would no longer give.
type Outdated struct {
	Layer   *Layer
	Changes setting.Changes
}

func (o *Outdated) Error() string {
	remedy := "wait until it has been made again"
	switch {
	case o.Layer.Earlier:
		remedy = "restore the data and the settings that made it"
	case o.Layer.Path != "":
		remedy = "do the series again in the queue"
	case o.Layer.made.Settings.Method == recon.MethodDeepDeWedge && o.Changes.Reach() == setting.ReachTraining:
		remedy = "refine again, or restore the data and the settings that made it"
	}
	return fmt.Sprintf("%s is out of date, since %s; %s", o.Layer.ID, o.Changes, remedy)
}

// provenance returns the provenance that a volume would have if it were made now by a method, with no model.
func (s *Setup) provenance(method recon.Method) recon.Provenance {
	now := recon.Provenance{Inputs: s.Input.stamps, Settings: s.job(method).Settings}
	if s.Mask != nil {
		now.Mask = s.Mask.digest
	}
	return now
}

// refining returns the provenance of a run that applies the open model, or else trains from it. A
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

// Changes lists the data and settings that have changed since a layer was made. It is empty if the layer is current.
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
	then.Settings.Method = recon.MethodWBP
	then.Settings.Filter = now.Settings.Filter
	then.Settings.HoldOut = false
	if changes := then.Changes(now); changes.Reach() > setting.ReachHeader {
		return changes
	}
	return nil
}

// SetAside reports whether a layer is hidden because it was made from other data, or in another
// geometry, than the present WBP. The layer comes back when those are restored.
func (s *Setup) SetAside(layer *Layer) bool {
	// The WBP itself stays on screen until the new one is ready.
	return layer != nil && layer.made != nil && s.Input != nil && layer.ID != LayerWBP && s.dataChanges(layer) != nil
}
