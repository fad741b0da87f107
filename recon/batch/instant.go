package batch

import "github.com/unwedge/unwedge/recon"

// instantSettings returns the settings of a series' first result: those of the batch, with the pretrained network as it is.
func instantSettings(s recon.Settings) recon.Settings {
	s.Preset = recon.PresetInstant
	s.FromScratch = false
	s.Recipe, s.Network = "", ""
	s.Channels, s.Depth, s.Patch = 0, 0, 0
	s.Steps, s.Batch, s.LearningRate = 0, 0, 0
	return s
}

// isInstant reports whether a tomogram, which may be nil, is a watch's first result. Every other result of DeepDeWedge in a batch
// comes from a model.
func (m *made) isInstant() bool {
	if m == nil {
		return false
	}
	p := m.Provenance
	return methodOf(p.Settings) == recon.MethodDeepDeWedge && p.Settings.Preset == recon.PresetInstant && p.Model == ""
}

// inKind returns the provenance that the batch asks of a series, as it applies to this tomogram: an instant result owes nothing
// to the batch's model or training.
func (m *made) inKind(asked recon.Provenance) recon.Provenance {
	if m.isInstant() {
		asked.Settings = instantSettings(asked.Settings)
		asked.Model = ""
	}
	return asked
}

// refines reports whether the plan asks for more than an instant result.
func (p *plan) refines() bool {
	return p.Model != "" || p.Settings.Preset != recon.PresetInstant || p.Settings.Steps > 0
}

// during returns what users see of a series with this outcome, given that of a new attempt. An instant result stands until it is replaced.
func (o Outcome) during(attempt Outcome) Outcome {
	if !o.Instant || attempt.Status == Done {
		return attempt
	}
	o.Refining = attempt.Status == Running
	o.Problem = attempt.Problem
	return o
}
