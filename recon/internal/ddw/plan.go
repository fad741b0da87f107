package ddw

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// The limits of a design and a recipe.
const (
	MinPatch  = 8
	MaxPatch  = 256
	MaxBatch  = 256
	maxPasses = 32
)

// The network needs larger patches when it sees tomograms through a wedge mask, and larger still in a large volume.
const (
	maskedPatch = 24
	largePatch  = 32
)

// Design describes a network, apart from its weights.
type Design struct {
	unet.Architecture
	Passes    int  `json:"passes"`    // Each pass after the first sees the last estimate and its residual.
	Patch     int  `json:"patch"`     // the side of the cubes that it is trained on
	Published bool `json:"published"` // whether it is trained and applied as in the paper
	// Pretrained is the contrast of the pretrained network that it started from. It is empty after a start from scratch.
	Pretrained Contrast `json:"pretrained,omitempty"`
	// Packed says that the packed network goes with this one. Only pretraining is long enough to teach it.
	Packed bool `json:"packed,omitempty"`
}

// InitialWeights returns random weights for all of the design's networks.
func (d Design) InitialWeights(random *rand.Rand) (weights []float32) {
	for _, a := range d.architectures() {
		weights = append(weights, a.InitialWeights(random)...)
	}
	return weights
}

// WeightCount returns the number of weights in all of the design's networks.
func (d Design) WeightCount() int {
	if d.Packed {
		return d.Architecture.WeightCount() + unet.Packed.WeightCount()
	}
	return d.Architecture.WeightCount()
}

// Check returns an error if the design can't be built.
func (d Design) Check() error {
	if err := d.Architecture.Check(); err != nil {
		return err
	}
	least := max(MinPatch, 2*d.Multiple())
	switch {
	case d.Patch < least || d.Patch > MaxPatch || d.Patch%d.Multiple() != 0:
		return fmt.Errorf("a patch of %d doesn't suit a depth of %d; give a multiple of %d from %d to %d",
			d.Patch, d.Depth, d.Multiple(), least, MaxPatch)
	case d.Packed && d.Pretrained == "",
		d.Pretrained != "" && (d.Architecture != PriorArchitecture || d.Pretrained != Bright && d.Pretrained != Dark):
		return errors.New("this network can't have started from the pretrained one")
	case d.Passes < 1 || d.Passes > maxPasses || d.Passes > 1 && !d.Recycles || d.Recycles && d.Published:
		return fmt.Errorf("this network can't make %d passes", d.Passes)
	}
	return nil
}

// Preset says how much work goes into training and applying.
type Preset struct {
	steps, batch, passes int
	rate                 float64
	// flipVoxels bounds the voxels of all flips and passes together, at each level, for a network of the default cost.
	flipVoxels int
}

// The presets.
var (
	Instant  = Preset{0, 2, 3, 1e-3, 2 << 20}
	Quick    = Preset{500, 2, 3, 1e-3, 8 << 20}
	Standard = Preset{2400, 2, 5, 1e-3, 40 << 20}
	Best     = Preset{4000, 4, 8, 8e-4, 4 << 30}
)

// Choices are the user's settings for the network. A zero stands for the default, except in Preset.
type Choices struct {
	Preset                               Preset
	Published, FromScratch               bool
	Kind                                 unet.Kind
	Channels, Depth, Patch, Batch, Steps int
	Rate                                 float64
	Seed                                 uint64
}

// Design returns the design of a new network.
func (c Choices) Design() Design {
	d := Design{Architecture: unet.Default, Passes: 1, Published: c.Published}
	if c.Kind == unet.Paper || c.Kind == "" && d.Published {
		d.Architecture = unet.Architecture{Kind: unet.Paper, Channels: 32, Depth: 3, Residual: true}
	}
	d.Kind = cmp.Or(c.Kind, d.Kind)
	d.Channels = cmp.Or(c.Channels, d.Channels)
	d.Depth = cmp.Or(c.Depth, d.Depth)
	patch := 32
	if d.Kind == unet.Light && !d.Published {
		d.Recycles = true
		d.Passes = c.Preset.passes
		patch = 16
	}
	if !c.FromScratch && d.Architecture == PriorArchitecture {
		d.Pretrained = Bright // [Plan.Start] finds the true contrast.
	}
	d.Patch = cmp.Or(c.Patch, max(patch, 4<<min(max(d.Depth, 0), 8)))
	return d
}

// Check returns an error if the choices are invalid for any input.
func (c Choices) Check() error {
	d := c.Design()
	if c.Plan(d, true).Training.Steps == 0 && d.Pretrained == "" {
		return errors.New("--preset instant applies the pretrained network with no training, " +
			"and these settings ask for another network; choose another preset")
	}
	return d.Check()
}

// Plan is how to train and apply a network, with every default filled in.
type Plan struct {
	Design
	Training Recipe // It has no steps if a model is only applied.

	choices Choices
}

// Plan returns the plan for a network of some design, which is trained or only applied.
func (c Choices) Plan(d Design, trains bool) Plan {
	p := Plan{Design: d, choices: c}
	p.Patch = cmp.Or(c.Patch, p.Patch)
	if p.Published { // The published method averages no flips.
		p.choices.Preset.flipVoxels = 0
	}
	if !trains {
		return p
	}
	rate := c.Preset.rate
	batch := c.Preset.batch
	if p.Published {
		rate = 4e-4
		batch = 2
	}
	if p.Recycles {
		p.Passes = max(p.Passes, c.Preset.passes)
	}
	p.Training = Recipe{
		Passes: p.Passes, Seed: c.Seed,
		Steps: cmp.Or(c.Steps, c.Preset.steps), Batch: cmp.Or(c.Batch, batch), Rate: cmp.Or(c.Rate, rate),
	}
	return p
}

// SuitedTo adapts the plan to a volume, which is observed by views or else through masks.
// A new network for a large volume starts from the pair of networks that was pretrained on large volumes.
func (p Plan) SuitedTo(whole imageops.Box, views, isNew bool) Plan {
	switch {
	case !isSmall(whole):
		p.Packed = p.Packed || isNew && p.Pretrained != ""
		return p.withPatch(largePatch)
	case !views:
		return p.withPatch(maskedPatch)
	}
	return p
}

// withPatch enlarges the default patch, and pays for that with half of the default batch.
func (p Plan) withPatch(side int) Plan {
	if p.Recycles && p.Training.Steps > 0 && p.choices.Patch == 0 && p.Patch < side {
		p.Patch = side
		p.Training.Batch = cmp.Or(p.choices.Batch, p.choices.Preset.batch/2)
	}
	return p
}

// resultLevels returns the levels of the result, with as many flips as the preset pays for.
func (p Plan) resultLevels(whole imageops.Box) []Level {
	return p.withFlips(p.Levels(whole), whole, float64(p.choices.Preset.flipVoxels)*unet.Default.FlopsPerVoxel())
}
