package ddw

import (
	"context"
	"math/rand/v2"

	"github.com/gomlx/gomlx/backends"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	// Pretraining draws its patches from so many specimens, and replaces the oldest after so many steps.
	specimensAtHand, specimenSteps = 48, 32
	// leastError keeps a specimen that is easy, such as empty ice, from outweighing the others.
	leastError = 0.02
)

// Known is a simulated observation, and the truth behind it in the network's units.
type Known struct {
	Observation Observation
	Truth       *mrcio.Volume
	Passes      int
}

// Pretrain trains a network with supervision, on specimens that draw simulates, and leaves it the weights.
// Every so often it reports the step, and the mean loss as a share of the error that each specimen had when it was drawn.
func Pretrain(ctx context.Context, backend backends.Backend, n *Network, recipe Recipe, draw func(*rand.Rand) (Known, error), report func(step int, loss float64) error) error {
	const reportSteps = 1000
	random, batch := rand.New(rand.NewPCG(recipe.Seed, 1)), unet.NewBatch(recipe.Batch, n.Patch)
	batch.Source = make([]float32, len(batch.Target)*n.Inputs())
	optimiser := unet.Optimiser{Beta1: 0.95, Beta2: 0.99, Clip: 1, Orthogonal: 10, Decay: 0.2}
	trainer := unet.NewTrainer(backend, n.Architecture, optimiser, unet.NewState(n.Weights), batch)
	var examples []example
	var sum float64
	for step := range recipe.Steps {
		// The first specimens come sooner, so that no few are learnt by heart.
		if step%specimenSteps == 0 || len(examples) < specimensAtHand && step%4 == 0 {
			known, err := draw(random)
			if err != nil {
				return err
			}
			n.Weights, known.Passes = trainer.State().Average, min(known.Passes, 1+step/(2*passSteps))
			e, err := n.supervisedExample(ctx, known)
			if err != nil {
				return err
			}
			examples = append(examples[max(0, len(examples)+1-specimensAtHand):], e)
		}
		fillBatch(n.pool, batch, examples, random)
		rate := recipe.Rate * min(float64(step+1)/(4*warmUpSteps), 1, 1.5*(1-float64(step)/float64(recipe.Steps))+0.01)
		sum += trainer.Step(batch, rate, max(0.003, 9/float64(10+step)))
		if sum-sum != 0 {
			return ErrDiverged
		}
		if (step+1)%reportSteps == 0 || step+1 == recipe.Steps {
			n.Weights = trainer.State().Average
			if err := report(step+1, sum/float64(step%reportSteps+1)); err != nil {
				return err
			}
			sum = 0
		}
	}
	return nil
}

// supervisedExample weighs a specimen by the inverse of its error, so that a decibel counts the same at any noise.
func (n *Network) supervisedExample(ctx context.Context, known Known) (example, error) {
	e := example{target: known.Truth, scored: grid.BoxOf(known.Truth).NewVolume()}
	grid.Rescale(e.scored, 0, 1)
	n.Passes = known.Passes
	miss, err := n.Estimate(ctx, known.Observation, Effort{Flips: 1, onPass: func(inputs []*mrcio.Volume) { e.passes = append(e.passes, inputs) }})
	if err != nil {
		return e, err
	}
	grid.AddScaled(miss.Data, -1, known.Truth.Data)
	weights := grid.Cube(n.Patch).NewVolume()
	grid.Rescale(weights, 0, 1/(leastError+grid.Energy(miss.Data)/float64(len(miss.Data))))
	e.weights = weights.Data
	return e, nil
}
