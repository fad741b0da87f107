package session

import (
	"slices"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// relabel gives refined volumes the WBP's voxel size and origin, where nothing else has changed.
func (t *Training) relabel() {
	baseline := t.layers.Baseline()
	if baseline == nil || len(t.setup.Changes(baseline)) > 0 {
		return
	}
	for i, layer := range t.layers.All {
		if !layer.Refined || t.setup.Changes(layer).Reach() != setting.ReachHeader {
			continue
		}
		t.layers.All[i] = t.setup.relabelled(layer, baseline)
		if before := t.Outcome; before != nil && before.layer == layer {
			after := *before
			after.layer, after.origin, after.model, after.volumeKept = t.layers.All[i], t.setup.Input.Origin, t.relabelledModel(), false
			t.Outcome = &after
		}
	}
}

// relabelled shares its voxels with the layer.
func (s *Setup) relabelled(layer, baseline *Layer) *Layer {
	changed, volume := *layer, *baseline.Volume
	volume.Data = layer.Volume.Data
	changed.Volume, changed.made = &volume, s.withPresentHeader(layer.made)
	if layer.Disagreement != nil {
		changed.Disagreement = s.relabelled(layer.Disagreement, baseline)
	}
	if layer.Record != nil {
		record := *layer.Record
		record.VoxelSize, record.Settings.Origin, record.Provenance = volume.VoxelSize, s.Settings.Origin, s.withPresentHeader(record.Provenance)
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
	made.Inputs, made.Settings.Origin = s.Input.stamps, s.Settings.Origin
	return made
}

// relabelledModel is the result's network, with the input's voxel size if it was trained on that input.
func (t *Training) relabelledModel() *recon.Model {
	outcome := t.Outcome
	if outcome.Applied {
		return outcome.model
	}
	return outcome.model.Relabelled(outcome.layer.Volume.VoxelSize, t.setup.Input.Samples().VoxelSize)
}

// reapply applies the result's network again, if only what acts after training has changed.
func (t *Training) reapply() {
	outcome := t.Outcome
	if outcome == nil || outcome.model == nil || t.replacing() {
		return
	}
	now := t.setup.refining(outcome.Applied)
	switch {
	case outcome.layer.made.Changes(now).Reach() != setting.ReachVolume:
		t.lane.Cancel()
		t.Phase, t.reapplies = Idle, false
	case t.reapplies && t.made.Changes(now).Reach() < setting.ReachVolume: // It is under way, or has failed.
	default:
		job := t.setup.refiningJob()
		job.Model, job.Disagreement = t.relabelledModel(), t.setup.Disagreement || outcome.layer.Disagreement != nil
		t.reapplies = true
		t.launch(job, now, nothingToNote)
	}
}

// withTrainingOf completes the outcome of applying an earlier one's network again.
func (o *Outcome) withTrainingOf(earlier *Outcome) {
	o.training, o.Took, o.Applied, o.networkKept = earlier.training, earlier.Took, earlier.Applied, earlier.networkKept
	o.layer.Record = o.layer.Record.WithTrainingOf(earlier.layer.Record)
	if record := o.layer.Record; record != nil && earlier.layer.Record != nil && earlier.layer.Record.Provenance == nil {
		record.Provenance = o.layer.made // A record of format 1 doesn't say what training started from.
	}
}
