// Package ddw is DeepDeWedge. It trains a network on a volume's own data to remove noise and fill the missing wedge, and applies it.
//
// A [Source] holds the data, a [Plan] says how to train and apply, and a [Network] makes estimates from coarse to fine.
// Training never holds a whole volume: it back-projects blocks from the views as it needs them. Every triple is z, y, x.
package ddw

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/gomlx/gomlx/backends"

	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	// A round is a run of steps that share their examples, and roundVoxels is how many voxels its batches hold.
	// Rounds are short because the network's own estimates are among its inputs, so that examples soon grow stale.
	roundVoxels = 700_000
	// A block of a larger volume costs more and holds more, so its round is longer.
	largeRoundSteps = 300
	// mainInterval is how many steps the packed network takes for each of the main one's, which cost more.
	mainInterval    = 4
	firstEpochSteps = 20 // The first epoch is short, so that the user soon sees a result.
	// A new network makes one more pass after every passSteps steps. At first its errors grow from pass to pass.
	passSteps = 150
)

// ErrDiverged says that the loss or the weights ceased to be finite.
var ErrDiverged = errors.New("training diverged")

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// Recipe says how to train.
type Recipe struct {
	Passes int     `json:"passes"` // the most passes that the network will make
	Steps  int     `json:"steps"`
	Batch  int     `json:"batch"`
	Rate   float64 `json:"rate"`
	Seed   uint64  `json:"seed"`
}

// Progress is all that training needs to carry on after an epoch.
type Progress struct {
	State unet.State
	Epoch int       // the number of finished epochs
	Step  int       // the number of steps, with those of earlier runs, which State.Steps leaves out
	Best  Candidate // the network with the least validation loss
}

// Training is a run of training. Between epochs, its network is the result so far.
type Training struct {
	Recipe
	Progress
	Network *Network

	draws     []*blockDraw
	toExplain []float64 // the held-out data's energy in each cell, once validation has begun
	teacher   teacher
	learners  []*learner
	latest    []lesson // the lessons last observed with the present weights, or nil
}

// NewTraining returns a run that trains the network on some sources, from the given progress on.
func NewTraining(ctx context.Context, backend backends.Backend, network *Network, recipe Recipe, progress Progress,
	sources []*Source) (*Training, error) {
	t := &Training{Recipe: recipe, Progress: progress, Network: network}
	random := rand.New(rand.NewPCG(recipe.Seed, 0))
	for _, source := range sources {
		draw, err := newBlockDraw(ctx, source, drawnSide(network.Patch), random)
		if err != nil {
			return nil, err
		}
		t.draws = append(t.draws, draw)
	}
	var err error
	t.teacher, err = network.Method().newTeacher(ctx, t)
	if err != nil {
		return nil, err
	}
	if network.Pretrained == "" && !isSmall(t.whole()) {
		t.Passes = 1
	}
	t.settle()
	for i, state := range network.split(progress.State) {
		state.Steps = (state.Steps + t.interval(i) - 1) / t.interval(i)
		l := newLearner(backend, network.architectures()[i], network.Method().Optimiser(), state, recipe.Batch, network.Patch)
		t.learners = append(t.learners, l)
	}
	// A stored model that is trained further may itself be the best candidate.
	if t.Epoch > 0 && t.State.Steps == 0 {
		_, err = t.Validate(ctx)
	}
	return t, err
}

// settle gives the network the averaged weights, and as many passes as those weights have had a round to learn.
func (t *Training) settle() {
	t.Network.Weights = t.State.Average
	t.Network.Passes = t.passesAt(t.Step - t.roundSteps())
}

func (t *Training) passesAt(step int) int {
	if t.Network.Pretrained != "" {
		return t.Passes
	}
	return min(t.Passes, 1+max(0, step)/passSteps)
}

func (t *Training) batchVoxels() int { return t.Batch * imageops.Cube(t.Network.Patch).Voxels() }

// whole returns the first source's box, which sets the pace of training.
func (t *Training) whole() imageops.Box { return t.draws[0].source.Box }

// isPaired reports whether the pretrained pair is trained from coarse to fine.
func (t *Training) isPaired() bool { return t.Network.Packed && !isSmall(t.whole()) }

// interval returns the number of steps from one update of a learner to its next.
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

// epochSteps returns the length of every epoch but the first and the last.
func (t *Training) epochSteps() int {
	if !isSmall(t.whole()) {
		return 2 * t.roundSteps()
	}
	return 3 * t.roundSteps()
}

// StepsAt returns how many steps the network had taken at the end of an earlier epoch.
func (t *Training) StepsAt(epoch int) int {
	length := t.epochSteps()
	before := t.Epoch - 1 - (max(0, t.State.Steps-firstEpochSteps)+length-1)/length // the epochs of earlier runs
	if epoch <= before {
		return t.Step - t.State.Steps
	}
	return t.Step - t.State.Steps + min(t.State.Steps, firstEpochSteps+(epoch-before-1)*length)
}

// Done reports whether all steps are taken.
func (t *Training) Done() bool { return t.State.Steps >= t.Steps }

// EpochsLeft returns how many epochs remain. It is right only after the first epoch, which is shorter than the others.
func (t *Training) EpochsLeft() int {
	steps := t.epochSteps()
	return (t.Steps - t.State.Steps + steps - 1) / steps
}

// RunEpoch trains for an epoch and returns its mean loss. Before each step it
// calls proceed with the share of all steps that is done, and ends early if that returns false.
func (t *Training) RunEpoch(ctx context.Context, proceed func(done float64) bool) (float64, error) {
	// Each epoch has a stream of its own, so a resumed run draws the same random numbers.
	random := rand.New(rand.NewPCG(t.Seed, uint64(1+t.Step)))
	first, end := t.State.Steps, min(t.Steps, t.State.Steps+t.epochSteps())
	if first == 0 {
		end = min(end, firstEpochSteps)
	}
	sum := 0.0
	step := first
	for ; step < end && proceed(float64(step)/float64(t.Steps)) && ctx.Err() == nil; step++ {
		if (step-first)%t.roundSteps() == 0 {
			t.Network.Weights = joinedState(t.learners).Average
			if passes := t.passesAt(t.Step + step - first); passes != t.Network.Passes {
				t.Network.Passes = passes
				t.latest = nil
			}
			if err := t.teacher.prepare(ctx, (step+t.roundSteps()-1)/t.roundSteps(), random); err != nil {
				return 0, err
			}
		}
		sum += t.step(step, random)
		if !isFinite(sum) {
			return 0, ErrDiverged
		}
	}
	if step == first {
		return 0, ctx.Err()
	}
	state := joinedState(t.learners)
	state.Steps = step
	if !isFinite(imageops.Energy(state.Average)) {
		return 0, ErrDiverged
	}
	t.Progress = Progress{state, t.Epoch + 1, t.Step + step - first, t.Best}
	t.latest = nil
	t.settle()
	return sum / float64(step-first), ctx.Err()
}

// step trains each network whose turn it is on one batch. It returns the loss of the network that refines the full resolution.
func (t *Training) step(step int, random *rand.Rand) (loss float64) {
	for i, l := range t.learners {
		if interval := t.interval(i); step%interval == 0 && t.teacher.fill(l, random) {
			rate, follow := t.teacher.schedule(i, step)
			loss = l.Step(l.batch, rate, min(1, follow*float64(interval)))
		}
	}
	return loss
}
