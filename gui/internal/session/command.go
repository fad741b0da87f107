package session

import (
	"path/filepath"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
)

// Command returns the unwedge-cli line that makes the refined volume with the current settings. If the
// result's network was trained further, it has a line for each run. It is empty if a run's mask is in no file.
func (t *Training) Command() string {
	made := t.setup.refining(!t.trains())
	last := t.made
	if result := t.Result(); result != nil && result.Record != nil && result.Record.Provenance != nil {
		last = *result.Record.Provenance
	}
	if t.trains() {
		made.Earlier = last.Earlier
	}
	if t.setup.Model != nil {
		made.ModelPath = safefile.Path(t.setup.Model.Path)
	}
	if t.setup.Mask != nil {
		made = t.setup.Mask.namedIn(made)
	}
	var prefix string
	if made.Inputs.Opened == "" {
		prefix = "unwedge-cli simulate -o demo; "
		made = onDemoFiles(made)
	}
	stem := filepath.Join(filepath.Dir(string(made.Inputs.Opened)), t.layers.Stem())
	line := record.CommandLine(made, record.CommandOutputs{Volume: stem + "_ddw.mrc", WBP: stem + "_wbp.mrc"}, record.LocalShell())
	if line == "" {
		return ""
	}
	return prefix + line
}

// namedIn returns a provenance that names the mask's file in each run that had this mask, and in no other. A painted mask gets
// its file after the run, and may replace another mask's.
func (m *Mask) namedIn(made recon.Provenance) recon.Provenance {
	if made.Mask == m.digest {
		made.MaskPath = safefile.Path(m.Path)
	} else if string(made.MaskPath) == m.Path {
		made.MaskPath = ""
	}
	if made.Earlier != nil {
		made.Earlier = new(m.namedIn(*made.Earlier))
	}
	return made
}

func onDemoFiles(made recon.Provenance) recon.Provenance {
	made.Inputs.Opened = safefile.Path(filepath.Join("demo", "tilt_series.mrc"))
	if made.Earlier != nil {
		made.Earlier = new(onDemoFiles(*made.Earlier))
	}
	return made
}

// trains reports whether the command should train. It only applies the open model if no run has trained from that model.
func (t *Training) trains() bool {
	made := t.made
	if result := t.Result(); result != nil {
		made = *result.made
	}
	return t.setup.Model == nil || made.Continue == t.setup.Model.digest
}
