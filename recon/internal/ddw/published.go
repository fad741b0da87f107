package ddw

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/fft"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// stepsBeforeFilling stands for the ten epochs after which the published method first fills its input's wedge.
const stepsBeforeFilling = 300

var publishedLoss = lossWeights{hidden: 2}

// publishedLessons teaches as Wiedemann and Heckel do: patches of the first half,
// turned freely and with a second wedge cut out, predict the other half.
type publishedLessons struct {
	*Training
	blocks []publishedBlock
}

type publishedBlock struct {
	source        *Source
	input, target spline
	cut           *fft.Mask
	// gain gives the patches the deviation of a plain half, which is what the network is applied to.
	// It normalises its features, so the noise that it takes from its input has a fixed size.
	gain float64
}

func (p *publishedLessons) prepare(ctx context.Context, round int, random *rand.Rand) error {
	const blocksPerRound = 2
	p.blocks = p.blocks[:0]
	for draw := range blocksPerRound {
		blocks := p.draws[(round*blocksPerRound+draw)%len(p.draws)]
		box := blocks.next(random)
		block, err := p.newBlock(ctx, blocks.source, box, random)
		if err != nil {
			return err
		}
		if p.blocks = append(p.blocks, block); box == blocks.source.Box && len(p.draws) == 1 {
			break
		}
	}
	return nil
}

func (p *publishedLessons) newBlock(ctx context.Context, source *Source, box grid.Box, random *rand.Rand) (publishedBlock, error) {
	const gaugePatches = 8
	side, even := p.Network.Patch, source.Observe(Even, box)
	block := publishedBlock{source: source, cut: fft.NewMask(side, side, 1, newWedge(source.Measured).measured), gain: 1}
	input, err := even.filled(ctx, nil)
	if err != nil {
		return block, err
	}
	plain := grid.Energy(input.Data) / float64(len(input.Data))
	if p.Step >= stepsBeforeFilling {
		estimate, err := p.Network.Estimate(ctx, even, Effort{Flips: 1})
		if err != nil {
			return block, err
		}
		if input, err = even.filled(ctx, estimate); err != nil {
			return block, err
		}
	}
	target, err := source.Observe(Odd, box).filled(ctx, nil)
	if err != nil {
		return block, err
	}
	block.input, block.target = newSpline(input), newSpline(target)
	cut := 0.0
	for range gaugePatches {
		patch := block.cutInput(randomTurn(random), block.place(side, random), side)
		cut += grid.Energy(patch.Data) / float64(gaugePatches*len(patch.Data))
	}
	if cut > 0 {
		block.gain = math.Sqrt(plain / cut)
	}
	return block, nil
}

// place draws the centre of a patch that has room to turn.
func (b publishedBlock) place(side int, random *rand.Rand) (centre [3]float64) {
	for axis, length := range grid.BoxOf(b.input.Volume).Size {
		room := max(0, float64(length)-math.Sqrt2*float64(side))
		centre[axis] = float64(length-1)/2 + room*(random.Float64()-0.5)
	}
	return centre
}

func (b publishedBlock) cutInput(rotation turn, centre [3]float64, side int) *mrcio.Volume {
	input := b.input.turned(b.source.pool, rotation, centre, side)
	b.cut.Apply(b.source.pool, input, input)
	return input
}

func (p *publishedLessons) fill(batch *unet.Batch, random *rand.Rand) {
	side, size := batch.Patch, grid.Cube(batch.Patch).Voxels()
	for i := range batch.Count {
		block, rotation := p.blocks[random.IntN(len(p.blocks))], randomTurn(random)
		centre := block.place(side, random)
		input, target := block.cutInput(rotation, centre, side), block.target.turned(block.source.pool, rotation, centre, side)
		grid.Rescale(input, block.gain, 0)
		grid.Rescale(target, block.gain, 0)
		copy(batch.Source[i*size:], input.Data)
		copy(batch.Target[i*size:], target.Data)
		copy(batch.Weights[i*size:], publishedLoss.spectrum(newWedge(block.source.Measured), rotation, side))
	}
}
