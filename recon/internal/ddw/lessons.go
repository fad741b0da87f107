package ddw

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// lesson is a cube that patches are cut from.
type lesson struct {
	passes  [][]*mrcio.Volume // the input channels of each pass
	target  *mrcio.Volume
	weights []float32     // of the loss, for a patch
	mask    *mrcio.Volume // or nil
}

// turnedLessons teaches by our recipe: each half, filled and turned, predicts the other.
type turnedLessons struct {
	*Training
	lessons []lesson
}

func (t *turnedLessons) prepare(ctx context.Context, random *rand.Rand) error {
	t.lessons = t.lessons[:0]
	// One block in all its turns, or two in half of them each.
	draws := 2
	if len(t.draws) == 1 && t.draws[0].source.scanner != nil {
		draws = 1
	}
	for draw := range draws {
		blocks := t.draws[(t.Epoch*draws+draw)%len(t.draws)]
		box := blocks.next(random)
		p, err := t.observePair(ctx, blocks.source, box)
		if err != nil {
			return err
		}
		for half := range 2 {
			for turn := range permutations {
				if turn > 0 && (turn+half+draw+t.Epoch)%draws != 0 {
					continue
				}
				l, err := t.newLesson(ctx, p, box, half, turn)
				if err != nil {
					return err
				}
				t.lessons = append(t.lessons, l)
				if draws > 1 && blocks.source.scanner != nil {
					box = blocks.next(random)
				}
			}
		}
	}
	return nil
}

func (t *turnedLessons) newLesson(ctx context.Context, p *pair, box Box, half, turn int) (lesson, error) {
	side := t.blockSide(p.source)
	box.Size = cube(side).Size
	cut := func(v *mrcio.Volume) *mrcio.Volume {
		if v == nil {
			return nil
		}
		return permute(Crop(v, box.From(p.box)), permutations[turn])
	}
	w := newWedge(p.source.Measured)
	l := lesson{target: cut(p.filled[1-half]), weights: t.loss.spectrum(w, permuting(permutations[turn]), t.Network.Patch)}
	if p.source.Mask != nil {
		l.mask = permute(Crop(p.source.Mask, box), permutations[turn])
	}
	if turn == 0 {
		for _, inputs := range p.passes[half] {
			inputs = slices.Clone(inputs)
			for i := range inputs {
				inputs[i] = cut(inputs[i])
			}
			l.passes = append(l.passes, inputs)
		}
		return l, nil
	}
	turned := cut(p.filled[half])
	observation := newMasks(p.source.pool, w, cube(side)).observe(func() *mrcio.Volume { return Crop(turned, cube(side)) })
	var estimate *mrcio.Volume
	for {
		inputs, err := t.Network.inputs(ctx, observation, estimate)
		if l.passes = append(l.passes, inputs); err != nil || len(l.passes) == t.Network.Passes {
			return l, err
		}
		if estimate, err = t.Network.forward(ctx, inputs, Effort{Flips: 1}); err != nil {
			return l, err
		}
	}
}

func (t *turnedLessons) fill(batch *unet.Batch, random *rand.Rand) {
	size := cube(batch.Patch).Voxels()
	for i := range batch.Count {
		l, f := t.lessons[random.IntN(len(t.lessons))], flips[random.IntN(len(flips))]
		inputs, patch := l.passes[random.IntN(len(l.passes))], l.placePatch(batch.Patch, random)
		f.gather(batch.Source[i*size*len(inputs):][:size*len(inputs)], inputs, patch)
		f.gather(batch.Target[i*size:][:size], []*mrcio.Volume{l.target}, patch)
		f.spectrum(batch.Weights[i*size:][:size], l.weights, batch.Patch)
	}
}

// placePatch favours the cube's faces, whose voxels would otherwise seldom be seen, and the mask.
func (l lesson) placePatch(side int, random *rand.Rand) Box {
	const tries = 20
	patch, room := cube(side), l.target.NX-side
	for range tries {
		for axis := range 3 {
			patch.Min[axis] = min(max(random.IntN(room+side/2+1)-side/4, 0), room)
		}
		if l.mask == nil || l.mask.At(patch.Min[2]+random.IntN(side), patch.Min[1]+random.IntN(side), patch.Min[0]+random.IntN(side)) != 0 {
			break
		}
	}
	return patch
}
