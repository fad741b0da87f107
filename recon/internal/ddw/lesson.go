package ddw

import (
	"context"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// foldStep is how far a target moves towards a fifth of the views. A whole step would be mostly their noise.
const foldStep = 0.5

// lesson is the network's present estimate of a block from one part of the data, with a target from the other part.
type lesson struct {
	Trial
	source *Source
	passes []pass
	// filled has the seen data at the frequencies that were measured, and the estimate in the missing wedge.
	filled, target *mrcio.Volume
}

// observe returns the lessons of a block. In a small volume, and in a run from scratch, each half of the data is the other's target.
// Otherwise the target is the estimate itself, moved towards the held-out data, which teaches finer detail.
func (t *Training) observe(ctx context.Context, source *Source, box imageops.Box, round int) ([]lesson, error) {
	splits := halfSplits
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
		l := &lessons[i]
		seen := source.Observe(splits[i].Seen, box)
		l.source = source
		l.Split = splits[i]
		l.Box = box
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
		lessons[0].target = lessons[1].filled
		lessons[1].target = lessons[0].filled
	}
	t.latest = lessons
	return lessons, nil
}

// scored returns a volume that is 1 where training may learn from the lesson, and 0 in the held-out lines.
func (l lesson) scored() *mrcio.Volume {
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

// halvedMask returns a mask at half of its resolution, or nil for a nil mask. Each coarse voxel looks at two opposite
// corners of its eight fine voxels. It is set if both corners are set or, when both is false, if either is.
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
