package ddw

import (
	"math"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

func TestOnlyALongRunFromThisPretrainedNetworkMovesBackTowardsIt(t *testing.T) {
	design := Choices{Preset: Standard}.Design()
	pretrained := design.pretrainedWeights()
	tuned := slices.Clone(pretrained)
	tuned[0]++
	foreign := slices.Clone(pretrained)
	slices.Reverse(foreign)
	end := func(weights []float32, steps, side int) Candidate {
		run := &Training{Network: &Network{Design: design}, draws: []*blockDraw{{source: &Source{Box: imageops.Cube(side)}}}}
		run.State.Steps = steps
		return run.polished(Candidate{Weights: weights, Passes: 5})
	}
	if c := end(tuned, 2400, 64); math.Abs(float64(c.Weights[0]-pretrained[0])-0.85) > 1e-5 || c.Passes != 7 {
		t.Errorf("a weight keeps %g of its change, and the network makes %d passes", c.Weights[0]-pretrained[0], c.Passes)
	}
	for name, c := range map[string][2]Candidate{
		"a short run":       {end(tuned, 500, 64), {Weights: tuned}},
		"a large volume":    {end(tuned, 2400, 256), {Weights: tuned}},
		"another's weights": {end(foreign, 2400, 64), {Weights: foreign}},
	} {
		if !slices.Equal(c[0].Weights, c[1].Weights) || c[0].Passes != 5 {
			t.Errorf("%s: the network was changed", name)
		}
	}
}
