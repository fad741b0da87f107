package ddw

import (
	"cmp"
	"context"

	"github.com/gomlx/gomlx/backends"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// DefaultTileVoxels makes the light network use about a gigabyte.
const DefaultTileVoxels = 6 << 20

// The tiles of the pretrained pair have short halos, which leave faint seams. A later pass mends those of a coarse level.
// The packed network's tiles are the smaller, since it runs while memory holds the result.
const (
	packedTileVoxels = 3 << 19
	coarseTileVoxels = 4 << 20
	shortHalo        = 8
)

// Halo is how far, in voxels, a tile reaches past what is kept of it.
func (d Design) Halo() int {
	if d.Packed {
		return shortHalo
	}
	return d.Architecture.Halo()
}

// Network turns observations into estimates.
type Network struct {
	Design
	Weights    []float32 // those of the packed network, if there is one, come last
	TileVoxels int       // the most that it takes at a time

	evaluator, packedEvaluator *unet.Evaluator
	pool                       *parallel.Pool
}

// Bind returns the network, ready to run on a backend. The pool moves its tiles.
func (n Network) Bind(backend backends.Backend, pool *parallel.Pool) *Network {
	n.evaluator, n.packedEvaluator = unet.NewEvaluator(backend, n.Architecture), unet.NewEvaluator(backend, unet.Packed)
	n.pool = pool
	return &n
}

// of returns the network that makes a level's passes, with its own weights alone.
func (n Network) of(level Level) *Network {
	count := n.Architecture.WeightCount()
	if level.Packed {
		n.Architecture, n.evaluator = unet.Packed, n.packedEvaluator
		n.Weights, n.TileVoxels = n.Weights[count:], min(n.TileVoxels, packedTileVoxels)
		return &n
	}
	if level.Borrowed {
		n.Packed = true
		n.Weights = n.pretrainedWeights()
	}
	n.Weights = n.Weights[:count]
	if n.Packed {
		n.TileVoxels = min(n.TileVoxels, coarseTileVoxels)
	}
	return &n
}

// pass is what the network was shown in one pass.
type pass struct {
	level  int     // how often the resolution was halved
	unit   float64 // the full resolution's units in one of these inputs
	packed bool
	inputs []*mrcio.Volume
}

// Effort says how to estimate.
type Effort struct {
	Levels   []Level
	Progress parallel.Progress // may be nil
	// within, if set, is the only part that the full resolution refines.
	within imageops.Box
	onPass func(pass)
}

// Estimate returns the network's idea of an observed volume. It works from the coarsest level up, and checks every pass against the data.
func (n *Network) Estimate(ctx context.Context, observation Observation, effort Effort) (*mrcio.Volume, error) {
	coarse, err := n.coarseEstimate(ctx, observation, effort)
	if err != nil {
		return nil, err
	}
	return n.refine(ctx, observation, coarse, effort)
}

// coarseEstimate returns the estimate of all levels but the first, at half of the resolution. It is nil if there are none.
func (n *Network) coarseEstimate(ctx context.Context, observation Observation, effort Effort) (*mrcio.Volume, error) {
	if len(effort.Levels) == 1 {
		return nil, nil
	}
	// Binning removes noise, so each level has a unit of its own.
	halved := observation.Halved()
	image, err := halved.Residual(ctx, nil)
	if err != nil {
		return nil, err
	}
	unit := robustDeviation(image.Data)
	halved.Rescale(1 / unit)
	coarser := Effort{Levels: effort.Levels[1:], Progress: effort.Progress.Part(0, n.coarseShare(effort.Levels))}
	if effort.onPass != nil {
		coarser.onPass = func(p pass) { effort.onPass(pass{p.level + 1, p.unit * unit, p.packed, p.inputs}) }
	}
	estimate, err := n.Estimate(ctx, halved, coarser)
	if err == nil {
		imageops.Rescale(estimate, unit, 0)
	}
	return estimate, err
}

// refine makes the passes of the first level. They start from a coarse estimate, or from zeros for nil.
func (n *Network) refine(ctx context.Context, observation Observation, coarse *mrcio.Volume, effort Effort) (estimate *mrcio.Volume, err error) {
	if coarse != nil {
		estimate = imageops.Doubled(n.pool, coarse, observation.Size())
		imageops.ReleaseLarge(estimate)
	}
	level := effort.Levels[0]
	progress := effort.Progress.Part(n.coarseShare(effort.Levels), 1)
	for done := range level.Passes {
		inputs, err := n.inputs(ctx, observation, estimate)
		if err != nil {
			return nil, err
		}
		if effort.onPass != nil {
			effort.onPass(pass{unit: 1, packed: level.Packed, inputs: inputs})
		}
		imageops.ReleaseLarge(inputs[0])
		part, out := cmp.Or(effort.within, imageops.BoxOf(inputs[0])), imageops.BoxOf(inputs[0]).NewVolume()
		if estimate != nil && part != imageops.BoxOf(out) {
			copy(out.Data, estimate.Data)
			imageops.EachLine(part, imageops.BoxOf(out), part, func(at, _, length int) { clear(out.Data[at : at+length]) })
		}
		passProgress := progress.Step(done, level.Passes)
		if err := n.of(level).forward(ctx, out, part, inputs, level.Flips, passProgress); err != nil {
			return nil, err
		}
		estimate = out
	}
	return estimate, nil
}

// inputs returns the channels of the pass that follows an estimate, or of the first for nil.
func (n *Network) inputs(ctx context.Context, observation Observation, estimate *mrcio.Volume) ([]*mrcio.Volume, error) {
	if data, ok := observation.(Measurement); ok && n.Published {
		image, err := data.Plain(ctx)
		return []*mrcio.Volume{image}, err
	}
	residual, err := observation.Residual(ctx, estimate)
	return []*mrcio.Volume{residual, estimate}[:n.Inputs()], err
}

// forward adds one pass over a part of the channels to that part of out. It averages so many flips.
func (n *Network) forward(ctx context.Context, out *mrcio.Volume, part imageops.Box, channels []*mrcio.Volume, flipCount int, progress parallel.Progress) error {
	tiles := n.tiles(part)
	size := tiles[0].Voxels()
	input, output := make([]float32, size*len(channels)), make([]float32, size)
	for index, tile := range tiles {
		for count, f := range flips[:flipCount] {
			if err := ctx.Err(); err != nil {
				return err
			}
			f.gather(n.pool, input, channels, tile.Box)
			n.evaluator.Forward(output, input, tile.Size, n.Weights)
			tile.add(n.pool, out, part, output, f, 1/float32(flipCount))
			progress.Report(float64(index*flipCount+count+1) / float64(len(tiles)*flipCount))
		}
	}
	return nil
}

// Bare is one pass over a whole volume, with no tiles and no mask.
func (n *Network) Bare(volume *mrcio.Volume) *mrcio.Volume {
	box := imageops.BoxOf(volume)
	for axis := range box.Size {
		box.Size[axis] = roundUp(box.Size[axis], n.Multiple())
	}
	input, output := make([]float32, box.Voxels()*n.Inputs()), box.NewVolume()
	flip(0).gather(n.pool, input, []*mrcio.Volume{volume, nil}[:n.Inputs()], box)
	n.evaluator.Forward(output.Data, input, box.Size, n.of(Level{}).Weights)
	return imageops.Crop(output, imageops.BoxOf(volume))
}
