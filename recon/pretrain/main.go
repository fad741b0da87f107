// Pretrain makes the model that every run starts from, with supervision, on simulated series alone.
// The same seed gives the same weights, on any number of threads.
package main

import (
	"context"
	"flag"
	"log"
	"math/rand/v2"

	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/device"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/prior"
)

func main() {
	recipe := ddw.Recipe{Batch: 1, Rate: 5e-4}
	output := flag.String("o", "recon/internal/prior/weights.bin", "the `file` to write")
	name, threads := flag.String("device", "cpu", "cpu or xla:cuda"), flag.Int("threads", 0, "default: all cores")
	flag.IntVar(&recipe.Steps, "steps", 40_000, "of training")
	flag.Uint64Var(&recipe.Seed, "seed", 1, "of the specimens and the first weights")
	flag.Parse()
	if err := run(context.Background(), recipe, *name, *threads, *output); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, recipe ddw.Recipe, deviceName string, threads int, output string) (err error) {
	defer device.Recover(&err)
	pool := parallel.New(threads)
	defer pool.Close()
	backend, err := device.Open(deviceName, pool)
	if err != nil {
		return err
	}
	defer backend.Finalize()
	weights := prior.Architecture.InitialWeights(rand.New(rand.NewPCG(recipe.Seed, 0)))
	network := ddw.Network{Design: ddw.Design{Architecture: prior.Architecture, Patch: 32}, Weights: weights, TileVoxels: ddw.DefaultTileVoxels}.Bind(backend, pool)
	draw := func(random *rand.Rand) (ddw.Known, error) { return simulate(ctx, pool, random) }
	return ddw.Pretrain(ctx, backend, network, recipe, draw, func(step int, loss float64) error {
		log.Printf("step %d of %d, loss %.3f", step, recipe.Steps, loss)
		return prior.Write(output, network.Weights)
	})
}
