package session

import (
	"cmp"
	"slices"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// Configure changes the settings, and redoes the WBP if they bear on it.
func (s *Session) Configure(change func(*recon.Settings)) {
	settings := s.Settings
	settings.Exclude = slices.Clone(settings.Exclude)
	change(&settings)
	if err := settings.Check(); err != nil {
		s.fail(err)
		return
	}
	if !s.HasViews() {
		s.Settings = settings
		s.changed()
		return
	}
	wbp, sirt, memory := s.provenance(recon.MethodWBP), s.provenance(recon.MethodSIRT), s.Settings.Memory
	s.Settings = settings
	if len(sirt.Changes(s.provenance(recon.MethodSIRT))) > 0 {
		s.dropSIRT()
	}
	if len(wbp.Changes(s.provenance(recon.MethodWBP))) > 0 || settings.Memory != memory {
		s.backProject()
	}
	s.changed()
}

// AskDisagreement says whether the next runs map their disagreement.
func (s *Session) AskDisagreement(wanted bool) {
	s.Disagreement = wanted
	s.changed()
}

// carried returns the settings that the next series starts with. Only those that the panel always
// shows carry over, and the machine's.
func (s *Session) carried() recon.Settings {
	settings := onThisMachine(s.initial, s.Settings)
	settings.Filter, settings.Preset, settings.Strength = s.Settings.Filter, s.Settings.Preset, s.Settings.Strength
	return settings
}

// onThisMachine returns settings with the present ones' share of the machine, which changes no result.
func onThisMachine(settings, present recon.Settings) recon.Settings {
	settings.Threads, settings.Memory, settings.Device = present.Threads, present.Memory, present.Device
	return settings
}

// HasViews tells whether the input is a tilt series.
func (s *Session) HasViews() bool { return s.Input != nil && s.Input.Series != nil }

// Excluded tells whether a view, counted from 0, is left out.
func (s *Session) Excluded(view int) bool {
	return slices.Contains(s.Settings.Exclude, view) || slices.Contains(s.Input.Series.Excluded, view)
}

// CanToggleView tells whether the user may exclude or restore a view now.
func (s *Session) CanToggleView(view int) bool {
	return s.HasViews() && !s.Training.Running() && !slices.Contains(s.Input.Series.Excluded, view)
}

// ToggleView excludes a view, or restores it.
func (s *Session) ToggleView(view int) {
	if !s.CanToggleView(view) {
		return
	}
	s.Configure(func(settings *recon.Settings) {
		if at := slices.Index(settings.Exclude, view); at >= 0 {
			settings.Exclude = slices.Delete(settings.Exclude, at, at+1)
		} else {
			settings.Exclude = slices.Sorted(slices.Values(append(settings.Exclude, view)))
		}
	})
}

// UsedAngles lists the angles of the views that are not excluded.
func (s *Session) UsedAngles() []float64 {
	var angles []float64
	for view, angle := range s.Input.Series.Angles {
		if !s.Excluded(view) {
			angles = append(angles, angle)
		}
	}
	return angles
}

// measuredRange is the part of Fourier space that the settings measure.
func (s *Session) measuredRange() render.TiltRange {
	if !s.HasViews() {
		return s.Input.mean.Measured
	}
	angles := s.UsedAngles()
	if len(angles) < 2 {
		return render.TiltRange{}
	}
	low, high := recon.MeasuredRange(angles)
	if s.Settings.FlipAngles {
		low, high = -high, -low
	}
	return render.TiltRange{Low: low, High: high}
}

// job is the current input and settings as a job.
func (s *Session) job(method recon.Method) recon.Job {
	job := recon.Job{Series: s.Input.Series, Tomograms: s.Input.Tomograms, Settings: s.Settings}
	job.Settings.Method = method
	job.Settings.HoldOut = s.Settings.HoldOut && s.HasViews() && method == recon.MethodDeepDeWedge
	return job
}

// withDefaults spells out the settings that the window shows as a choice.
func withDefaults(settings recon.Settings) recon.Settings {
	settings.Filter, settings.Preset = cmp.Or(settings.Filter, recon.FilterIMOD), cmp.Or(settings.Preset, recon.PresetStandard)
	return settings
}
