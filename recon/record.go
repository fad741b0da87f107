package recon

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/evidence"
)

// RecordFormat is the version of the records that are written now.
const RecordFormat = 2

// Record says how a result was made, and what speaks for it with no truth at hand.
type Record struct {
	Format  int       `json:"format"`
	Version string    `json:"version"` // of Unwedge
	Started time.Time `json:"started"`

	Inputs      []string `json:"inputs"`                // each file, and what was taken from it
	Preparation []string `json:"preparation,omitempty"` // what was done to the views
	Settings    Settings `json:"settings"`              // with the defaults filled in
	Seed        uint64   `json:"seed"`
	Size        [3]int   `json:"size"`                // x, y, z
	VoxelSize   float64  `json:"voxelSize,omitempty"` // Å
	// Measured is the range of tilts that the views in use cover, in degrees.
	Measured [2]float64 `json:"measured"`

	Seconds      float64           `json:"seconds"`
	StageSeconds map[Stage]float64 `json:"stageSeconds"`
	Warnings     []string          `json:"warnings,omitempty"`

	evidence.Evidence

	// Records of format 1 lack these.
	Volume     *VolumeStamp `json:"volume,omitempty"` // set when it is saved
	Provenance *Provenance  `json:"provenance,omitempty"`
	// Command makes the same volume again, from the folder of the record's file. It too is set when that is saved.
	Command string `json:"command,omitempty"`
}

// VolumeStamp ties a record to the volume beside it.
type VolumeStamp struct {
	Name   safefile.Path `json:"name"`
	Digest string        `json:"digest"` // of its samples, so that a header may be edited
}

func (t *task) openRecord() *Record {
	r := &Record{
		Format: RecordFormat, Version: Version, Started: time.Now().UTC().Truncate(time.Second), Inputs: []string{},
		Settings: t.settingsInEffect(), Seed: t.job.Settings.Seed, Measured: [2]float64{t.measured.Low, t.measured.High},
		Size: [3]int{t.region.Width, t.region.Height, t.thickness}, VoxelSize: t.input().VoxelSize,
		Provenance: new(t.job.Provenance()),
	}
	var sources []Source
	if series := t.job.Series; series != nil {
		sources, r.Preparation, r.Warnings = series.Sources, series.Steps, slices.Clone(series.Warnings)
	} else {
		sources, r.Warnings = t.job.Tomograms.Sources, slices.Clone(t.job.Tomograms.Warnings)
	}
	for _, source := range sources {
		r.Inputs = append(r.Inputs, source.String())
	}
	if path := t.job.ModelPath; path != "" {
		r.Inputs = append(r.Inputs, Source{path, "the model"}.String())
	}
	if path := t.job.MaskPath; path != "" {
		r.Inputs = append(r.Inputs, Source{path, "the mask"}.String())
	}
	if t.held != nil {
		r.HeldOut = &evidence.HeldOut{Views: t.held.kept, Angles: t.held.geometry.Angles}
	}
	return r
}

func (t *task) settingsInEffect() Settings {
	s, p := t.job.Settings, t.plan
	s.Method, s.Filter = cmp.Or(s.Method, MethodDeepDeWedge), cmp.Or(s.Filter, FilterIMOD)
	s.Thickness, s.Threads = t.thickness, cmp.Or(s.Threads, runtime.GOMAXPROCS(0))
	if s.Method == MethodDeepDeWedge {
		s.Preset, s.Device, s.Recipe = cmp.Or(s.Preset, PresetStandard), cmp.Or(s.Device, DeviceCPU), p.recipe()
		s.Network, s.Channels, s.Depth, s.Patch = Network(p.Kind), p.Channels, p.Depth, p.Patch
		s.Steps, s.Batch, s.LearningRate = p.training.Steps, p.training.Batch, p.training.Rate
	}
	return s
}

func (t *task) closeRecord(result *Result) *Record {
	t.clock.enter("")
	r := t.record
	r.Seconds, r.StageSeconds = time.Since(t.clock.started).Seconds(), t.clock.seconds
	if result.Model != nil {
		r.Steps, r.Provenance.Stopped = result.Model.Steps(), t.job.Model == nil && t.job.Control.isFinished()
	}
	if r.HeldOut != nil && r.Settings.Method == MethodWBP {
		r.HeldOut.Result = r.HeldOut.WBP
	}
	return r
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
		both.Provenance = new(*earlier.Provenance)
		both.Provenance.Inputs = r.Provenance.Inputs
		both.Provenance.Settings.Strength, both.Provenance.Settings.Origin = r.Provenance.Settings.Strength, r.Provenance.Settings.Origin
	}
	return &both
}
