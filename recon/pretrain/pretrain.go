// Package pretrain makes the networks that every run starts from, with supervision, on simulated series alone.
// An unbroken run from the same seed gives the same weights, on any number of threads.
package pretrain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/unet"
	"github.com/unwedge/unwedge/recon/model"
)

// Options describe a run.
type Options struct {
	Output      string // the file of the weights
	Checkpoint  string // the file that keeps the run; if it exists, the run carries on from it
	Device      string
	Specimens   int // how many series to learn from
	Threads     int
	Seed        uint64
	Small       bool // whether to train the network for small volumes, and not the pair for larger ones
	FromScratch bool // whether to start from random weights, and not from the embedded ones
}

// progress heads a checkpoint. The weights, their average and the optimiser's two moments follow.
type progress struct {
	Specimens int `json:"specimens"`
	Steps     int `json:"steps"`
}

var checkpointFormat = model.Container[progress]{Name: "pretraining", Magic: "UNWPRIOR", Version: 1}

func (o Options) design() ddw.Design {
	return ddw.Design{Architecture: ddw.PriorArchitecture, Pretrained: ddw.Bright, Packed: !o.Small}
}

// start returns the state to train from, and how many specimens it has had.
func (o Options) start() (unet.State, int, error) {
	done, values, err := checkpointFormat.Read(o.Checkpoint)
	switch count := o.design().WeightCount(); {
	case errors.Is(err, fs.ErrNotExist) && o.FromScratch:
		return unet.NewState(o.design().InitialWeights(rand.New(rand.NewPCG(o.Seed, 0)))), 0, nil
	case errors.Is(err, fs.ErrNotExist):
		return unet.NewState(ddw.PriorWeights(!o.Small)), 0, nil
	case err != nil:
		return unet.State{}, 0, err
	case len(values) != 4*count:
		return unet.State{}, 0, fmt.Errorf("%s holds other networks; delete it, or name another checkpoint", o.Checkpoint)
	default:
		arrays := slices.Collect(slices.Chunk(values, count))
		return unet.State{Weights: arrays[0], Average: arrays[1], Momentum: arrays[2], Variance: arrays[3], Steps: done.Steps},
			done.Specimens, nil
	}
}

// Run trains the networks, and writes their weights and a checkpoint as it goes.
func Run(ctx context.Context, o Options) (err error) {
	const warmUp, saveEvery = 30, 50 // specimens
	defer engine.Recover(&err)
	state, first, err := o.start()
	if err != nil {
		return err
	}
	pool := parallel.New(o.Threads)
	defer pool.Close()
	backend, err := engine.OpenDevice(o.Device, pool)
	if err != nil {
		return err
	}
	defer backend.Finalize()
	network := ddw.Network{Design: o.design(), TileVoxels: ddw.DefaultTileVoxels}.Bind(backend, pool)
	training := ddw.NewPretraining(backend, network, state)
	random := rand.New(rand.NewPCG(o.Seed, uint64(1+first)))
	series := &simulator{dice: dice{random}, pool: pool}
	var sums [2]float64
	for done := first + 1; done <= o.Specimens; done++ {
		known, err := series.simulate(ctx, o.Small)
		if err != nil {
			return err
		}
		share := min(float64(done-first)/warmUp, 1, 1.5*(1-float64(done)/float64(o.Specimens))+0.01)
		losses, err := training.Learn(ctx, known, share, random)
		if err != nil {
			return err
		}
		sums = [2]float64{sums[0] + losses[0], sums[1] + losses[1]}
		if done%saveEvery != 0 && done != o.Specimens {
			continue
		}
		count := float64((done-1)%saveEvery + 1)
		log.Printf("specimen %d of %d, losses %.3f and %.3f", done, o.Specimens, sums[0]/count, sums[1]/count)
		sums = [2]float64{}
		state = training.State()
		err = checkpointFormat.Write(o.Checkpoint, progress{done, state.Steps}, state.Weights, state.Average, state.Momentum,
			state.Variance)
		if err := errors.Join(err, ddw.WritePrior(o.Output, state.Average)); err != nil {
			return err
		}
	}
	return nil
}
