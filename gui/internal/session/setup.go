package session

import (
	"cmp"
	"slices"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/measure"
	"github.com/unwedge/unwedge/viewer/render"
)

// Setup holds everything that the next run would be made from.
type Setup struct {
	Input    *Input // nil until there is something to reconstruct
	Settings recon.Settings
	Mask     *Mask  // optional
	Model    *Model // optional
	// Disagreement makes runs map the disagreement among their estimates, which is slow for a large volume.
	Disagreement bool

	initial recon.Settings // the settings that each input starts from
}

// carried returns the settings that the next series starts with. Only the settings that the panel
// always shows carry over, and those of the machine.
func (s *Setup) carried() recon.Settings {
	settings := onThisMachine(s.initial, s.Settings)
	settings.Filter, settings.Preset, settings.Strength = s.Settings.Filter, s.Settings.Preset, s.Settings.Strength
	return settings
}

// onThisMachine returns settings with the threads, memory and device of the present ones. Those never make a result out of date.
func onThisMachine(settings, present recon.Settings) recon.Settings {
	settings.Threads, settings.Memory, settings.Device = present.Threads, present.Memory, present.Device
	return settings
}

// HasViews reports whether the input is a tilt series.
func (s *Setup) HasViews() bool { return s.Input != nil && s.Input.Series != nil }

// Excluded reports whether a view, counted from 0, is left out.
func (s *Setup) Excluded(view int) bool {
	return slices.Contains(s.Settings.Exclude, view) || slices.Contains(s.Input.Series.Excluded, view)
}

// UsedAngles lists the angles of the views that are not excluded.
func (s *Setup) UsedAngles() []float64 {
	var angles []float64
	for view, angle := range s.Input.Series.Angles {
		if !s.Excluded(view) {
			angles = append(angles, angle)
		}
	}
	return angles
}

// measuredRange returns the part of Fourier space that the settings measure.
func (s *Setup) measuredRange() render.TiltRange {
	if !s.HasViews() {
		return s.Input.mean.Measured
	}
	angles := s.UsedAngles()
	if len(angles) < 2 {
		return render.TiltRange{}
	}
	low, high := measure.TiltRange(angles)
	if s.job(recon.MethodWBP).IsMirrored() {
		low, high = -high, -low
	}
	return render.TiltRange{Low: low, High: high}
}

// job returns the current input and settings as a job.
func (s *Setup) job(method recon.Method) recon.Job {
	job := recon.Job{Series: s.Input.Series, Tomograms: s.Input.Tomograms, Settings: s.Settings}
	job.Settings.Method = method
	job.Settings.HoldOut = s.Settings.HoldOut && s.HasViews() && method == recon.MethodDeepDeWedge
	return job
}

// withDefaults returns settings with an explicit filter and preset, since the window shows those as choices.
func withDefaults(settings recon.Settings) recon.Settings {
	settings.Filter, settings.Preset = cmp.Or(settings.Filter, recon.FilterIMOD), cmp.Or(settings.Preset, recon.PresetStandard)
	return settings
}

// refiningJob returns the job of DeepDeWedge. Its mask's volume is left for a worker to add.
func (s *Setup) refiningJob() recon.Job {
	job := s.job(recon.MethodDeepDeWedge)
	job.Previews = true
	job.Disagreement = s.Disagreement
	if s.Mask != nil {
		job.MaskPath = s.Mask.Path
	}
	return job
}

// ModelExtension ends the names of the models that the window saves.
const ModelExtension = ".model"

// Model is a file with a trained network, to apply or to start from.
type Model struct {
	Path    string
	network *recon.Model
	digest  string
}

// String names the file, and says what it holds.
func (m *Model) String() string { return m.Path + ": " + m.network.String() }
