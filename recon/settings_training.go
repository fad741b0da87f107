package recon

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// Recipe is a way to train and apply a network.
type Recipe string

// The recipes.
const (
	RecipeUnwedge Recipe = "unwedge"
	// RecipePaper is the method as published: free rotations, a wedge weight of 2,
	// averaged halves and no fit to the views.
	RecipePaper Recipe = "paper"
)

// Network is a family of networks.
type Network string

// The networks. Each is the default of one recipe.
const (
	NetworkLight Network = "light"
	NetworkPaper Network = "paper"
)

const (
	minPatch = 8
	maxPatch = 256
	maxBatch = 256
)

// design is all that describes a network but its weights.
type design struct {
	unet.Architecture
	Passes    int  `json:"passes"`
	Patch     int  `json:"patch"`
	Published bool `json:"published"`
}

const (
	maxPasses    = 32
	maskedPatch  = 24
	onePassPatch = 32
)

func (d design) check() error {
	if err := d.Check(); err != nil {
		return err
	}
	switch least := max(minPatch, 2*d.Multiple()); {
	case d.Patch < least || d.Patch > maxPatch || d.Patch%d.Multiple() != 0:
		return fmt.Errorf("a patch of %d doesn't suit a depth of %d; give a multiple of %d from %d to %d", d.Patch, d.Depth, d.Multiple(), least, maxPatch)
	case d.Passes < 1 || d.Passes > maxPasses || d.Passes > 1 && !d.Recycles || d.Recycles && d.Published:
		return fmt.Errorf("this network can't make %d passes", d.Passes)
	}
	return nil
}

func (d design) recipe() Recipe {
	if d.Published {
		return RecipePaper
	}
	return RecipeUnwedge
}

func (d design) network(weights []float32, tileVoxels int) ddw.Network {
	return ddw.Network{Architecture: d.Architecture, Weights: weights, Passes: d.Passes, Patch: d.Patch, Published: d.Published, TileVoxels: tileVoxels}
}

// effort is what a preset spends.
type effort struct {
	steps, batch, passes, depth int
	rate                        float64
	// flipVoxels bounds the voxels of all flips and passes together, when a network of the default cost is applied.
	flipVoxels int
}

func (s Settings) effort() effort {
	return map[Preset]effort{
		PresetQuick:    {500, 2, 3, 1, 1e-3, 4 << 20},
		PresetStandard: {2400, 2, 5, 2, 1e-3, 256 << 20},
		PresetBest:     {4000, 4, 8, 2, 8e-4, 4 << 30},
	}[cmp.Or(s.Preset, PresetStandard)]
}

func (s Settings) design() design {
	e := s.effort()
	d := design{Architecture: unet.Default, Passes: 1, Published: s.Recipe == RecipePaper}
	d.Depth = e.depth
	if s.Network == NetworkPaper || s.Network == "" && d.Published {
		d.Architecture = unet.Architecture{Kind: unet.Paper, Channels: 32, Depth: 3, Residual: true}
	}
	d.Kind, d.Channels, d.Depth = cmp.Or(unet.Kind(s.Network), d.Kind), cmp.Or(s.Channels, d.Channels), cmp.Or(s.Depth, d.Depth)
	patch := 32
	if d.Kind == unet.Light && !d.Published {
		d.Recycles, d.Passes, patch = true, e.passes, 16
	}
	d.Patch = cmp.Or(s.Patch, max(patch, 4<<min(max(d.Depth, 0), 8)))
	return d
}

// plan is the settings of DeepDeWedge with every default filled in.
type plan struct {
	design
	training   ddw.Recipe // of no steps if a model is only applied
	flipVoxels int
}

func newPlan(job Job) (plan, error) {
	s := job.Settings
	effort := s.effort()
	p := plan{design: s.design(), flipVoxels: effort.flipVoxels}
	if model := cmp.Or(job.Model, job.Continue); model != nil {
		switch p.design = model.header.Network; {
		case job.Model != nil && job.Continue != nil:
			return p, errors.New("the job has a model to apply and one to train further; give one of them")
		case model.weights == nil:
			return p, errors.New("the model is empty; take one from a result or from a file")
		case s.Method != "" && s.Method != MethodDeepDeWedge:
			return p, fmt.Errorf("the method %s uses no model; leave out one of the two", s.Method)
		case cmp.Or(s.Recipe, p.recipe()) != p.recipe() || cmp.Or(unet.Kind(s.Network), p.Kind) != p.Kind ||
			cmp.Or(s.Channels, p.Channels) != p.Channels || cmp.Or(s.Depth, p.Depth) != p.Depth:
			return p, fmt.Errorf("the model is a %s, and the settings ask for another; leave out the recipe, network, channels and depth", model)
		}
		// A checkpoint of ddw has only a tile size, which would be slow to train at.
		if job.Continue != nil && model.Steps() == 0 {
			p.Patch = max(32, 4*p.Multiple())
		}
		p.Patch = cmp.Or(s.Patch, p.Patch)
	}
	rate, batch := effort.rate, effort.batch
	if p.Published {
		rate, batch = 4e-4, 2
	}
	if job.Model == nil {
		if p.Recycles {
			p.Passes = max(p.Passes, effort.passes)
		}
		p.training = ddw.Recipe{Passes: p.Passes, Steps: cmp.Or(s.Steps, effort.steps), Batch: cmp.Or(s.Batch, batch), Rate: cmp.Or(s.LearningRate, rate), Seed: s.Seed}
	}
	return p, p.check()
}

// suitPlan adapts a plan to the task's volume. Where masks stand in for the projector, the
// network needs larger patches. Where it learns from parts of what the rays crossed, further passes only blur.
func (t *task) suitPlan(p *plan) {
	switch s := t.job.Settings; {
	case !ddw.SuitsPasses(t.workingBox(), t.job.Series != nil):
		p.useOnePass(s)
	case t.job.Series == nil && p.enlargePatch(s) && s.Batch == 0:
		p.training.Batch /= 2
	}
}

func (p *plan) useOnePass(s Settings) {
	if p.Recycles {
		p.Passes, p.training.Passes = 1, 1
	}
	if p.Recycles && p.training.Steps > 0 && s.Patch == 0 && p.Patch < onePassPatch {
		p.Patch = onePassPatch
		if s.Batch == 0 {
			p.training.Batch = max(1, p.training.Batch/2)
		}
	}
}

// enlargePatch tells whether it changed the patch.
func (p *plan) enlargePatch(s Settings) bool {
	if !p.Recycles || p.training.Steps == 0 || s.Patch != 0 || p.Patch >= maskedPatch {
		return false
	}
	p.Patch = maskedPatch
	return true
}

// flips is how many mirror images of a volume to average.
func (p plan) flips(voxels int) int {
	flips := 8
	for flips > 1 && (p.Published || float64(flips*p.Passes*voxels)*p.FlopsPerVoxel() > float64(p.flipVoxels)*unet.Default.FlopsPerVoxel()) {
		flips /= 2
	}
	return flips
}
