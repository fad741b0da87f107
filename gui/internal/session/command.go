package session

import (
	"path/filepath"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
)

// Stem is the open file's name without its endings, to name exports after.
func (s *Session) Stem() string {
	path := s.CurrentFile()
	if path == "" {
		return "demo"
	}
	return stemOf(path)
}

func stemOf(path string) string {
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".bz2")
	return record.Unprintable.ReplaceAllString(strings.TrimSuffix(name, filepath.Ext(name)), "_")
}

// Command is the unwedge-cli line that makes the refined volume with the current settings. If the
// result's network was trained further, it has a line for each run.
func (s *Session) Command() string {
	made, last := s.refining(!s.trains()), s.Training.made
	if result := s.Training.Result(); result != nil && result.Record != nil && result.Record.Provenance != nil {
		last = *result.Record.Provenance
	}
	if s.trains() {
		made.Earlier = last.Earlier
	}
	if s.Model != nil {
		made.ModelPath = safefile.Path(s.Model.Path)
	}
	if s.Mask != nil {
		made.MaskPath = safefile.Path(s.Mask.Path)
	}
	var prefix string
	if made.Inputs.Opened == "" {
		prefix, made = "unwedge-cli simulate -o demo; ", onDemoFiles(made)
	}
	stem := filepath.Join(filepath.Dir(string(made.Inputs.Opened)), s.Stem())
	return prefix + record.CommandLine(made, record.CommandOutputs{Volume: stem + "_ddw.mrc", WBP: stem + "_wbp.mrc"}, record.LocalShell())
}

func onDemoFiles(made recon.Provenance) recon.Provenance {
	made.Inputs.Opened = safefile.Path(filepath.Join("demo", "tilt_series.mrc"))
	if made.Earlier != nil {
		made.Earlier = new(onDemoFiles(*made.Earlier))
	}
	return made
}

// trains tells whether the command trains, as it does unless there is a model that no run has trained from.
func (s *Session) trains() bool {
	made := s.Training.made
	if result := s.Training.Result(); result != nil {
		made = *result.made
	}
	return s.Model == nil || made.Continue == s.Model.digest
}
