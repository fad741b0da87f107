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

// strengthKnots are the strengths between which a result changes in a straight line, or nearly so.
var strengthKnots = [3]float64{0, recon.DefaultStrength, 1}

// Strengths keeps the result at a few strengths, so that the panes can follow the slider with a mixture of two.
type Strengths struct {
	Live bool

	setup    *Setup
	training *Training
	run      Runner
	changed  func()
	lane     *worker.NamedLane
	of       strengthsKey
	volumes  [len(strengthKnots)]*mrcio.Volume
	trying   *float64 // while the slider is held
}

// strengthsKey is one network on one input.
type strengthsKey struct {
	training int
	input    *Input
}

// SetLive says whether the volumes are to be made and kept.
func (st *Strengths) SetLive(live bool) {
	st.Live = live
	st.changed()
}

// Try shows a strength that hasn't been set yet; nil ends that.
func (st *Strengths) Try(strength *float64) { st.trying = strength }

func strengthOf(settings recon.Settings) float64 {
	return *cmp.Or(settings.Strength, new(recon.DefaultStrength))
}

func (st *Strengths) follow() {
	outcome := st.training.Outcome
	var key strengthsKey
	if st.Live && outcome != nil && outcome.model != nil && !st.training.replacing() && st.setup.Changes(outcome.layer).Reach() < setting.ReachTraining {
		key = strengthsKey{outcome.training, st.setup.Input}
	}
	if key == st.of {
		return
	}
	st.lane.Cancel()
	st.of, st.volumes = key, [len(strengthKnots)]*mrcio.Volume{}
	if key == (strengthsKey{}) {
		return
	}
	job := st.setup.refiningJob()
	job.Model, job.Previews, job.Disagreement = st.training.relabelledModel(), false, false
	st.lane.Start("Preparing the live strength", func(ctx context.Context, progress func(float64)) (func(), error) {
		volumes, err := atKnots(ctx, st.run, job, outcome.layer, progress)
		if err != nil {
			return func() { st.Live = false }, err
		}
		return func() { st.volumes = volumes }, nil
	})
}

// atKnots runs on a worker. It spares the run whose volume is at hand.
func atKnots(ctx context.Context, run Runner, job recon.Job, atHand *Layer, progress func(float64)) (volumes [len(strengthKnots)]*mrcio.Volume, err error) {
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

// Blend is what stands in for a layer until it has been made at the strength that is wanted.
func (st *Strengths) Blend(layer *Layer) viewer.Blend {
	wanted := *cmp.Or(st.trying, new(strengthOf(st.setup.Settings)))
	if st.volumes[0] == nil || layer != st.training.Outcome.layer || wanted == strengthOf(layer.made.Settings) {
		return viewer.Blend{}
	}
	below := 0
	if wanted > strengthKnots[1] {
		below = 1
	}
	return viewer.Blend{Between: [2]*mrcio.Volume(st.volumes[below:]), Share: (wanted - strengthKnots[below]) / (strengthKnots[below+1] - strengthKnots[below])}
}
