package recon

import (
	"maps"
	"slices"
)

// Relabelled returns the model as if it had been trained on voxels of another size, where the size
// that it knows is the one that proved wrong. Sizes are in Å, and 0 if unknown.
func (m *Model) Relabelled(wrong, right float64) *Model {
	if m == nil || m.header.VoxelSize != wrong {
		return m
	}
	relabelled := *m
	relabelled.header.VoxelSize = right
	return &relabelled
}

// WithTrainingOf is for a run that applied an earlier run's network again, at another strength. It
// returns the record of one run that did both.
func (r *Record) WithTrainingOf(earlier *Record) *Record {
	if r == nil || earlier == nil {
		return r
	}
	both := *r
	both.Started, both.Epochs, both.KeptEpoch = earlier.Started, earlier.Epochs, earlier.KeptEpoch
	both.Settings = earlier.Settings
	both.Settings.Strength, both.Settings.Origin = r.Settings.Strength, r.Settings.Origin
	if seconds, trained := earlier.StageSeconds[StageTrain]; trained {
		both.Seconds, both.StageSeconds = r.Seconds+seconds, map[Stage]float64{StageTrain: seconds}
		maps.Copy(both.StageSeconds, r.StageSeconds)
	}
	isRepeated := func(warning string) bool { return slices.Contains(r.Warnings, warning) }
	both.Warnings = slices.Concat(r.Warnings, slices.DeleteFunc(slices.Clone(earlier.Warnings), isRepeated))
	if r.Provenance != nil && earlier.Provenance != nil {
		both.Provenance = new(*r.Provenance)
		both.Provenance.Model, both.Provenance.Continue = earlier.Provenance.Model, earlier.Provenance.Continue
	}
	return &both
}
