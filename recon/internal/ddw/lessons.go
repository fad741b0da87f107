package ddw

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	// lessonSide is the side of a turned cube. Smaller ones are cheaper, but have too few streaks to learn from.
	lessonSide = 40
	// turnedCubes is how many a round has: each half in every order of the axes but its own.
	turnedCubes = 2 * (len(permutations) - 1)
)

func turnedSide(patch int, block grid.Box) int {
	return max(patch, min(max(lessonSide, 2*patch), slices.Min(block.Size[:])))
}

// LessonVoxels gives the size of the blocks that a volume's lessons are made of, and how
// many voxels so many workers take through the network at once to make them.
func (n *Network) LessonVoxels(whole grid.Box, views bool, workers int) (inBlock, atOnce int) {
	block := grid.Cube(drawnSide(n.Patch)).Within(whole)
	if views && SuitsPasses(whole, views) {
		block.Size[0], block.Size[2] = whole.Size[0], whole.Size[2]
	}
	half, _ := n.Workload(block)
	cube, _ := n.Workload(grid.Cube(turnedSide(n.Patch, block)))
	if n.Published {
		workers = min(workers, 2)
	}
	// The halves' memory serves for two of the cubes.
	return block.Voxels(), min(workers, 2)*max(half, cube) + max(0, min(workers, turnedCubes)-2)*cube
}

var turnedLoss = lossWeights{hidden: 2, unmeasured: 0.5}

// lesson is a volume that patches are cut from.
type lesson struct {
	passes  [][]*mrcio.Volume // the input channels of each pass
	target  *mrcio.Volume
	scored  *mrcio.Volume // 1 where the target counts, or else 0
	weights []float32     // of the loss, for a patch
	mask    *mrcio.Volume // or nil
}

// turnedLessons teaches by our recipe: each half, filled and turned, predicts the other.
type turnedLessons struct {
	*Training
	lessons []lesson
}

func (t *turnedLessons) prepare(ctx context.Context, round int, random *rand.Rand) error {
	draw := t.draws[round%len(t.draws)]
	p, err := t.observePair(ctx, draw.source, draw.next(random))
	if err != nil {
		return err
	}
	var mask *mrcio.Volume
	if p.source.Mask != nil {
		mask = grid.Crop(p.source.Mask, p.box)
	}
	scored, patch := t.scored(p), t.Network.Patch
	// The first two lessons are the halves as they are. The others' cubes are drawn first, so that they can be made side by side.
	var cubes [turnedCubes]grid.Box
	t.lessons = make([]lesson, 2*len(permutations))
	for i := range t.lessons {
		t.lessons[i] = lesson{passes: p.passes[i%2], target: p.filled[1-i%2], scored: scored, mask: mask}
		if i >= 2 {
			cubes[i-2] = t.lessons[i].place(turnedSide(patch, p.box), random)
		}
	}
	t.Network.pool.For(len(permutations), func(_, i int) {
		weights := turnedLoss.spectrum(newWedge(p.source.Measured), permuting(permutations[i]), patch)
		t.lessons[2*i].weights, t.lessons[2*i+1].weights = weights, weights
	})
	return t.Network.pool.Branch(len(cubes), func(i int) error {
		return t.turn(ctx, &t.lessons[i+2], p, Part(i%2), cubes[i], permutations[1+i/2])
	})
}

// turn makes a lesson of a cube of the filled half, turned and then observed anew.
func (t *turnedLessons) turn(ctx context.Context, l *lesson, p *pair, half Part, box grid.Box, order [3]int) error {
	cut := func(v *mrcio.Volume) *mrcio.Volume { return permute(grid.Crop(v, box), order) }
	if l.target, l.scored, l.passes = cut(l.target), cut(l.scored), nil; l.mask != nil {
		l.mask = cut(l.mask)
	}
	observation, err := p.source.rescan(ctx, half, cut(p.filled[half]))
	if err != nil {
		return err
	}
	var estimate *mrcio.Volume
	for {
		inputs, err := t.Network.inputs(ctx, observation, estimate)
		if l.passes = append(l.passes, inputs); err != nil || len(l.passes) == t.Network.Passes {
			return err
		}
		if estimate, err = t.Network.forward(ctx, inputs, Effort{Flips: 1}); err != nil {
			return err
		}
	}
}

func (t *turnedLessons) fill(batch *unet.Batch, random *rand.Rand) {
	type cut struct {
		*lesson
		flip   flip
		inputs []*mrcio.Volume
		patch  grid.Box
	}
	cuts, side, size := make([]cut, batch.Count), batch.Patch, grid.Cube(batch.Patch).Voxels()
	for i := range cuts {
		l, f := &t.lessons[random.IntN(len(t.lessons))], flips[random.IntN(len(flips))]
		cuts[i] = cut{l, f, l.passes[random.IntN(len(l.passes))], l.place(side, random)}
	}
	t.Network.pool.For(len(cuts)*side, func(_, section int) {
		c, first, z := &cuts[section/side], section/side*size, section%side
		c.flip.gatherSection(batch.Source[first*len(c.inputs):], c.inputs, c.patch, z)
		c.flip.gatherSection(batch.Target[first:], []*mrcio.Volume{c.target}, c.patch, z)
		c.flip.gatherSection(batch.Scored[first:], []*mrcio.Volume{c.scored}, c.patch, z)
		c.flip.spectrumSection(batch.Weights[first:], c.weights, side, z)
	})
}

// place draws a cube of the lesson. It favours the faces, whose voxels would otherwise seldom be seen, and the mask.
func (l lesson) place(side int, random *rand.Rand) grid.Box {
	const tries = 20
	box, size := grid.Cube(side), grid.BoxOf(l.target).Size
	for range tries {
		var probe [3]int
		for axis, length := range size {
			room := max(0, length-side)
			box.Min[axis] = min(max(random.IntN(room+side/2+1)-side/4, 0), room)
			probe[axis] = box.Min[axis] + random.IntN(min(side, length))
		}
		if l.mask == nil || l.mask.At(probe[2], probe[1], probe[0]) != 0 {
			break
		}
	}
	return box
}
