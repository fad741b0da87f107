package ddw

import (
	"cmp"
	"context"

	"github.com/gomlx/gomlx/backends"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// DefaultTileVoxels makes the light network use about a gigabyte.
const DefaultTileVoxels = 6 << 20

// Network turns observations into estimates.
type Network struct {
	Design
	Weights    []float32
	TileVoxels int // the most that it takes at a time

	evaluator *unet.Evaluator
	pool      *parallel.Pool
}

// Bind returns the network, ready to run on a backend. The pool moves its tiles.
func (n Network) Bind(backend backends.Backend, pool *parallel.Pool) *Network {
	n.evaluator, n.pool = unet.NewEvaluator(backend, n.Architecture), pool
	return &n
}

// Effort says how thoroughly to estimate.
type Effort struct {
	Flips    int           // how many mirror images to average: 1, 2, 4 or 8
	Progress func(float64) // told the share done; may be nil
	Passes   int           // at most; 0 for all of the network's
	// Spread, if set, gains the variance among the last pass's flips.
	Spread *mrcio.Volume
	// start is the estimate that the first pass improves on, or nil.
	start *mrcio.Volume
	// onPass is shown each pass's input channels.
	onPass func([]*mrcio.Volume)
}

// Estimate returns the network's idea of an observed volume.
func (n *Network) Estimate(ctx context.Context, observation Observation, effort Effort) (*mrcio.Volume, error) {
	estimate := effort.start
	passes := min(n.Passes, cmp.Or(effort.Passes, n.Passes))
	for pass := range passes {
		inputs, err := n.inputs(ctx, observation, estimate)
		if err != nil {
			return nil, err
		}
		if effort.onPass != nil {
			effort.onPass(inputs)
		}
		share := Effort{Flips: effort.Flips}
		if effort.Progress != nil {
			share.Progress = func(done float64) { effort.Progress((float64(pass) + done) / float64(passes)) }
		}
		if pass == passes-1 {
			share.Spread = effort.Spread
		}
		estimate, err = n.forward(ctx, inputs, share)
		if err != nil {
			return nil, err
		}
		grid.ReleaseLarge(estimate)
	}
	return estimate, nil
}

// inputs returns the channels of the pass that follows an estimate, or of the first for nil.
func (n *Network) inputs(ctx context.Context, observation Observation, estimate *mrcio.Volume) ([]*mrcio.Volume, error) {
	if n.Published {
		image, err := observation.plain(ctx)
		return []*mrcio.Volume{image}, err
	}
	residual, err := observation.residual(ctx, estimate)
	return []*mrcio.Volume{residual, estimate}[:n.Inputs()], err
}

// forward runs the network once over a volume of any size.
func (n *Network) forward(ctx context.Context, channels []*mrcio.Volume, effort Effort) (*mrcio.Volume, error) {
	whole := grid.BoxOf(channels[0])
	tiles, out := n.tiles(whole), whole.NewVolume()
	size := tiles[0].Voxels()
	input, output := make([]float32, size*len(channels)), make([]float32, size)
	var squares *mrcio.Volume
	if effort.Spread != nil && effort.Flips > 1 {
		squares = effort.Spread
	}
	for index, tile := range tiles {
		for count, f := range flips[:effort.Flips] {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			f.gather(n.pool, input, channels, tile.Box)
			n.evaluator.Forward(output, input, tile.Size, n.Weights)
			tile.add(n.pool, out, squares, output, f, 1/float32(effort.Flips))
			if effort.Progress != nil {
				effort.Progress(float64(index*effort.Flips+count+1) / float64(len(tiles)*effort.Flips))
			}
		}
	}
	if squares != nil {
		for i, mean := range out.Data {
			squares.Data[i] = max(0, squares.Data[i]-mean*mean)
		}
	}
	return out, nil
}

// Bare is one pass over a whole volume, with no tiles and no mask.
func (n *Network) Bare(volume *mrcio.Volume) *mrcio.Volume {
	box := grid.BoxOf(volume)
	for axis := range box.Size {
		box.Size[axis] = roundUp(box.Size[axis], n.Multiple())
	}
	input, output := make([]float32, box.Voxels()*n.Inputs()), box.NewVolume()
	flip(0).gather(n.pool, input, []*mrcio.Volume{volume, nil}[:n.Inputs()], box)
	n.evaluator.Forward(output.Data, input, box.Size, n.Weights)
	return grid.Crop(output, grid.BoxOf(volume))
}
