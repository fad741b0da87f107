package session

import (
	"context"
	"slices"

	"github.com/unwedge/unwedge/recon"
)

// baselines makes the volumes that a refined one is compared with.
type baselines struct {
	session               *Session
	projecting, iterating *activityLane
	sirtAsked             bool
}

// backProject makes the WBP of the current settings, if the input has views.
func (b *baselines) backProject() {
	if b.session.Input != nil && b.session.Input.Series != nil {
		b.reconstruct(b.projecting, "Back-projecting", LayerWBP, recon.MethodWBP)
	}
}

// iterate makes the SIRT when a side first asks for it.
func (b *baselines) iterate() {
	switch wanted := slices.Contains(b.session.Layers.Sides[:], LayerSIRT); {
	case !wanted:
		b.iterating.Cancel()
		b.sirtAsked = false
	case b.session.Layer(LayerSIRT) == nil && !b.sirtAsked:
		b.sirtAsked = true
		b.reconstruct(b.iterating, "Running SIRT", LayerSIRT, recon.MethodSIRT)
	}
}

func (b *baselines) dropSIRT() {
	b.iterating.Cancel()
	b.sirtAsked = false
	b.session.Layers.All = slices.DeleteFunc(b.session.Layers.All, named(LayerSIRT))
}

func (b *baselines) reconstruct(lane *activityLane, words, name string, method recon.Method) {
	s := b.session
	job, made, measured := s.job(method), s.provenance(method), s.measuredRange()
	lane.start(words, func(ctx context.Context, progress func(float64)) func() {
		var warnings []string
		job.OnWarning = func(warning string) { warnings = append(warnings, warning) }
		job.OnProgress = func(p recon.Progress) { progress(p.Fraction) }
		result, err := s.run(ctx, job)
		var layer *Layer
		if err == nil {
			layer = resultLayer(name, result, &made, measured)
			layer.placement = new(recon.Placement)
			*layer.placement, err = job.Placement()
		}
		if err == nil {
			layer.alignment, err = job.Sightlines()
		}
		return func() {
			switch {
			case ctx.Err() != nil:
				s.changed()
			case err != nil:
				// A volume of other settings must not pass for this one.
				s.Layers.remove(named(name))
				s.fail(err)
			default:
				if method == recon.MethodWBP {
					s.Warnings = slices.Concat(s.Input.Warnings, warnings, s.Training.warnings)
				}
				s.Layers.put(layer)
				s.changed()
			}
		}
	})
}

// drop leaves the refined layers, and those that came from files.
func (b *baselines) drop() {
	b.projecting.Cancel()
	b.dropSIRT()
	b.session.Forecast.forget()
	b.session.Layers.remove(func(layer *Layer) bool { return layer.Path == "" && !layer.Refined && !layer.Earlier })
}
