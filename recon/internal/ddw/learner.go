package ddw

import (
	"context"
	"slices"

	"github.com/gomlx/gomlx/backends"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// learner trains one network: the main one, or the packed one.
type learner struct {
	*unet.Trainer
	batch    *unet.Batch
	examples []example
}

func newLearner(backend backends.Backend, a unet.Architecture, optimiser unet.Optimiser, state unet.State, count, patch int) *learner {
	batch := unet.NewBatch(count, patch)
	batch.Source = make([]float32, len(batch.Target)*a.Inputs())
	return &learner{Trainer: unet.NewTrainer(backend, a, optimiser, state, batch), batch: batch}
}

// architectures lists the main network, and the packed one if there is one.
func (d Design) architectures() []unet.Architecture {
	if d.Packed {
		return []unet.Architecture{d.Architecture, unet.Packed}
	}
	return []unet.Architecture{d.Architecture}
}

// split returns the state of each of the design's networks.
func (d Design) split(s unet.State) (parts []unet.State) {
	from := 0
	for _, a := range d.architectures() {
		to := from + a.WeightCount()
		parts = append(parts, unet.State{
			Weights: s.Weights[from:to], Average: s.Average[from:to], Steps: s.Steps,
			Momentum: s.Momentum[from:to], Variance: s.Variance[from:to],
		})
		from = to
	}
	return parts
}

// joinedState returns the learners' states as one, which undoes [Design.split]. Its steps are the main network's.
func joinedState(learners []*learner) unet.State {
	s := learners[0].State()
	for _, l := range learners[1:] {
		part := l.State()
		s.Weights = append(s.Weights, part.Weights...)
		s.Average = append(s.Average, part.Average...)
		s.Momentum = append(s.Momentum, part.Momentum...)
		s.Variance = append(s.Variance, part.Variance...)
	}
	return s
}

// passesOver returns the network's inputs in each pass over an observation. It doesn't run the last pass, whose output isn't needed.
func (n *Network) passesOver(ctx context.Context, observation Observation, levels []Level) (passes []pass, err error) {
	levels = slices.Clone(levels)
	levels[0].Passes--
	estimate, err := n.Estimate(ctx, observation, Effort{Levels: levels, onPass: func(p pass) { passes = append(passes, p) }})
	if err != nil {
		return nil, err
	}
	inputs, err := n.inputs(ctx, observation, estimate)
	return append(passes, pass{unit: 1, packed: levels[0].Packed, inputs: inputs}), err
}

// levelExamples makes an example of each level's passes, the full resolution first. Each has the target at its own resolution.
func levelExamples(pool *parallel.Pool, passes []pass, target *mrcio.Volume) []example {
	examples := make([]example, passes[0].level+1)
	for level := range examples {
		e := &examples[level]
		for _, p := range passes {
			if p.level != level {
				continue
			}
			if e.passes == nil {
				e.target = imageops.Copy(target)
				imageops.Rescale(e.target, 1/p.unit, 0)
			}
			if p.packed {
				e.learner = 1
			}
			e.passes = append(e.passes, p.inputs)
		}
		if level+1 < len(examples) {
			target = imageops.Halved(pool, target)
		}
	}
	return examples
}
