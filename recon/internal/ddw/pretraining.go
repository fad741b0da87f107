package ddw

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/backends"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	// examplesAtHand is how many of the latest examples each network draws its patches from.
	examplesAtHand = 64
	// leastError keeps a specimen that is easy, such as empty ice, from outweighing the others.
	leastError      = 0.02
	pretrainedPatch = 32
)

// lessons say how the main network and the packed one learn from each specimen.
var lessons = [2]struct {
	steps, batch int
	rate         float64
}{{28, 1, 3e-4}, {20, 2, 5e-4}}

// Known is a simulated observation, the truth behind it, and the levels by which it is estimated.
type Known struct {
	Observation Binned
	Truth       *mrcio.Volume
	Levels      []Level
}

// Pretraining trains a design's networks with supervision, one simulated specimen after another.
type Pretraining struct {
	network  *Network
	learners []*learner
}

// NewPretraining returns a run that carries on from a state.
func NewPretraining(backend backends.Backend, n *Network, state unet.State) *Pretraining {
	p := &Pretraining{network: n}
	optimiser := unet.Optimiser{Beta1: 0.95, Beta2: 0.99, Clip: 1, Orthogonal: 10, Decay: 0.2}
	for i, part := range n.split(state) {
		p.learners = append(p.learners, newLearner(backend, n.architectures()[i], optimiser, part, lessons[i].batch, pretrainedPatch))
	}
	return p
}

// State returns the state of all the networks.
func (p *Pretraining) State() unet.State { return joinedState(p.learners) }

// Learn adds a specimen's examples, and takes some steps at a share of the full rate.
// It returns each network's mean loss, as a share of the error that the specimens had before its last pass.
func (p *Pretraining) Learn(ctx context.Context, known Known, share float64, random *rand.Rand) (losses [2]float64, err error) {
	p.network.Weights = p.State().Average
	if err := p.addExamples(ctx, known); err != nil {
		return losses, err
	}
	for i, l := range p.learners {
		// While there are few examples there are few steps, so that none is learnt by heart.
		steps := (lessons[i].steps*len(l.examples) + examplesAtHand - 1) / examplesAtHand
		for range steps {
			fillBatch(p.network.pool, l.batch, l.examples, random)
			losses[i] += l.Step(l.batch, share*lessons[i].rate, 0.004) / float64(steps)
		}
		if !isFinite(losses[i]) {
			return losses, ErrDiverged
		}
	}
	return losses, nil
}

// addExamples makes one example of each level that is high enough to fill most of a patch.
func (p *Pretraining) addExamples(ctx context.Context, known Known) error {
	image, err := known.Observation.Residual(ctx, nil)
	if err != nil {
		return err
	}
	unit := robustDeviation(image.Data)
	known.Observation.Rescale(1 / unit)
	imageops.Rescale(known.Truth, 1/unit, 0)
	passes, err := p.network.passesOver(ctx, known.Observation, known.Levels)
	if err != nil {
		return err
	}
	for _, e := range levelExamples(p.network.pool, passes, known.Truth) {
		if e.target.NY < pretrainedPatch/2 {
			continue
		}
		e.weighByError()
		l := p.learners[e.learner]
		l.examples = append(l.examples[max(0, len(l.examples)+1-examplesAtHand):], e)
	}
	return nil
}

// weighByError weighs an example by the inverse of its last input's error, so that a decibel counts the same at any noise.
func (e *example) weighByError() {
	missed := slices.Clone(e.target.Data)
	if estimate := e.passes[len(e.passes)-1][1]; estimate != nil {
		imageops.AddScaled(missed, -1, estimate.Data)
	}
	weight := 1 / (leastError + imageops.Energy(missed)/float64(len(missed)))
	e.weights = slices.Repeat([]float32{float32(weight)}, imageops.Cube(pretrainedPatch).Voxels())
	e.scored = imageops.BoxOf(e.target).NewVolume()
	imageops.Rescale(e.scored, 0, 1)
}
