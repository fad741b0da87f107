package session

import (
	"slices"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// relabel gives refined volumes the WBP's voxel size and origin, if nothing but those has changed since they were made.
func (t *Training) relabel() {
	baseline := t.layers.Baseline()
	if baseline == nil || len(t.setup.Changes(baseline)) > 0 {
		return
	}
	for i, layer := range t.layers.All {
		if !isOwnRefined(layer) || t.setup.Changes(layer).Reach() != setting.ReachHeader {
			continue
		}
		t.layers.All[i] = t.setup.relabelled(layer, baseline)
		if before := t.Outcome; before != nil && before.layer == layer {
			after := *before
			after.layer = t.layers.All[i]
			after.origin = t.setup.Input.Origin
			after.model = t.relabelledModel()
			after.volumeKept = false
			t.Outcome = &after
		}
	}
}

// relabelled returns a copy of a layer with the baseline's header and an updated record. The copy shares the layer's voxels.
func (s *Setup) relabelled(layer, baseline *Layer) *Layer {
	changed := *layer
	volume := *baseline.Volume
	volume.Data = layer.Volume.Data
	changed.Volume = &volume
	changed.made = s.withPresentHeader(layer.made)
	if layer.Disagreement != nil {
		changed.Disagreement = s.relabelled(layer.Disagreement, baseline)
	}
	if layer.Record != nil {
		record := *layer.Record
		record.VoxelSize = volume.VoxelSize
		record.Settings.Origin = s.Settings.Origin
		record.Provenance = s.withPresentHeader(record.Provenance)
		record.Inputs = nil
		for _, source := range s.Input.Sources {
			record.Inputs = append(record.Inputs, source.String())
		}
		ofOpening := func(warning string) bool {
			return slices.Contains(s.Input.formerWarnings, warning) || slices.Contains(s.Input.Warnings, warning)
		}
		record.Warnings = slices.Concat(s.Input.Warnings, slices.DeleteFunc(slices.Clone(record.Warnings), ofOpening))
		changed.Record = &record
	}
	return &changed
}

func (s *Setup) withPresentHeader(made *recon.Provenance) *recon.Provenance {
	if made == nil {
		return nil
	}
	made = new(*made)
	made.Inputs = s.Input.stamps
	made.Settings.Origin = s.Settings.Origin
	return made
}

// relabelledModel returns the result's network, with the input's voxel size if it was trained on that input.
func (t *Training) relabelledModel() *recon.Model {
	outcome := t.Outcome
	if outcome.Applied {
		return outcome.model
	}
	return outcome.model.Relabelled(outcome.layer.Volume.VoxelSize, t.setup.Input.Samples().VoxelSize)
}

// reapply applies the result's network again if the only changed settings are ones that act after training, such as the strength.
func (t *Training) reapply() {
	outcome := t.Outcome
	if outcome == nil || outcome.model == nil || t.replacing() {
		return
	}
	now := t.setup.refining(outcome.Applied)
	switch {
	case outcome.layer.made.Changes(now).Reach() != setting.ReachVolume:
		t.lane.Cancel()
		t.Phase = Idle
		t.reapplies = false
	case t.reapplies && t.made.Changes(now).Reach() < setting.ReachVolume: // The same job is under way, or has failed.
	default:
		job := t.setup.refiningJob()
		job.Model = t.relabelledModel()
		job.Disagreement = t.setup.Disagreement || outcome.layer.Disagreement != nil
		t.reapplies = true
		t.launch(job, now, nothingToNote)
	}
}

// withTrainingOf copies the facts about training from an earlier outcome, whose network was applied again to make this one.
func (o *Outcome) withTrainingOf(earlier *Outcome) {
	o.training = earlier.training
	o.Took = earlier.Took
	o.Applied = earlier.Applied
	o.networkKept = earlier.networkKept
	o.layer.Record = o.layer.Record.WithTrainingOf(earlier.layer.Record)
	if record := o.layer.Record; record != nil && earlier.layer.Record != nil && earlier.layer.Record.Provenance == nil {
		record.Provenance = o.layer.made // A record of format 1 doesn't say what training started from.
	}
}
