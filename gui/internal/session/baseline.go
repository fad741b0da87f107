package session

import (
	"context"
	"slices"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
)

// baselines makes the volumes that a refined one is compared with.
type baselines struct {
	setup                 *Setup
	layers                *Layers
	run                   Runner
	projecting, iterating *worker.NamedLane
	sirtAsked             bool
	warnings              []string // the warnings of the latest WBP
}

// backProject makes the WBP of the current settings, if the input has views.
func (b *baselines) backProject() {
	if b.setup.Input != nil && b.setup.Input.Series != nil {
		b.reconstruct(b.projecting, "Back-projecting", LayerWBP, recon.MethodWBP)
	}
}

// iterate makes the SIRT when a side first asks for it.
func (b *baselines) iterate() {
	switch wanted := slices.Contains(b.layers.Sides[:], LayerSIRT); {
	case !wanted:
		b.iterating.Cancel()
		b.sirtAsked = false
	case b.layers.Get(LayerSIRT) == nil && !b.sirtAsked:
		b.sirtAsked = true
		b.reconstruct(b.iterating, "Running SIRT", LayerSIRT, recon.MethodSIRT)
	}
}

func (b *baselines) dropSIRT() {
	b.iterating.Cancel()
	b.sirtAsked = false
	b.layers.All = slices.DeleteFunc(b.layers.All, named(LayerSIRT))
}

func (b *baselines) reconstruct(lane *worker.NamedLane, words, name string, method recon.Method) {
	job := b.setup.job(method)
	made := b.setup.provenance(method)
	measured := b.setup.measuredRange()
	lane.Start(words, func(ctx context.Context, progress func(float64)) (func(), error) {
		var warnings []string
		job.OnWarning = func(warning string) { warnings = append(warnings, warning) }
		job.OnProgress = func(p recon.Progress) { progress(p.Fraction) }
		result, err := b.run(ctx, job)
		var layer *Layer
		if err == nil {
			layer = resultLayer(name, result, &made, measured)
			layer.placement = new(recon.Placement)
			*layer.placement, err = job.Placement()
		}
		if err == nil {
			layer.alignment, err = job.Sightlines()
		}
		if err != nil { // A volume made with earlier settings must not pass for this one.
			return func() { b.layers.remove(named(name)) }, err
		}
		return func() {
			if method == recon.MethodWBP {
				b.warnings = warnings
			}
			b.layers.put(layer)
		}, nil
	})
}

// drop removes the layers that were made from the input, except the refined ones. Layers from files stay too.
func (b *baselines) drop() {
	b.projecting.Cancel()
	b.dropSIRT()
	b.warnings = nil
	b.layers.remove(func(layer *Layer) bool { return layer.Path == "" && !layer.Refined && !layer.Earlier })
}
