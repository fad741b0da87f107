package session

import (
	"context"
	"reflect"
	"slices"

	"github.com/unwedge/unwedge/recon"
)

// Configure changes the settings, and makes the WBP again if they affect it.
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
	wbp := s.provenance(recon.MethodWBP)
	sirt := s.provenance(recon.MethodSIRT)
	memory := s.Settings.Memory
	s.Settings = settings
	if len(sirt.Changes(s.provenance(recon.MethodSIRT))) > 0 {
		s.baselines.dropSIRT()
	}
	if len(wbp.Changes(s.provenance(recon.MethodWBP))) > 0 || settings.Memory != memory {
		s.baselines.backProject()
	}
	s.changed()
}

// AskDisagreement sets whether later runs map the disagreement among their estimates.
func (s *Session) AskDisagreement(wanted bool) {
	s.Disagreement = wanted
	s.changed()
}

// CanToggleView reports whether the user may exclude or restore a view now.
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

// CloseMask removes the mask, so that training chooses its own places again.
func (s *Session) CloseMask() {
	s.guard(s.Mask.loss(), func() {
		s.Mask = nil
		s.changed()
	})
}

// CloseModel removes the model, so that training starts from the pretrained network again.
func (s *Session) CloseModel() {
	s.Model = nil
	s.changed()
}

// Restore goes back to the settings, the mask and the model that made the result.
func (s *Session) Restore() {
	if !s.Training.CanRestore() {
		return
	}
	outcome := s.Training.Outcome
	restore := func(s *Session) {
		s.Mask, s.Model = outcome.mask, outcome.opened
		s.Configure(func(settings *recon.Settings) {
			made := outcome.layer.made.Settings
			made.Method, made.Filter = settings.Method, settings.Filter
			*settings = withDefaults(onThisMachine(made, *settings))
		})
	}
	var loss string
	if s.Mask != outcome.mask {
		loss = s.Mask.loss()
	}
	s.guard(loss, func() {
		if reflect.DeepEqual(outcome.origin, s.Input.Origin) {
			restore(s)
			return
		}
		s.Open.load(outcome.origin.Name(), func(ctx context.Context, got *loaded) error {
			got.adjust = restore
			return got.addInput(ctx, outcome.origin)
		})
	})
}

// CloseLayer drops a layer.
func (s *Session) CloseLayer(name string) {
	if s.Input == nil && len(s.Layers.All) == 1 {
		s.Close()
		return
	}
	s.Layers.remove(named(name))
	s.changed()
}
