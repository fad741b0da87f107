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

// Through a mask the network needs larger patches, and larger still where rays run on far past them.
const (
	maskedPatch = 24
	largePatch  = 32
)

// Design is all that describes a network but its weights.
type Design struct {
	unet.Architecture
	Passes    int  `json:"passes"`    // each after the first sees the last one's estimate, and its residual
	Patch     int  `json:"patch"`     // the side of the cubes that it is trained on
	Published bool `json:"published"` // it is trained as in the paper, on halves with no Hamming window
	// Pretrained names the pretrained network that it started from, if any.
	Pretrained Contrast `json:"pretrained,omitempty"`
	// Packed says that the packed network goes with this one. Only pretraining is long enough to teach it.
	Packed bool `json:"packed,omitempty"`
}

// InitialWeights draws the untrained networks.
func (d Design) InitialWeights(random *rand.Rand) (weights []float32) {
	for _, a := range d.architectures() {
		weights = append(weights, a.InitialWeights(random)...)
	}
	return weights
}

// WeightCount is the length of all the weights.
func (d Design) WeightCount() int {
	if d.Packed {
		return d.Architecture.WeightCount() + unet.Packed.WeightCount()
	}
	return d.Architecture.WeightCount()
}

// Check reports a design that can't be built.
func (d Design) Check() error {
	if err := d.Architecture.Check(); err != nil {
		return err
	}
	least := max(MinPatch, 2*d.Multiple())
	switch {
	case d.Patch < least || d.Patch > MaxPatch || d.Patch%d.Multiple() != 0:
		return fmt.Errorf("a patch of %d doesn't suit a depth of %d; give a multiple of %d from %d to %d", d.Patch, d.Depth, d.Multiple(), least, MaxPatch)
	case d.Packed && d.Pretrained == "", d.Pretrained != "" && (d.Architecture != PriorArchitecture || d.Pretrained != Bright && d.Pretrained != Dark):
		return errors.New("this network can't have started from the pretrained one")
	case d.Passes < 1 || d.Passes > maxPasses || d.Passes > 1 && !d.Recycles || d.Recycles && d.Published:
		return fmt.Errorf("this network can't make %d passes", d.Passes)
	}
	return nil
}

// Preset is how much is spent.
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

// Choices are the user's. A zero stands for the default, except in Preset.
type Choices struct {
	Preset                               Preset
	Published, FromScratch               bool
	Kind                                 unet.Kind
	Channels, Depth, Patch, Batch, Steps int
	Rate                                 float64
	Seed                                 uint64
}

// Design is that of a new network.
func (c Choices) Design() Design {
	d := Design{Architecture: unet.Default, Passes: 1, Published: c.Published}
	if c.Kind == unet.Paper || c.Kind == "" && d.Published {
		d.Architecture = unet.Architecture{Kind: unet.Paper, Channels: 32, Depth: 3, Residual: true}
	}
	d.Kind, d.Channels, d.Depth = cmp.Or(c.Kind, d.Kind), cmp.Or(c.Channels, d.Channels), cmp.Or(c.Depth, d.Depth)
	patch := 32
	if d.Kind == unet.Light && !d.Published {
		d.Recycles, d.Passes, patch = true, c.Preset.passes, 16
	}
	if !c.FromScratch && d.Architecture == PriorArchitecture {
		d.Pretrained = Bright // until the data tell
	}
	d.Patch = cmp.Or(c.Patch, max(patch, 4<<min(max(d.Depth, 0), 8)))
	return d
}

// Check reports choices that no input could make valid.
func (c Choices) Check() error {
	d := c.Design()
	if c.Plan(d, true).Training.Steps == 0 && d.Pretrained == "" {
		return errors.New("the preset instant applies the pretrained network with no training, and these settings ask for another network; choose another preset")
	}
	return d.Check()
}

// Plan is how to train and apply a network, with every default filled in.
type Plan struct {
	Design
	Training Recipe // of no steps if a model is only applied

	choices Choices
}

// Plan is for a network of some design, which is trained or only applied.
func (c Choices) Plan(d Design, trains bool) Plan {
	p := Plan{Design: d, choices: c}
	p.Patch = cmp.Or(c.Patch, p.Patch)
	if !trains {
		return p
	}
	rate, batch := c.Preset.rate, c.Preset.batch
	if p.Published {
		rate, batch = 4e-4, 2
	}
	if p.Recycles {
		p.Passes = max(p.Passes, c.Preset.passes)
	}
	p.Training = Recipe{Passes: p.Passes, Steps: cmp.Or(c.Steps, c.Preset.steps), Batch: cmp.Or(c.Batch, batch), Rate: cmp.Or(c.Rate, rate), Seed: c.Seed}
	return p
}

// SuitedTo adapts the plan to a volume, which is observed by views or else through masks.
// A new network for a volume that isn't small starts from the pair that was pretrained for those.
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
		p.Patch, p.Training.Batch = side, cmp.Or(p.choices.Batch, p.choices.Preset.batch/2)
	}
	return p
}

// resultLevels are those of the result, with as many flips as the preset pays for.
func (p Plan) resultLevels(whole imageops.Box) []Level {
	return p.withFlips(p.Levels(whole), whole, float64(p.choices.Preset.flipVoxels)*unet.Default.FlopsPerVoxel())
}
