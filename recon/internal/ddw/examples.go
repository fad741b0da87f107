package ddw

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	// leastRotatedSide is the side of a rotated cube. Smaller ones are cheaper, but have too few streaks to learn from.
	leastRotatedSide = 40
	// rotatedCubes is how many a round has: each half in every order of the axes but its own.
	rotatedCubes = 2 * (len(permutations) - 1)
)

func rotatedSide(patch int, block grid.Box) int {
	return max(patch, min(max(leastRotatedSide, 2*patch), slices.Min(block.Size[:])))
}

// exampleVoxels gives the size of the blocks that a volume's examples are made of, and how
// many voxels so many workers take through the network at once to make them.
func (n *Network) exampleVoxels(whole grid.Box, views bool, workers int) (inBlock, atOnce int) {
	block := grid.Cube(drawnSide(n.Patch)).Within(whole)
	if views && suitsPasses(whole, views) {
		block.Size[0], block.Size[2] = whole.Size[0], whole.Size[2]
	}
	half, _ := n.workload(block)
	cube, _ := n.workload(grid.Cube(rotatedSide(n.Patch, block)))
	if n.Published {
		workers = min(workers, 2)
	}
	// The halves' memory serves for two of the cubes.
	return block.Voxels(), min(workers, 2)*max(half, cube) + max(0, min(workers, rotatedCubes)-2)*cube
}

var rotatedLoss = lossWeights{hidden: 2, unmeasured: 0.5}

// example is a volume that patches are cut from.
type example struct {
	passes  [][]*mrcio.Volume // the input channels of each pass
	target  *mrcio.Volume
	scored  *mrcio.Volume // 1 where the target counts, or else 0
	weights []float32     // of the loss, for a patch
	mask    *mrcio.Volume // or nil
}

// permutedSampler follows our recipe: each half, filled and rotated, predicts the other.
type permutedSampler struct {
	*Training
	examples []example
}

func (t *permutedSampler) prepare(ctx context.Context, round int, random *rand.Rand) error {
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
	// The first two examples are the halves as they are. The others' cubes are drawn first, so that they can be made side by side.
	var cubes [rotatedCubes]grid.Box
	t.examples = make([]example, 2*len(permutations))
	for i := range t.examples {
		t.examples[i] = example{passes: p.passes[i%2], target: p.filled[1-i%2], scored: scored, mask: mask}
		if i >= 2 {
			cubes[i-2] = t.examples[i].place(rotatedSide(patch, p.box), random)
		}
	}
	t.Network.pool.For(len(permutations), func(_, i int) {
		weights := rotatedLoss.spectrum(newWedge(p.source.Measured), permuting(permutations[i]), patch)
		t.examples[2*i].weights, t.examples[2*i+1].weights = weights, weights
	})
	return t.Network.pool.Branch(len(cubes), func(i int) error {
		return t.rotate(ctx, &t.examples[i+2], p, Part(i%2), cubes[i], permutations[1+i/2])
	})
}

// rotate makes an example of a cube of the filled half, rotated and then observed anew.
func (t *permutedSampler) rotate(ctx context.Context, l *example, p *pair, half Part, box grid.Box, order [3]int) error {
	cut := func(v *mrcio.Volume) *mrcio.Volume { return permute(grid.Crop(v, box), order) }
	l.target, l.scored, l.passes = cut(l.target), cut(l.scored), nil
	if l.mask != nil {
		l.mask = cut(l.mask)
	}
	observation, err := p.source.observeAnew(ctx, half, cut(p.filled[half]))
	if err != nil {
		return err
	}
	var estimate *mrcio.Volume
	for {
		inputs, err := t.Network.inputs(ctx, observation, estimate)
		l.passes = append(l.passes, inputs)
		if err != nil || len(l.passes) == t.Network.Passes {
			return err
		}
		estimate, err = t.Network.forward(ctx, inputs, Effort{Flips: 1})
		if err != nil {
			return err
		}
	}
}

func (t *permutedSampler) fill(batch *unet.Batch, random *rand.Rand) {
	fillBatch(t.Network.pool, batch, t.examples, random)
}

// fillBatch cuts each patch from a random pass of a random example, flipped at random.
func fillBatch(pool *parallel.Pool, batch *unet.Batch, examples []example, random *rand.Rand) {
	type cut struct {
		*example
		flip   flip
		inputs []*mrcio.Volume
		patch  grid.Box
	}
	cuts, side, size := make([]cut, batch.Count), batch.Patch, grid.Cube(batch.Patch).Voxels()
	for i := range cuts {
		l, f := &examples[random.IntN(len(examples))], flips[random.IntN(len(flips))]
		cuts[i] = cut{l, f, l.passes[random.IntN(len(l.passes))], l.place(side, random)}
	}
	pool.For(len(cuts)*side, func(_, section int) {
		c, first, z := &cuts[section/side], section/side*size, section%side
		c.flip.gatherSection(batch.Source[first*len(c.inputs):], c.inputs, c.patch, z)
		c.flip.gatherSection(batch.Target[first:], []*mrcio.Volume{c.target}, c.patch, z)
		c.flip.gatherSection(batch.Scored[first:], []*mrcio.Volume{c.scored}, c.patch, z)
		c.flip.spectrumSection(batch.Weights[first:], c.weights, side, z)
	})
}

// place draws a cube of the example. It favours the faces, whose voxels would otherwise seldom be seen, and the mask.
func (l example) place(side int, random *rand.Rand) grid.Box {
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
