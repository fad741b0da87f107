// Package ddw is DeepDeWedge: it trains a network on the two halves of a volume's
// own data to remove noise and fill the missing wedge, and applies it.
//
// Nothing here holds more of a volume than it is asked for: blocks are
// back-projected from the views when they are needed. Every triple is z, y, x.
package ddw

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/gomlx/gomlx/backends"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	// A round is the steps that share their examples. The network's own estimates are
	// among its inputs, so examples soon grow stale.
	roundVoxels     = 700_000
	epochRounds     = 3
	firstEpochSteps = 20 // so that there is soon something to see
	// passSteps pass before the network makes one more pass. A young network's errors grow from pass to pass.
	passSteps = 150
	// passCorrelation is what the halves need for each pass. Every pass takes in the noise again.
	passCorrelation = 0.02
	// calmSignal is a batch's voxels times the halves' correlation. With less, gradients are mostly noise, and the rate is cut.
	calmSignal  = 2500
	calmSteps   = 1000 // a shorter run needs all of its rate
	warmUpSteps = 30
	decayShare  = 0.4 // of the steps, at the end
)

// Optimiser is that of the published recipe, or of ours.
func Optimiser(published bool) unet.Optimiser {
	if published {
		return unet.Optimiser{Beta1: 0.9, Beta2: 0.999}
	}
	return unet.Optimiser{Beta1: 0.9, Beta2: 0.99, Clip: 1, Orthogonal: 10}
}

// ErrDiverged says that the loss or the weights ceased to be finite.
var ErrDiverged = errors.New("training diverged")

// Recipe says how to train.
type Recipe struct {
	Passes int     `json:"passes"` // the most that the network comes to make
	Steps  int     `json:"steps"`
	Batch  int     `json:"batch"`
	Rate   float64 `json:"rate"`
	Seed   uint64  `json:"seed"`
}

// Progress is all that training needs to carry on after an epoch.
type Progress struct {
	State unet.State
	Epoch int       // how many are done
	Step  int       // counts those of earlier runs too, unlike State.Steps
	Best  Candidate // of the least validation loss
}

// sampler makes the batches of a round.
type sampler interface {
	prepare(ctx context.Context, round int, random *rand.Rand) error
	fill(*unet.Batch, *rand.Rand)
}

// Training is a run of training. Between epochs, its network is the result so far.
type Training struct {
	Recipe
	Progress
	Network *Network

	draws     []*blockDraw
	held      []int     // lines of y in the first source that no step is scored on
	toExplain []float64 // in each cell of the held lines, once validation has begun
	sampler   sampler
	trainer   *unet.Trainer
	batch     *unet.Batch
	latest    *pair // the last one observed in this epoch, or nil
}

// NewTraining gets ready to train the network from where progress stands.
func NewTraining(ctx context.Context, backend backends.Backend, network *Network, recipe Recipe, progress Progress, sources []*Source) (*Training, error) {
	t := &Training{Recipe: recipe, Progress: progress, Network: network, batch: unet.NewBatch(recipe.Batch, network.Patch)}
	t.batch.Source = make([]float32, len(t.batch.Target)*network.Inputs())
	optimiser := Optimiser(network.Published)
	t.sampler = (&permutedSampler{Training: t})
	if network.Published {
		t.sampler = &publishedSampler{Training: t}
	}
	random := rand.New(rand.NewPCG(recipe.Seed, 0))
	for _, source := range sources {
		draw, err := newBlockDraw(ctx, source, drawnSide(network.Patch), random)
		if err != nil {
			return nil, err
		}
		t.draws = append(t.draws, draw)
	}
	covariances, variance, err := sharedSignal(ctx, sources[0], t.draws[0].fullest())
	if err != nil {
		return nil, err
	}
	if !network.Published {
		t.held = sources[0].Unseen
		if fullest := t.draws[0].fullest(); fullest.Size[1] != sources[0].Box.Size[1] {
			t.held = heldLines(fullest, covariances)
		}
	}
	if !network.Published && variance > 0 {
		t.suitNoise(stat.Mean(covariances, nil) / variance)
	}
	t.settle()
	t.trainer = unet.NewTrainer(backend, network.Architecture, optimiser, progress.State, t.batch)
	// A model that is trained further is a candidate itself.
	if t.Epoch > 0 && t.State.Steps == 0 {
		_, err = t.Validate(ctx)
	}
	return t, err
}

// suitNoise adapts the recipe to how well the halves correlate.
func (t *Training) suitNoise(correlation float64) {
	t.Passes = min(t.Passes, max(2, int(math.Ceil(correlation/passCorrelation))))
	if t.Steps >= calmSteps {
		t.Rate *= min(max(correlation*float64(len(t.batch.Target))/calmSignal, 0.5), 1)
	}
}

// settle gives the network the averaged weights, and the passes that they have had a round to learn.
func (t *Training) settle() {
	t.Network.Weights, t.Network.Passes = t.State.Average, t.passesAt(t.Step-t.roundSteps())
}

func (t *Training) passesAt(step int) int {
	if t.Network.Pretrained != "" {
		return t.Passes
	}
	return min(t.Passes, 1+max(0, step)/passSteps)
}

func (t *Training) roundSteps() int {
	return min(max(roundVoxels/len(t.batch.Target), 32), 100)
}

// StepsAt is how many steps the network had had after an earlier epoch.
func (t *Training) StepsAt(epoch int) int {
	length := epochRounds * t.roundSteps()
	before := t.Epoch - 1 - (max(0, t.State.Steps-firstEpochSteps)+length-1)/length // this run's first
	if epoch <= before {
		return t.Step - t.State.Steps
	}
	return t.Step - t.State.Steps + min(t.State.Steps, firstEpochSteps+(epoch-before-1)*length)
}

// Done tells whether all steps are taken.
func (t *Training) Done() bool { return t.State.Steps >= t.Steps }

// EpochsLeft is how many epochs the steps not yet taken make, once the first is done.
func (t *Training) EpochsLeft() int {
	steps := epochRounds * t.roundSteps()
	return (t.Steps - t.State.Steps + steps - 1) / steps
}

// RunEpoch trains for an epoch and returns its mean loss. Before each step it
// calls proceed with the share of all steps that is done, and ends early on false.
func (t *Training) RunEpoch(ctx context.Context, proceed func(done float64) bool) (float64, error) {
	// Each epoch has a stream of its own, so a run that resumes draws the same.
	random := rand.New(rand.NewPCG(t.Seed, uint64(1+t.Step)))
	first, end := t.State.Steps, min(t.Steps, t.State.Steps+epochRounds*t.roundSteps())
	if first == 0 {
		end = min(end, firstEpochSteps)
	}
	sum, step := 0.0, first
	for ; step < end && proceed(float64(step)/float64(t.Steps)) && ctx.Err() == nil; step++ {
		if (step-first)%t.roundSteps() == 0 {
			t.Network.Weights = t.trainer.State().Average
			if passes := t.passesAt(t.Step + step - first); passes != t.Network.Passes {
				t.Network.Passes, t.latest = passes, nil
			}
			if err := t.sampler.prepare(ctx, (step+t.roundSteps()-1)/t.roundSteps(), random); err != nil {
				return 0, err
			}
		}
		t.sampler.fill(t.batch, random)
		rate, follow := t.schedule(step)
		sum += t.trainer.Step(t.batch, rate, follow)
		if sum-sum != 0 {
			return 0, ErrDiverged
		}
	}
	if step == first {
		return 0, ctx.Err()
	}
	state := t.trainer.State()
	if size := grid.Energy(state.Average); size-size != 0 {
		return 0, ErrDiverged
	}
	t.Progress = Progress{state, t.Epoch + 1, t.Step + step - first, t.Best}
	t.latest = nil
	t.settle()
	return sum / float64(step-first), ctx.Err()
}

// schedule gives a step's learning rate, and the share by which the running average follows it.
func (t *Training) schedule(step int) (rate, follow float64) {
	follow = math.Max(0.01, 9/float64(10+t.Step-t.State.Steps+step))
	if t.Network.Published {
		return t.Rate, follow
	}
	rate = t.Rate
	if t.Network.Pretrained != "" { // It has less to learn, and its average need not soon forget the start.
		rate, follow = rate/2, math.Max(0.01, 4/float64(t.Steps+20))
	}
	decay := (1-float64(step)/float64(t.Steps))/decayShare + 0.02
	return rate * min(float64(step+1)/warmUpSteps, 1, decay), follow
}
