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

// Record says how a result was made, and holds the evidence by which it can be judged without a truth.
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
	Volume     *VolumeStamp `json:"volume,omitempty"` // set when the volume is saved
	Provenance *Provenance  `json:"provenance,omitempty"`
	// Command makes the same volume again, from the folder of the record's file. It is set when the record is saved.
	Command string `json:"command,omitempty"`
}

// VolumeStamp ties a record to the volume beside it.
type VolumeStamp struct {
	Name   safefile.Path `json:"name"`
	Digest string        `json:"digest"` // of its samples, so that a header may be edited
}

func newRecord(p plan) *Record {
	l := p.layout
	r := &Record{
		Format: RecordFormat, Version: Version, Started: time.Now().UTC().Truncate(time.Second), Inputs: []string{},
		Settings: p.settingsInEffect(), Seed: p.Settings.Seed, Measured: [2]float64{l.Measured.Low, l.Measured.High},
		Size: [3]int{l.Region.Width, l.Region.Height, l.Thickness}, VoxelSize: l.VoxelSize,
		StageSeconds: map[Stage]float64{}, Provenance: new(p.Provenance()),
	}
	var opened Report
	if series := p.Series; series != nil {
		opened = series.Report
		r.Preparation = series.Steps
		r.Alignment, r.Position = series.Alignment, series.Position
	} else {
		opened = p.Tomograms.Report
	}
	r.Warnings = slices.Clone(opened.Warnings)
	for _, source := range opened.Sources {
		r.Inputs = append(r.Inputs, source.String())
	}
	if path := p.ModelPath; path != "" {
		r.Inputs = append(r.Inputs, Source{Path: path, Taken: "the model"}.String())
	}
	if path := p.MaskPath; path != "" {
		r.Inputs = append(r.Inputs, Source{Path: path, Taken: "the mask"}.String())
	}
	return r
}

// settingsInEffect returns the settings with their defaults filled in.
func (p plan) settingsInEffect() Settings {
	s := p.Settings
	s.Method = p.method()
	s.Filter = cmp.Or(s.Filter, FilterIMOD)
	s.Thickness = p.layout.Thickness
	s.Threads = cmp.Or(s.Threads, runtime.GOMAXPROCS(0))
	if n := p.network; s.Method == MethodDeepDeWedge {
		s.Preset = cmp.Or(s.Preset, PresetStandard)
		s.Device = cmp.Or(s.Device, "cpu")
		s.Recipe = recipeOf(n.Design)
		s.Network, s.Channels, s.Depth, s.Patch = Network(n.Kind), n.Channels, n.Depth, n.Patch
		s.Steps, s.Batch, s.LearningRate = n.Training.Steps, n.Training.Batch, n.Training.Rate
	}
	return s
}

// WithTrainingOf joins the record of a run that applied a network again, at another strength, with that of
// the earlier run which trained it. The result reads as if one run had done both.
func (r *Record) WithTrainingOf(earlier *Record) *Record {
	if r == nil || earlier == nil {
		return r
	}
	both := *r
	both.Started = earlier.Started
	both.Epochs, both.KeptEpoch = earlier.Epochs, earlier.KeptEpoch
	both.Settings = earlier.Settings
	both.Settings.Strength, both.Settings.Origin = r.Settings.Strength, r.Settings.Origin
	if seconds, trained := earlier.StageSeconds[StageTrain]; trained {
		both.Seconds += seconds
		both.StageSeconds = map[Stage]float64{StageTrain: seconds}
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
