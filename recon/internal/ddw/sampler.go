package ddw

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

const (
	// leastRotatedSide is the side of a rotated cube. Smaller ones are cheaper, but have too few streaks to learn from.
	leastRotatedSide = 40
	// rotatedCubes is how many a round has at most: each half in every order of the axes but its own.
	rotatedCubes = 2 * (len(permutations) - 1)
	// foldStep is how far a target moves towards a fifth of the views. A whole step would be mostly their noise.
	foldStep = 0.5
)

var rotatedLoss = lossWeights{hidden: 2, unmeasured: 0.5}

func rotatedSide(patch int, block imageops.Box) int {
	return max(patch, min(max(leastRotatedSide, 2*patch), slices.Min(block.Size[:])))
}

// lesson is a block as the network now sees it from one part of the data, and what the other part says of it.
type lesson struct {
	Trial
	source *Source
	passes []pass
	// filled has the seen data where they were measured, and the estimate elsewhere.
	filled, target *mrcio.Volume
}

// block returns the block to learn from, about the centre of a box.
func (t *Training) block(source *Source, about imageops.Box) imageops.Box {
	block := about.Centred(blockBox(source.Box, t.Network.Patch).Size)
	if t.Network.Published {
		block = about.Centred(imageops.Cube(drawnSide(t.Network.Patch)).Within(source.Box).Size)
	}
	for axis, length := range source.Box.Size {
		block.Min[axis] = max(0, min(block.Min[axis], length-block.Size[axis]))
	}
	return block
}

// observe returns the lessons of a block. A small volume gives both halves, each of which is the other's target, and so does a run
// from scratch. Otherwise the target is the estimate itself, moved towards the held-out data, which teaches finer detail.
func (t *Training) observe(ctx context.Context, source *Source, box imageops.Box, round int) ([]lesson, error) {
	splits := halfSplits
	if !t.Network.Published {
		box = source.around(box)
	}
	if t.Network.Pretrained != "" && !isSmall(source.Box) {
		splits = source.Splits()
		splits = splits[round%len(splits):][:1]
	}
	if len(t.latest) > 0 && t.latest[0].source == source && t.latest[0].Box == box && t.latest[0].Split == splits[0] {
		return t.latest, nil
	}
	t.latest = nil
	lessons := make([]lesson, len(splits))
	err := t.Network.pool.Branch(len(splits), func(i int) (err error) {
		l, seen := &lessons[i], source.Observe(splits[i].Seen, box)
		l.source, l.Split, l.Box = source, splits[i], box
		keep := func(p pass) { l.passes = append(l.passes, p) }
		l.Volume, err = t.Network.Estimate(ctx, seen, Effort{Levels: t.Network.Levels(source.Box), onPass: keep})
		if err == nil {
			l.filled, err = seen.Filled(ctx, l.Volume)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if l := &lessons[0]; len(lessons) == 1 {
		l.target, err = source.Observe(l.Held, box).Missed(ctx, l.Volume)
		if err != nil {
			return nil, err
		}
		if l.Held > All {
			imageops.Rescale(l.target, foldStep, 0)
		}
		imageops.AddScaled(l.target.Data, 1, l.Volume.Data)
	} else {
		lessons[0].target, lessons[1].target = lessons[1].filled, lessons[0].filled
	}
	t.latest = lessons
	return lessons, nil
}

// permutedSampler follows our recipe. Each level learns its detail from held-out data, and
// the main network learns the wedge from cubes that are rotated and then observed anew.
type permutedSampler struct{ *Training }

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

func (t permutedSampler) prepare(ctx context.Context, round int, random *rand.Rand) error {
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
	// The cubes were drawn first, so that they can be made side by side.
	err = t.Network.pool.Branch(len(cubes), func(i int) error { return t.rotate(ctx, &cubes[i], draw.source) })
	for _, cube := range cubes {
		t.learners[0].examples = append(t.learners[0].examples, cube.example)
	}
	return err
}

// addLevels gives each level's example to its learner. It returns the cubes to rotate, from the finest level of the main network.
func (t permutedSampler) addLevels(l lesson, random *rand.Rand) (cubes []rotatedCube) {
	pool, source := t.Network.pool, l.source
	scored, filled := t.scored(l), l.filled
	var mask *mrcio.Volume
	if source.Mask != nil {
		mask = imageops.Crop(source.Mask, l.Box)
	}
	for level, e := range levelExamples(pool, l.passes, l.target) {
		if level > 0 {
			scored, mask = halvedMask(scored, true), halvedMask(mask, false)
			filled = imageops.Halved(pool, filled)
		}
		own := t.learners[e.learner]
		// A level that is only a few lines high would leave its patches mostly empty. A borrowed network learns nothing.
		if level > 0 && (2*e.target.NY < own.batch.Patch || t.Network.coarseLevel(1).Borrowed) {
			break
		}
		e.scored, e.mask, e.weights = scored, mask, t.lossSpectrum(source, permutations[0], own.batch.Patch)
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

func (t permutedSampler) lossSpectrum(source *Source, order [3]int, patch int) []float32 {
	return rotatedLoss.spectrum(newWedge(source.Measured), permuting(order), patch)
}

// rotate turns a cube's axes, and then observes it anew.
func (t permutedSampler) rotate(ctx context.Context, c *rotatedCube, source *Source) error {
	cut := func(v *mrcio.Volume) *mrcio.Volume { return permute(imageops.Crop(v, c.box), c.order) }
	c.target, c.scored, c.weights = cut(c.target), cut(c.scored), t.lossSpectrum(source, c.order, t.Network.Patch)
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

func (t permutedSampler) fill(l *learner, random *rand.Rand) {
	fillBatch(t.Network.pool, l.batch, l.examples, random)
}

// scored returns 1 for each voxel of a lesson that training may learn from, and 0 in the unseen lines.
func (t *Training) scored(l lesson) *mrcio.Volume {
	scored := l.Box.NewVolume()
	for line := range scored.NZ * scored.NY {
		if !slices.Contains(l.source.Unseen, l.Box.Min[1]+line%scored.NY) {
			for x := range scored.NX {
				scored.Data[line*scored.NX+x] = 1
			}
		}
	}
	return scored
}

// halvedMask returns a mask at half of its resolution, or nil for nil. A coarse voxel is set
// if the first and the last of its fine ones both are or, unless both are needed, if either is.
func halvedMask(mask *mrcio.Volume, both bool) *mrcio.Volume {
	if mask == nil {
		return nil
	}
	halved := imageops.BoxOf(mask).Halved().NewVolume()
	for i := range halved.Data {
		x, y, z := 2*(i%halved.NX), 2*(i/halved.NX%halved.NY), 2*(i/halved.NX/halved.NY)
		first, last := mask.At(x, y, z) != 0, mask.At(min(x+1, mask.NX-1), min(y+1, mask.NY-1), min(z+1, mask.NZ-1)) != 0
		if first && last || !both && (first || last) {
			halved.Data[i] = 1
		}
	}
	return halved
}
