package ddw

import (
	"math/rand/v2"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// example is a volume that patches are cut from.
type example struct {
	passes  [][]*mrcio.Volume // the input channels of each pass
	target  *mrcio.Volume
	scored  *mrcio.Volume // 1 where the target counts, or else 0
	weights []float32     // the loss's weight at each frequency of a patch
	mask    *mrcio.Volume // where patches should lie, or nil
	learner int           // 0 for the main network, and 1 for the packed one
}

// fillBatch cuts each patch from a random pass of a random example, flipped at random.
func fillBatch(pool *parallel.Pool, batch *unet.Batch, examples []example, random *rand.Rand) {
	type cut struct {
		*example
		flip   flip
		inputs []*mrcio.Volume
		patch  imageops.Box
	}
	cuts := make([]cut, batch.Count)
	side := batch.Patch
	size := imageops.Cube(batch.Patch).Voxels()
	for i := range cuts {
		l := &examples[random.IntN(len(examples))]
		f := flips[random.IntN(len(flips))]
		cuts[i] = cut{l, f, l.passes[random.IntN(len(l.passes))], l.place(side, random)}
	}
	pool.For(len(cuts)*side, func(_, section int) {
		c := &cuts[section/side]
		first := section / side * size
		z := section % side
		c.flip.gatherSection(batch.Source[first*len(c.inputs):], c.inputs, c.patch, z)
		c.flip.gatherSection(batch.Target[first:], []*mrcio.Volume{c.target}, c.patch, z)
		c.flip.gatherSection(batch.Scored[first:], []*mrcio.Volume{c.scored}, c.patch, z)
		c.flip.spectrumSection(batch.Weights[first:], c.weights, side, z)
	})
}

// place returns a random cube of the example. It favours the mask, and the faces, whose voxels would otherwise seldom be drawn.
func (l example) place(side int, random *rand.Rand) imageops.Box {
	const tries = 20
	box := imageops.Cube(side)
	size := imageops.BoxOf(l.target).Size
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
