// Pretrain makes the networks that every run starts from, with supervision, on simulated series alone.
// An unbroken run from the same seed gives the same weights, on any number of threads.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/container"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/device"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/prior"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

type options struct {
	output, checkpoint, device string
	specimens, threads         int
	seed                       uint64
	small, fromScratch         bool
}

func main() {
	var o options
	flag.StringVar(&o.output, "o", "", "the `file` to write; default: the embedded one, in recon/internal/prior")
	flag.BoolVar(&o.small, "small", false, "train the network for small volumes, and not the pair for larger ones")
	flag.StringVar(&o.checkpoint, "checkpoint", "pretraining.checkpoint", "the `file` that keeps the run; if it exists, the run carries on from it")
	flag.StringVar(&o.device, "device", "cpu", "cpu or xla:cuda")
	flag.IntVar(&o.threads, "threads", 0, "default: all cores")
	flag.IntVar(&o.specimens, "specimens", 3000, "how many series to learn from")
	flag.Uint64Var(&o.seed, "seed", 1, "of the specimens and the first weights")
	flag.BoolVar(&o.fromScratch, "from-scratch", false, "start from random weights, and not from the embedded ones")
	flag.Parse()
	if o.output == "" {
		o.output = "recon/internal/prior/large.bin"
		if o.small {
			o.output = "recon/internal/prior/small.bin"
		}
	}
	if err := run(context.Background(), o); err != nil {
		log.Fatal(err)
	}
}

// progress heads a checkpoint. The weights, their average and the optimiser's two moments follow.
type progress struct {
	Specimens int `json:"specimens"`
	Steps     int `json:"steps"`
}

var checkpointFormat = container.Format[progress]{Name: "pretraining", Magic: "UNWPRIOR", Version: 1}

func (o options) design() ddw.Design {
	return ddw.Design{Architecture: prior.Architecture, Pretrained: ddw.Bright, Packed: !o.small}
}

// start returns the state to train from, and how many specimens it has had.
func (o options) start() (unet.State, int, error) {
	done, values, err := checkpointFormat.Read(o.checkpoint)
	switch count := o.design().WeightCount(); {
	case errors.Is(err, fs.ErrNotExist) && o.fromScratch:
		return unet.NewState(o.design().InitialWeights(rand.New(rand.NewPCG(o.seed, 0)))), 0, nil
	case errors.Is(err, fs.ErrNotExist):
		return unet.NewState(prior.Weights(!o.small)), 0, nil
	case err != nil:
		return unet.State{}, 0, err
	case len(values) != 4*count:
		return unet.State{}, 0, fmt.Errorf("%s holds other networks; delete it, or name another checkpoint", o.checkpoint)
	default:
		arrays := slices.Collect(slices.Chunk(values, count))
		return unet.State{Weights: arrays[0], Average: arrays[1], Momentum: arrays[2], Variance: arrays[3], Steps: done.Steps}, done.Specimens, nil
	}
}

func run(ctx context.Context, o options) (err error) {
	const warmUp, saveEvery = 30, 50 // specimens
	defer device.Recover(&err)
	state, first, err := o.start()
	if err != nil {
		return err
	}
	pool := parallel.New(o.threads)
	defer pool.Close()
	backend, err := device.Open(o.device, pool)
	if err != nil {
		return err
	}
	defer backend.Finalize()
	network := ddw.Network{Design: o.design(), TileVoxels: ddw.DefaultTileVoxels}.Bind(backend, pool)
	training := ddw.NewPretraining(backend, network, state)
	random := rand.New(rand.NewPCG(o.seed, uint64(1+first)))
	series := &simulator{dice: dice{random}, pool: pool}
	var sums [2]float64
	for done := first + 1; done <= o.specimens; done++ {
		known, err := series.simulate(ctx, o.small)
		if err != nil {
			return err
		}
		share := min(float64(done-first)/warmUp, 1, 1.5*(1-float64(done)/float64(o.specimens))+0.01)
		losses, err := training.Learn(ctx, known, share, random)
		if err != nil {
			return err
		}
		sums = [2]float64{sums[0] + losses[0], sums[1] + losses[1]}
		if done%saveEvery != 0 && done != o.specimens {
			continue
		}
		count := float64((done-1)%saveEvery + 1)
		log.Printf("specimen %d of %d, losses %.3f and %.3f", done, o.specimens, sums[0]/count, sums[1]/count)
		sums, state = [2]float64{}, training.State()
		err = checkpointFormat.Write(o.checkpoint, progress{done, state.Steps}, state.Weights, state.Average, state.Momentum, state.Variance)
		if err := errors.Join(err, prior.Write(o.output, state.Average)); err != nil {
			return err
		}
	}
	return nil
}
