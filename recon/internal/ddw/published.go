package ddw

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// stepsBeforeFilling stands for the ten epochs after which the published method first fills its input's wedge.
const stepsBeforeFilling = 300

var publishedLoss = lossWeights{hidden: 2}

// published is the method of Wiedemann and Heckel. The network sees each half's plain WBP, and the two outputs are averaged.
type published struct{}

func (published) ModelsViews() bool { return false }

func (published) Optimiser() unet.Optimiser { return unet.Optimiser{Beta1: 0.9, Beta2: 0.999} }

func (published) parts() []Part { return []Part{Even, Odd} }

// input needs a measurement, which the observation always is, since this method has no coarse levels.
func (published) input(ctx context.Context, observation Observation, _ *mrcio.Volume) (*mrcio.Volume, error) {
	return observation.(Measurement).Plain(ctx)
}

func (published) newTeacher(_ context.Context, t *Training) (teacher, error) {
	return &publishedTeacher{Training: t}, nil
}

// publishedTeacher rotates patches of the first half freely and cuts a second wedge from them. They must predict the other half.
type publishedTeacher struct {
	*Training
	blocks []publishedBlock
}

type publishedBlock struct {
	source        *Source
	input, target spline
	cut           *fft.Mask
}

func (p *publishedTeacher) heldOutLines() []int { return nil }

func (p *publishedTeacher) schedule(_, step int) (rate, follow float64) {
	return p.Rate, p.followFromScratch(step)
}

func (p *publishedTeacher) block(source *Source, near imageops.Box) imageops.Box {
	return movedInto(near.Centred(imageops.Cube(drawnSide(p.Network.Patch)).Within(source.Box).Size), source.Box)
}

func (p *publishedTeacher) prepare(ctx context.Context, round int, random *rand.Rand) error {
	const blocksPerRound = 2
	p.blocks = p.blocks[:0]
	for draw := range blocksPerRound {
		blocks := p.draws[(round*blocksPerRound+draw)%len(p.draws)]
		source := blocks.source
		box := blocks.next(random)
		input, err := p.input(ctx, source.Observe(Even, box))
		if err != nil {
			return err
		}
		target, err := source.Observe(Odd, box).Plain(ctx)
		if err != nil {
			return err
		}
		cut := fft.NewMask(p.Network.Patch, p.Network.Patch, 1, newWedge(source.Measured).measured)
		p.blocks = append(p.blocks, publishedBlock{source, newSpline(input), newSpline(target), cut})
		if box == source.Box && len(p.draws) == 1 {
			break
		}
	}
	return nil
}

func (p *publishedTeacher) input(ctx context.Context, half Measurement) (*mrcio.Volume, error) {
	if p.Step < stepsBeforeFilling {
		return half.Plain(ctx)
	}
	estimate, err := p.Network.Estimate(ctx, half, Effort{Levels: []Level{{Passes: 1, Flips: 1}}})
	if err != nil {
		return nil, err
	}
	return half.Filled(ctx, estimate)
}

func (p *publishedTeacher) fill(l *learner, random *rand.Rand) bool {
	batch := l.batch
	side := batch.Patch
	size := imageops.Cube(batch.Patch).Voxels()
	for i := range batch.Count {
		block := p.blocks[random.IntN(len(p.blocks))]
		matrix := randomRotation(random)
		var centre [3]float64
		for axis, length := range imageops.BoxOf(block.input.Volume).Size {
			room := max(0, float64(length)-math.Sqrt2*float64(side))
			centre[axis] = float64(length-1)/2 + room*(random.Float64()-0.5)
		}
		pool := block.source.pool
		input := block.input.rotated(pool, matrix, centre, side)
		block.cut.Apply(pool, input, input)
		copy(batch.Source[i*size:], input.Data)
		copy(batch.Target[i*size:], block.target.rotated(pool, matrix, centre, side).Data)
		copy(batch.Weights[i*size:], publishedLoss.spectrum(newWedge(block.source.Measured), matrix, side))
	}
	return true
}
