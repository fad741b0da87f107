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

// The tiles of the pretrained pair have short halos, which leave faint seams. At a coarse level, a later pass removes them.
// The packed network's tiles are smaller, since it runs while memory holds the result.
const (
	packedTileVoxels = 3 << 19
	coarseTileVoxels = 4 << 20
	shortHalo        = 8
)

// Halo returns how far, in voxels, a tile reaches past the part of it that is kept.
func (d Design) Halo() int {
	if d.Packed {
		return shortHalo
	}
	return d.Architecture.Halo()
}

// Network turns observations into estimates.
type Network struct {
	Design
	Weights    []float32 // The packed network's weights, if there are any, come last.
	TileVoxels int       // the most voxels that the network takes at a time

	evaluator, packedEvaluator *unet.Evaluator
	pool                       *parallel.Pool
}

// Bind returns the network, ready to run on a backend. The pool copies its tiles in and out.
func (n Network) Bind(backend backends.Backend, pool *parallel.Pool) *Network {
	n.evaluator = unet.NewEvaluator(backend, n.Architecture)
	n.packedEvaluator = unet.NewEvaluator(backend, unet.Packed)
	n.pool = pool
	return &n
}

// of returns the network that makes a level's passes, with its own weights alone.
func (n Network) of(level Level) *Network {
	count := n.Architecture.WeightCount()
	if level.Packed {
		n.Architecture = unet.Packed
		n.evaluator = n.packedEvaluator
		n.Weights = n.Weights[count:]
		n.TileVoxels = min(n.TileVoxels, packedTileVoxels)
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

// pass holds the network's inputs in one pass.
type pass struct {
	level  int     // how often the resolution was halved
	unit   float64 // one unit of these inputs, in the units of the full resolution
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

// Estimate returns the network's estimate of an observed volume. It works from the coarsest level to the finest,
// and shows each pass the residual of the last.
func (n *Network) Estimate(ctx context.Context, observation Observation, effort Effort) (*mrcio.Volume, error) {
	coarse, err := n.coarseEstimate(ctx, observation, effort)
	if err != nil {
		return nil, err
	}
	return n.refine(ctx, observation, coarse, effort)
}

// coarseEstimate returns the estimate of all levels but the first, at half of the resolution. It is nil if there is one level.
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

// refine makes the passes of the first level. They start from a coarse estimate, or from zeros if that is nil.
func (n *Network) refine(ctx context.Context, observation Observation, coarse *mrcio.Volume,
	effort Effort) (estimate *mrcio.Volume, err error) {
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
		part := cmp.Or(effort.within, imageops.BoxOf(inputs[0]))
		out := imageops.BoxOf(inputs[0]).NewVolume()
		if estimate != nil && part != imageops.BoxOf(out) {
			copy(out.Data, estimate.Data)
			imageops.EachLine(part, imageops.BoxOf(out), part, func(at, _, length int) { clear(out.Data[at : at+length]) })
		}
		passProgress := progress.Step(done, level.Passes)
		if err := n.of(level).forward(ctx, out, part, inputs, level, passProgress); err != nil {
			return nil, err
		}
		estimate = out
	}
	return estimate, nil
}

// inputs returns the channels of the pass that follows an estimate. The first pass follows nil.
func (n *Network) inputs(ctx context.Context, observation Observation, estimate *mrcio.Volume) ([]*mrcio.Volume, error) {
	first, err := n.Method().input(ctx, observation, estimate)
	return []*mrcio.Volume{first, estimate}[:n.Inputs()], err
}

// forward runs the network over a part of the channels, and adds the mean of a level's flips to that part of out.
func (n *Network) forward(ctx context.Context, out *mrcio.Volume, part imageops.Box, channels []*mrcio.Volume, level Level,
	progress parallel.Progress) error {
	tiles := n.tiles(part)
	size := tiles[0].Voxels()
	input := make([]float32, size*len(channels))
	output := make([]float32, size)
	for index, tile := range tiles {
		for count, f := range flips[:level.Flips] {
			f ^= level.mirror
			if err := ctx.Err(); err != nil {
				return err
			}
			f.gather(n.pool, input, channels, tile.Box)
			n.evaluator.Forward(output, input, tile.Size, n.Weights)
			tile.add(n.pool, out, part, output, f, 1/float32(level.Flips))
			progress.Report(float64(index*level.Flips+count+1) / float64(len(tiles)*level.Flips))
		}
	}
	return nil
}

// Bare returns the output of one pass over a whole volume, with no tiles and no mask.
func (n *Network) Bare(volume *mrcio.Volume) *mrcio.Volume {
	box := imageops.BoxOf(volume)
	for axis := range box.Size {
		box.Size[axis] = roundUp(box.Size[axis], n.Multiple())
	}
	input := make([]float32, box.Voxels()*n.Inputs())
	output := box.NewVolume()
	flip(0).gather(n.pool, input, []*mrcio.Volume{volume, nil}[:n.Inputs()], box)
	n.evaluator.Forward(output.Data, input, box.Size, n.of(Level{}).Weights)
	return imageops.Crop(output, imageops.BoxOf(volume))
}
