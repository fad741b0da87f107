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

	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	// A round is the steps that share their examples. The network's own estimates are
	// among its inputs, so examples soon grow stale.
	roundVoxels = 700_000
	// A block of a larger volume costs more and holds more, so its round is longer.
	largeRoundSteps = 300
	// mainInterval is how many steps the packed network takes for each of the main one's, which are dearer.
	mainInterval    = 4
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
	fill(*learner, *rand.Rand)
}

// Training is a run of training. Between epochs, its network is the result so far.
type Training struct {
	Recipe
	Progress
	Network *Network

	draws       []*blockDraw
	toExplain   []float64 // in each cell of the unseen lines, once validation has begun
	correlation float64   // of the first source's halves
	sampler     sampler
	learners    []*learner
	latest      []lesson // the last ones observed in this epoch, or nil
}

// NewTraining gets ready to train the network from where progress stands.
func NewTraining(ctx context.Context, backend backends.Backend, network *Network, recipe Recipe, progress Progress, sources []*Source) (*Training, error) {
	t := &Training{Recipe: recipe, Progress: progress, Network: network}
	t.sampler = permutedSampler{t}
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
	covariances, variance, err := sharedSignal(ctx, sources[0], sources[0].Sample)
	if err != nil {
		return nil, err
	}
	if !network.Published && variance > 0 {
		t.correlation = stat.Mean(covariances, nil) / variance
	}
	if !network.Published && !t.isPaired() && variance > 0 {
		t.suitNoise(t.correlation)
	}
	if network.Pretrained == "" && !isSmall(t.whole()) {
		t.Passes = 1
	}
	t.settle()
	for i, state := range network.split(progress.State) {
		state.Steps = (state.Steps + t.interval(i) - 1) / t.interval(i)
		t.learners = append(t.learners, newLearner(backend, network.architectures()[i], Optimiser(network.Published), state, recipe.Batch, network.Patch))
	}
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
		t.Rate *= min(max(correlation*float64(t.batchVoxels())/calmSignal, 0.5), 1)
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

func (t *Training) batchVoxels() int { return t.Batch * imageops.Cube(t.Network.Patch).Voxels() }

// whole is the first source's box, which sets the pace of training.
func (t *Training) whole() imageops.Box { return t.draws[0].source.Box }

// isPaired reports whether the pretrained pair is trained from coarse to fine.
func (t *Training) isPaired() bool { return t.Network.Packed && !isSmall(t.whole()) }

// rateShare is the share of the rate at which a learner learns. The pair has much to lose, and in noisy data
// held-out views say little of a patch. The main network would then forget how to fill the wedge.
func (t *Training) rateShare(learner int) float64 {
	const clearCorrelation, pairShare = 0.1, 0.6
	switch {
	case !t.isPaired() && t.Network.Pretrained != "" && t.Steps < calmSteps: // So short a run has little time to forget.
		return 1.5
	case !t.isPaired():
		return 1
	case learner == 0:
		return pairShare * math.Pow(min(max(t.correlation, 0)/clearCorrelation, 1), 1.5)
	}
	return pairShare
}

// interval is after how many steps a learner takes one of its own.
func (t *Training) interval(learner int) int {
	if learner == 0 && t.isPaired() {
		return mainInterval
	}
	return 1
}

func roundSteps(batchVoxels int, whole imageops.Box) int {
	if !isSmall(whole) {
		return largeRoundSteps
	}
	return min(max(roundVoxels/batchVoxels, 32), 100)
}

func (t *Training) roundSteps() int { return roundSteps(t.batchVoxels(), t.whole()) }

// epochSteps is the length of every epoch but the first and the last.
func (t *Training) epochSteps() int {
	if !isSmall(t.whole()) {
		return 2 * t.roundSteps()
	}
	return 3 * t.roundSteps()
}

// StepsAt is how many steps the network had had after an earlier epoch.
func (t *Training) StepsAt(epoch int) int {
	length := t.epochSteps()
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
	steps := t.epochSteps()
	return (t.Steps - t.State.Steps + steps - 1) / steps
}

// RunEpoch trains for an epoch and returns its mean loss. Before each step it
// calls proceed with the share of all steps that is done, and ends early on false.
func (t *Training) RunEpoch(ctx context.Context, proceed func(done float64) bool) (float64, error) {
	// Each epoch has a stream of its own, so a run that resumes draws the same.
	random := rand.New(rand.NewPCG(t.Seed, uint64(1+t.Step)))
	first, end := t.State.Steps, min(t.Steps, t.State.Steps+t.epochSteps())
	if first == 0 {
		end = min(end, firstEpochSteps)
	}
	sum, step := 0.0, first
	for ; step < end && proceed(float64(step)/float64(t.Steps)) && ctx.Err() == nil; step++ {
		if (step-first)%t.roundSteps() == 0 {
			t.Network.Weights = joinedState(t.learners).Average
			if passes := t.passesAt(t.Step + step - first); passes != t.Network.Passes {
				t.Network.Passes, t.latest = passes, nil
			}
			if err := t.sampler.prepare(ctx, (step+t.roundSteps()-1)/t.roundSteps(), random); err != nil {
				return 0, err
			}
		}
		sum += t.step(step, random)
		if sum-sum != 0 {
			return 0, ErrDiverged
		}
	}
	if step == first {
		return 0, ctx.Err()
	}
	state := joinedState(t.learners)
	state.Steps = step
	if size := imageops.Energy(state.Average); size-size != 0 {
		return 0, ErrDiverged
	}
	t.Progress = Progress{state, t.Epoch + 1, t.Step + step - first, t.Best}
	t.latest = nil
	t.settle()
	return sum / float64(step-first), ctx.Err()
}

// step lets each network whose turn it is learn from a batch, and returns the loss of the one that refines the full resolution.
func (t *Training) step(step int, random *rand.Rand) (loss float64) {
	rate, follow := t.schedule(step)
	for i, l := range t.learners {
		if interval := t.interval(i); step%interval == 0 && (len(l.examples) > 0 || t.Network.Published) {
			t.sampler.fill(l, random)
			loss = l.Step(l.batch, rate*t.rateShare(i), min(1, follow*float64(interval)))
		}
	}
	return loss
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
