package ddw

import (
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	// leastRotatedSide is the least side of a rotated cube. Smaller cubes are cheaper, but have too few streaks to learn from.
	leastRotatedSide = 40
	// rotatedCubes is the most cubes that a round has: one for each half and each new order of the axes.
	rotatedCubes = 2 * (len(permutations) - 1)
)

var rotatedLoss = lossWeights{hidden: 2, unmeasured: 0.5}

func rotatedSide(patch int, block imageops.Box) int {
	return max(patch, min(max(leastRotatedSide, 2*patch), slices.Min(block.Size[:])))
}

// Ours is Unwedge's own method. Every pass sees the residual of the last one's estimate.
var Ours Method = ours{}

type ours struct{}

func (ours) ModelsViews() bool { return true }

func (ours) Optimiser() unet.Optimiser {
	return unet.Optimiser{Beta1: 0.9, Beta2: 0.99, Clip: 1, Orthogonal: 10}
}

func (ours) parts() []Part { return []Part{All} }

func (ours) input(ctx context.Context, observation Observation, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	return observation.Residual(ctx, estimate)
}

// ourTeacher teaches each level its detail from held-out data. It teaches the main network
// the missing wedge from cubes that are rotated and then observed again.
type ourTeacher struct {
	*Training
	correlation float64 // of the first source's halves
}

func (ours) newTeacher(ctx context.Context, training *Training) (teacher, error) {
	t := ourTeacher{Training: training}
	source := t.draws[0].source
	covariances, variance, err := sharedSignal(ctx, source, source.Sample)
	if err != nil || variance <= 0 {
		return t, err
	}
	t.correlation = stat.Mean(covariances, nil) / variance
	if !t.isPaired() {
		t.adaptToNoise()
	}
	return t, nil
}

func (t ourTeacher) heldOutLines() []int { return t.draws[0].source.Unseen }

func (t ourTeacher) block(source *Source, near imageops.Box) imageops.Box {
	return source.around(movedInto(near.Centred(blockBox(source.Box, t.Network.Patch).Size), source.Box))
}

// rotatedCube is an example whose inputs are still to be made.
type rotatedCube struct {
	example
	filled *mrcio.Volume
	box    imageops.Box
	order  [3]int
	part   Part
	passes int
	// fromCoarse says that the passes of its level start from a coarser estimate.
	fromCoarse bool
}

func (t ourTeacher) prepare(ctx context.Context, round int, random *rand.Rand) error {
	for _, l := range t.learners {
		l.examples = nil
	}
	draw := t.draws[round%len(t.draws)]
	lessons, err := t.observe(ctx, draw.source, t.block(draw.source, draw.next(random)), round/len(t.draws))
	if err != nil {
		return err
	}
	var cubes []rotatedCube
	for _, l := range lessons {
		cubes = append(cubes, t.addLevels(l, random)...)
	}
	if t.rateShare(0) == 0 {
		t.learners[0].examples = nil
		return nil
	}
	// The cubes' random places are already drawn, so they can be made in parallel.
	err = t.Network.pool.Branch(len(cubes), func(i int) error { return t.rotate(ctx, &cubes[i], draw.source) })
	for _, cube := range cubes {
		t.learners[0].examples = append(t.learners[0].examples, cube.example)
	}
	return err
}

// addLevels gives each level's example to its learner. It returns the cubes to rotate, from the finest level of the main network.
func (t ourTeacher) addLevels(l lesson, random *rand.Rand) (cubes []rotatedCube) {
	pool := t.Network.pool
	source := l.source
	scored := l.scored()
	filled := l.filled
	var mask *mrcio.Volume
	if source.Mask != nil {
		mask = imageops.Crop(source.Mask, l.Box)
	}
	for level, e := range levelExamples(pool, l.passes, l.target) {
		if level > 0 {
			scored = halvedMask(scored, true)
			mask = halvedMask(mask, false)
			filled = imageops.Halved(pool, filled)
		}
		own := t.learners[e.learner]
		// A level that is only a few lines high would leave its patches mostly empty. A borrowed network isn't trained.
		if level > 0 && (2*e.target.NY < own.batch.Patch || t.Network.coarseLevel(1).Borrowed) {
			break
		}
		e.scored = scored
		e.mask = mask
		e.weights = t.lossSpectrum(source, permutations[0], own.batch.Patch)
		own.examples = append(own.examples, e)
		if e.learner != 0 || cubes != nil || level > 1 {
			continue
		}
		if unit := l.passes[slices.IndexFunc(l.passes, func(p pass) bool { return p.level == level })].unit; unit != 1 {
			filled = imageops.Copy(filled)
			imageops.Rescale(filled, 1/unit, 0)
		}
		for _, order := range permutations[1:] {
			box := e.place(rotatedSide(own.batch.Patch, imageops.BoxOf(filled)), random)
			cubes = append(cubes, rotatedCube{e, filled, box, order, l.Seen, len(e.passes), level < l.passes[0].level})
		}
	}
	return cubes
}

func (t ourTeacher) lossSpectrum(source *Source, order [3]int, patch int) []float32 {
	return rotatedLoss.spectrum(newWedge(source.Measured), permuting(order), patch)
}

// rotate permutes a cube's axes, and makes its inputs from a simulated series of the permuted cube.
func (t ourTeacher) rotate(ctx context.Context, c *rotatedCube, source *Source) error {
	cut := func(v *mrcio.Volume) *mrcio.Volume { return permute(imageops.Crop(v, c.box), c.order) }
	c.target = cut(c.target)
	c.scored = cut(c.scored)
	c.weights = t.lossSpectrum(source, c.order, t.Network.Patch)
	if c.mask != nil {
		c.mask = cut(c.mask)
	}
	observation, err := source.observeAnew(ctx, c.part, cut(c.filled))
	if err != nil {
		return err
	}
	levels := []Level{{Passes: c.passes, Flips: 1}}
	if c.fromCoarse {
		levels = append(levels, t.Network.coarseLevel(coarsePasses))
	}
	passes, err := t.Network.passesOver(ctx, observation, levels)
	c.example.passes = nil
	for _, p := range passes {
		if p.level == 0 {
			c.example.passes = append(c.example.passes, p.inputs)
		}
	}
	return err
}

func (t ourTeacher) fill(l *learner, random *rand.Rand) bool {
	if len(l.examples) == 0 {
		return false
	}
	fillBatch(t.Network.pool, l.batch, l.examples, random)
	return true
}
