package ddw

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// NetworkBytes is for the graphs, and a block's halves.
const NetworkBytes = 100 << 20

// passBytes is for the inputs of one pass, in the rotated examples of a round.
const passBytes = 16 << 20

// ForwardBytes is what a forward pass needs for each voxel.
func (d Design) ForwardBytes() int64 {
	if d.Kind == unet.Paper {
		return 24 * int64(max(d.Channels, 16))
	}
	return 12 * int64(max(d.Channels, 16))
}

// TrainingCost counts the steps and their examples.
func (p Plan) TrainingCost(whole grid.Box, views bool, tileVoxels, threads int) cost.Cost {
	if p.Training.Steps == 0 {
		return cost.Cost{}
	}
	n, patch := Network{Design: p.Design, TileVoxels: tileVoxels}, grid.Cube(p.Patch).Voxels()
	// The backward pass keeps every layer's output, and a block is eight patches.
	steps := int64(patch)*(4*int64(p.Training.Batch)*p.ForwardBytes()+8*max(p.ForwardBytes(), 200)) + 40*int64(p.WeightCount())
	// Each pass has two channels of two halves of a block, in this round and the last.
	block, atOnce := n.exampleVoxels(whole, views, threads)
	// Making the examples adds a fifth to the steps' time, and seven tenths for each further pass.
	examples := 1.2 + 0.7*float64(p.Passes-1)
	return cost.Cost{
		Seconds: examples * float64(p.Training.Steps) * float64(p.Training.Batch*patch) * p.FlopsPerVoxel() / cost.TrainingFlopsRate,
		Bytes:   NetworkBytes + steps + int64(p.Passes)*(passBytes+8*4*int64(block)) + int64(atOnce)*p.ForwardBytes(),
	}
}

// ApplyCost is that of [Plan.Apply].
func (p Plan) ApplyCost(g projection.Geometry, whole grid.Box, variance bool, tileVoxels int) cost.Cost {
	n := Network{Design: p.Design, TileVoxels: tileVoxels}
	tile, voxels := n.workload(whole)
	runs, volumes := p.flips(whole.Voxels()), int64(1+p.Inputs())
	switch {
	case p.Published:
		runs, volumes = 2, volumes+1
	case variance:
		runs, volumes = runs+2, volumes+1
	}
	flops := float64(runs*voxels+4*Sample(whole).Voxels()) * p.FlopsPerVoxel()
	if p.refills(whole) {
		flops += float64(min(runs, 2)*coarsePasses*voxels/7) * p.FlopsPerVoxel()
	}
	return cost.Cost{
		Seconds: float64(p.Passes) * (flops/cost.ForwardFlopsRate + 4*cost.RaySeconds(g, whole.Voxels())),
		Bytes:   NetworkBytes + volumes*whole.Bytes() + int64(min(tile, max(whole.Voxels(), grid.Cube(p.Patch).Voxels())))*p.ForwardBytes(),
	}
}

// MachineSpeed is this machine's speed beside the nominal one's. More threads help less and less.
// So does a faster core, since the projector waits for memory and gains nothing from AVX-512.
func MachineSpeed(threads int) float64 {
	core := cost.NominalCores * coreSpeed()
	return min(core, math.Pow(core, 0.6)) * math.Pow(float64(threads)/cost.NominalCores, 0.85)
}

// coreSpeed times the default network on one core.
var coreSpeed = sync.OnceValue(func() float64 {
	pool := parallel.New(1)
	defer pool.Close()
	backend := engine.New(pool)
	defer backend.Finalize()
	network := Network{Design: Design{Architecture: unet.Default}, Weights: unet.Default.InitialWeights(rand.New(rand.NewPCG(0, 0)))}.Bind(backend, pool)
	volume, least := mrcio.NewVolume(32, 32, 32), math.Inf(1)
	for range 4 {
		started := time.Now()
		network.Bare(volume)
		least = min(least, time.Since(started).Seconds())
	}
	return float64(len(volume.Data)) * unet.Default.FlopsPerVoxel() / max(least, 1e-4) / cost.ForwardFlopsRate
})
