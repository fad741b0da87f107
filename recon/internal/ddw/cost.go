package ddw

import (
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// graphBytes covers the compiled graphs, the weights and the optimiser's state of a network of the usual size.
const graphBytes = 100 << 20

// ForwardBytes returns the memory that a forward pass needs for each voxel.
func (d Design) ForwardBytes() int64 {
	if d.Kind == unet.Paper {
		return 24 * int64(max(d.Channels, 16))
	}
	return 12 * int64(max(d.Channels, 16))
}

// widened returns a box with the side margins that it has if it proves to be part of a slab.
func widened(box imageops.Box) imageops.Box {
	box.Size[2] += 2 * sideMargin(box.Size[0])
	return box
}

// tileBytes bounds the memory of the network's largest tile while it estimates a box.
func (d Design) tileBytes(box imageops.Box, tileVoxels int) int64 {
	if d.Packed { // The main network sees only the coarse levels, and the packed one needs a third of its memory.
		tileVoxels = min(tileVoxels, coarseTileVoxels, max(box.Voxels()/8, packedTileVoxels/3))
	}
	return int64(min(tileVoxels, max(box.Voxels(), imageops.Cube(d.Patch).Voxels()))) * d.ForwardBytes()
}

// TrainingBytes bounds the memory that training takes, besides its sources.
func (p Plan) TrainingBytes(whole imageops.Box, tileVoxels, threads int) int64 {
	if p.Training.Steps == 0 {
		return 0
	}
	block := widened(blockBox(whole, p.Patch))
	cubes := min(threads, rotatedCubes) * imageops.Cube(rotatedSide(p.Patch, block)).Voxels()
	if p.Published {
		block = imageops.Cube(drawnSide(p.Patch)).Within(whole)
		cubes = 0
	}
	// The backward pass keeps the output of every layer.
	steps := int64(imageops.Cube(p.Patch).Voxels()*(4*p.Training.Batch+8))*p.ForwardBytes() + 40*int64(p.WeightCount())
	// Both halves of a block are estimated at once, and so is a rotated cube for each thread.
	examples := 2*p.tileBytes(block, tileVoxels) + int64(cubes)*p.ForwardBytes()
	// Training keeps the inputs of every pass.
	const rotatedInputBytes = 16 << 20
	inputs := int64(p.Levels(whole)[0].Passes) * (rotatedInputBytes + 8*block.Bytes())
	return graphBytes + steps + examples + inputs
}

// ApplyingBytes bounds the memory that [Plan.Try] and [Plan.Apply] take, besides the source and the results.
func (p Plan) ApplyingBytes(whole imageops.Box, tileVoxels int) int64 {
	const copies = 4 // the estimate, its residual, the output and the projector's bands
	band := widened(whole)
	coarse := band.Halved().Bytes()
	band.Size[1] = min(band.Size[1], p.bandLines(p.Levels(whole), whole.Size[1]))
	trials := 2 * widened(Sample(whole)).Bytes()
	return graphBytes + p.tileBytes(whole, tileVoxels) + max(coarse+copies*band.Bytes(), copies*trials)
}

// TrainingFlops counts the forward passes over all patches of training, as direct convolutions.
// With many passes the examples cost more than the steps, so the count grows with those.
func (p Plan) TrainingFlops(whole imageops.Box) float64 {
	flops := p.FlopsPerVoxel() * max(1, float64(p.Levels(whole)[0].Passes)/3)
	if p.Packed {
		flops = flops/mainInterval + unet.Packed.FlopsPerVoxel()
	}
	return flops * float64(p.Training.Steps) * float64(p.Training.Batch*imageops.Cube(p.Patch).Voxels())
}

// ApplyingFlops counts the passes that make the result, and those that make its variance if that is wanted.
func (p Plan) ApplyingFlops(whole imageops.Box, variance bool) float64 {
	flops := p.levelsFlops(p.resultLevels(whole))
	if variance {
		flops += 3 * p.levelsFlops(p.Levels(whole))
	}
	return flops * float64(whole.Voxels())
}
