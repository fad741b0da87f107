package ddw

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	// NetworkBytes is for the graphs, and a block's halves.
	NetworkBytes = 100 << 20
	// passBytes is for the inputs of one pass, in the rotated examples of a round.
	passBytes = 16 << 20
	// packedBytes is what a forward pass of the packed network needs for each voxel.
	packedBytes = 64
	// haloWork is what the halos of tiles and bands add to the network's work on a large volume.
	haloWork = 1.3
)

// ForwardBytes is what a forward pass needs for each voxel.
func (d Design) ForwardBytes() int64 {
	if d.Kind == unet.Paper {
		return 24 * int64(max(d.Channels, 16))
	}
	return 12 * int64(max(d.Channels, 16))
}

// widened is a box with the side margins that it has if it proves to be a slab's.
func widened(box imageops.Box) imageops.Box {
	box.Size[2] += 2 * sideMargin(box.Size[0])
	return box
}

// estimateCost is that of one estimate of a box. Its bytes are the network's alone.
func (d Design) estimateCost(g tomo.Geometry, box imageops.Box, levels []Level, tileVoxels int) (c tomo.Cost) {
	for _, level := range levels {
		tile := int64(min(tileVoxels, max(box.Voxels(), imageops.Cube(d.Patch).Voxels()))) * d.ForwardBytes()
		switch {
		case level.Packed:
			tile = int64(min(tileVoxels, packedTileVoxels, box.Voxels())) * packedBytes
		case d.Packed:
			tile = int64(min(tileVoxels, coarseTileVoxels, box.Voxels())) * d.ForwardBytes()
		}
		network := float64(level.Flips*box.Voxels()) * d.flops(level) / tomo.ForwardFlopsRate
		if box.Voxels() > tileVoxels {
			network *= haloWork
		}
		c = c.Then(tomo.Cost{Seconds: float64(level.Passes) * (network + 3*tomo.RaySeconds(g, box.Voxels())), Bytes: tile})
		box = box.Halved()
	}
	return c
}

// TrainingCost counts the steps and their examples.
func (p Plan) TrainingCost(g tomo.Geometry, whole imageops.Box, tileVoxels, threads int) tomo.Cost {
	if p.Training.Steps == 0 {
		return tomo.Cost{}
	}
	patch, levels := imageops.Cube(p.Patch).Voxels(), p.Levels(whole)
	// The backward pass keeps every layer's output, and a block is eight patches.
	steps := int64(patch)*(4*int64(p.Training.Batch)*p.ForwardBytes()+8*max(p.ForwardBytes(), 200)) + 40*int64(p.WeightCount())
	stepSeconds, block := float64(p.Training.Batch*patch)/tomo.TrainingFlopsRate, widened(blockBox(whole, p.Patch))
	flops, cubes := p.FlopsPerVoxel(), min(threads, rotatedCubes)
	if levels[0].Packed {
		flops = flops/mainInterval + unet.Packed.FlopsPerVoxel()
	}
	if p.Published {
		block, cubes = imageops.Cube(drawnSide(p.Patch)).Within(whole), 0
	}
	examples := p.estimateCost(g, block, levels, tileVoxels)
	// Validation adds half as many estimates again. In a small volume, and from scratch, both halves are estimated at once, and so are the rotated cubes.
	rounds := 1.5 * float64(p.Training.Steps) / float64(roundSteps(p.Training.Batch*patch, whole))
	if isSmall(whole) || p.Pretrained == "" {
		rounds *= 2
		examples.Bytes *= int64(min(threads, 2))
	}
	examples.Bytes += int64(max(0, cubes-2)*imageops.Cube(rotatedSide(p.Patch, block)).Voxels()) * p.ForwardBytes()
	// Each pass has two channels of a block, for each of two halves or with the targets beside them.
	held := int64(levels[0].Passes) * (passBytes + 8*block.Bytes())
	return tomo.Cost{Seconds: float64(p.Training.Steps)*stepSeconds*flops + rounds*examples.Seconds, Bytes: NetworkBytes + steps + held + examples.Bytes}
}

// ApplyCost is that of [Plan.Try] and [Plan.Apply].
func (p Plan) ApplyCost(g tomo.Geometry, whole imageops.Box, variance bool, tileVoxels int) tomo.Cost {
	const heldVolumes = 4 // the estimate, the residual, the output and the projector's bands
	levels, sample := p.resultLevels(whole), widened(Sample(whole))
	c, results := p.estimateCost(g, whole, levels, tileVoxels), whole.Bytes()
	if p.Published {
		c.Seconds *= 2
	}
	if variance {
		c.Seconds += 3 * p.estimateCost(g, whole, p.Levels(whole), tileVoxels).Seconds
		results *= 2
	}
	c.Seconds += 2 * p.estimateCost(g, sample, fewerFlips(levels, trialFlips), tileVoxels).Seconds
	support, coarse := widened(whole), int64(0)
	if len(levels) > 1 {
		coarse = support.Halved().Bytes()
	}
	support.Size[1] = min(support.Size[1], p.bandLines(levels, whole.Size[1]))
	return c.Holding(NetworkBytes + max(heldVolumes*coarse, results+coarse+heldVolumes*support.Bytes(), 2*heldVolumes*sample.Bytes()))
}

// MachineSpeed is this machine's speed beside the nominal one's. More threads help less and less.
// So does a faster core, since the projector waits for memory and gains nothing from AVX-512.
func MachineSpeed(threads int) float64 {
	core := tomo.NominalCores * coreSpeed()
	return min(core, math.Pow(core, 0.6)) * math.Pow(float64(threads)/tomo.NominalCores, 0.85)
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
	return float64(len(volume.Data)) * unet.Default.FlopsPerVoxel() / max(least, 1e-4) / tomo.ForwardFlopsRate
})
