package session

import (
	"cmp"
	"context"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
	"github.com/unwedge/unwedge/viewer"
)

// strengthKnots are the strengths between which a result changes linearly, or nearly so.
var strengthKnots = [3]float64{0, recon.DefaultStrength, 1}

// knotVolumes holds the result at each of those strengths.
type knotVolumes [len(strengthKnots)]*mrcio.Volume

// Strengths keeps the result at a few strengths, so that the panes can follow the slider with a mixture of two.
type Strengths struct {
	Live bool

	setup    *Setup
	training *Training
	run      Runner
	changed  func()
	lane     *worker.NamedLane
	of       strengthsKey
	volumes  knotVolumes
	trying   *float64 // the slider's strength while it is being dragged
}

// strengthsKey is one network on one input.
type strengthsKey struct {
	training int
	input    *Input
}

// SetLive sets whether the volumes at the knots are made and kept.
func (st *Strengths) SetLive(live bool) {
	st.Live = live
	st.changed()
}

// Try shows a strength that hasn't been set yet. Nil ends the trial.
func (st *Strengths) Try(strength *float64) { st.trying = strength }

func strengthOf(settings recon.Settings) float64 {
	return *cmp.Or(settings.Strength, new(recon.DefaultStrength))
}

func (st *Strengths) follow() {
	outcome := st.training.Outcome
	var key strengthsKey
	hasNetwork := outcome != nil && outcome.model != nil && !st.training.replacing()
	if st.Live && hasNetwork && st.setup.Changes(outcome.layer).Reach() < setting.ReachTraining {
		key = strengthsKey{outcome.training, st.setup.Input}
	}
	if key == st.of {
		return
	}
	st.lane.Cancel()
	st.of, st.volumes = key, knotVolumes{}
	if key == (strengthsKey{}) {
		return
	}
	job := st.setup.refiningJob()
	job.Model = st.training.relabelledModel()
	job.Previews = false
	job.Disagreement = false
	st.lane.Start("Preparing the live strength", func(ctx context.Context, progress func(float64)) (func(), error) {
		volumes, err := atKnots(ctx, st.run, job, outcome.layer, progress)
		if err != nil {
			return func() { st.Live = false }, err
		}
		return func() { st.volumes = volumes }, nil
	})
}

// atKnots returns the result at each knot, reusing the layer at hand if that has a knot's strength. It runs on a worker.
func atKnots(ctx context.Context, run Runner, job recon.Job, atHand *Layer, progress func(float64)) (volumes knotVolumes, err error) {
	for i, knot := range strengthKnots {
		if knot == strengthOf(atHand.made.Settings) {
			volumes[i] = atHand.Volume
			continue
		}
		job.Settings.Strength = &knot
		job.OnProgress = func(p recon.Progress) { progress((float64(i) + p.Fraction) / float64(len(volumes))) }
		result, err := run(ctx, job)
		if err != nil {
			return volumes, err
		}
		volumes[i] = result.Volume
	}
	return volumes, nil
}

// Blend returns the mixture that is shown in a layer's place until the layer has been made at the wanted strength.
func (st *Strengths) Blend(layer *Layer) viewer.Blend {
	wanted := *cmp.Or(st.trying, new(strengthOf(st.setup.Settings)))
	if st.volumes[0] == nil || layer != st.training.Outcome.layer || wanted == strengthOf(layer.made.Settings) {
		return viewer.Blend{}
	}
	below := 0
	if wanted > strengthKnots[1] {
		below = 1
	}
	share := (wanted - strengthKnots[below]) / (strengthKnots[below+1] - strengthKnots[below])
	return viewer.Blend{Between: [2]*mrcio.Volume(st.volumes[below:]), Share: share}
}
