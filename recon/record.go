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

func newRecord(p plan) *Record {
	l := p.layout
	r := &Record{
		Format: RecordFormat, Version: Version, Started: time.Now().UTC().Truncate(time.Second), Inputs: []string{},
		Settings: p.settingsInEffect(), Seed: p.Settings.Seed, Measured: [2]float64{l.Measured.Low, l.Measured.High},
		Size: [3]int{l.Region.Width, l.Region.Height, l.Thickness}, VoxelSize: l.VoxelSize,
		StageSeconds: map[Stage]float64{}, Provenance: new(p.Provenance()),
	}
	var sources []Source
	if series := p.Series; series != nil {
		sources, r.Preparation, r.Warnings = series.Sources, series.Steps, slices.Clone(series.Warnings)
		r.Alignment, r.Position = series.Alignment, series.Position
	} else {
		sources, r.Warnings = p.Tomograms.Sources, slices.Clone(p.Tomograms.Warnings)
	}
	for _, source := range sources {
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

func (p plan) settingsInEffect() Settings {
	s, n := p.Settings, p.network
	s.Method, s.Filter = p.method(), cmp.Or(s.Filter, FilterIMOD)
	s.Thickness, s.Threads = p.layout.Thickness, cmp.Or(s.Threads, runtime.GOMAXPROCS(0))
	if s.Method == MethodDeepDeWedge {
		s.Preset, s.Device, s.Recipe = cmp.Or(s.Preset, PresetStandard), cmp.Or(s.Device, "cpu"), recipeOf(n.Design)
		s.Network, s.Channels, s.Depth, s.Patch = Network(n.Kind), n.Channels, n.Depth, n.Patch
		s.Steps, s.Batch, s.LearningRate = n.Training.Steps, n.Training.Batch, n.Training.Rate
	}
	return s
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
