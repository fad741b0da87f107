package ddw

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// lessonSide is the side of a turned cube. Smaller ones are cheaper, but have too few streaks to learn from.
const lessonSide = 40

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
	t.lessons = t.lessons[:0]
	scored := t.scored(p)
	for _, order := range permutations {
		weights := turnedLoss.spectrum(newWedge(p.source.Measured), permuting(order), t.Network.Patch)
		for half := range 2 {
			l := lesson{p.passes[half], p.filled[1-half], scored, weights, mask}
			if order != permutations[0] {
				if err := t.turn(ctx, &l, p, Part(half), order, random); err != nil {
					return err
				}
			}
			t.lessons = append(t.lessons, l)
		}
	}
	return nil
}

// turn makes a lesson of a cube of the filled half, turned and then observed anew.
func (t *turnedLessons) turn(ctx context.Context, l *lesson, p *pair, half Part, order [3]int, random *rand.Rand) error {
	patch := t.Network.Patch
	box := l.place(max(patch, min(max(lessonSide, 3*patch/2), slices.Min(p.box.Size[:]))), random)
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
	size := grid.Cube(batch.Patch).Voxels()
	for i := range batch.Count {
		l, f := t.lessons[random.IntN(len(t.lessons))], flips[random.IntN(len(flips))]
		inputs, patch := l.passes[random.IntN(len(l.passes))], l.place(batch.Patch, random)
		f.gather(t.Network.pool, batch.Source[i*size*len(inputs):][:size*len(inputs)], inputs, patch)
		f.gather(t.Network.pool, batch.Target[i*size:][:size], []*mrcio.Volume{l.target}, patch)
		f.gather(t.Network.pool, batch.Scored[i*size:][:size], []*mrcio.Volume{l.scored}, patch)
		f.spectrum(batch.Weights[i*size:][:size], l.weights, batch.Patch)
	}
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
