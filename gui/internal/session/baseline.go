package session

import (
	"context"
	"slices"

	"github.com/unwedge/unwedge/recon"
)

// backProject makes the WBP of the current settings, if the input has views.
func (s *Session) backProject() {
	if s.Input != nil && s.Input.Series != nil {
		s.reconstruct(s.projecting, "Back-projecting", NameWBP, recon.MethodWBP)
	}
}

// iterate makes the SIRT when a side first asks for it.
func (s *Session) iterate() {
	switch wanted := slices.Contains(s.Sides[:], NameSIRT); {
	case !wanted:
		s.iterating.Cancel()
		s.sirtAsked = false
	case s.Layer(NameSIRT) == nil && !s.sirtAsked:
		s.sirtAsked = true
		s.reconstruct(s.iterating, "Running SIRT", NameSIRT, recon.MethodSIRT)
	}
}

func (s *Session) dropSIRT() {
	s.iterating.Cancel()
	s.sirtAsked = false
	s.Layers = slices.DeleteFunc(s.Layers, named(NameSIRT))
}

func (s *Session) reconstruct(lane *chore, words, name string, method recon.Method) {
	job, made, measured := s.job(method), s.provenance(method), s.measuredRange()
	lane.start(words, func(ctx context.Context, progress func(float64)) func() {
		var warnings []string
		job.OnWarning = func(warning string) { warnings = append(warnings, warning) }
		job.OnProgress = func(p recon.Progress) { progress(p.Fraction) }
		result, err := s.run(ctx, job)
		var layer *Layer
		if err == nil {
			layer = resultLayer(name, result, &made, measured)
		}
		return func() {
			switch {
			case ctx.Err() != nil:
				s.changed()
			case err != nil:
				// A volume of other settings must not pass for this one.
				s.remove(named(name))
				s.fail(err)
			default:
				if method == recon.MethodWBP {
					s.Warnings = slices.Concat(s.Input.Warnings, warnings, s.Training.warnings)
				}
				s.put(layer)
				s.changed()
			}
		}
	})
}
