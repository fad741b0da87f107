package recon

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/fit"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	programBytes = 40 << 20
	baseMemory   = 220 << 20 // the program itself, with a block's halves
	threadMemory = 2 << 20   // scratch
	passMemory   = 16 << 20  // the inputs of one pass, in the turned lessons of a round
)

// memoryNeed is the peak in bytes.
func memoryNeed(tasks []*task, reconstructs bool, tileVoxels int) int64 {
	first := tasks[0]
	threads := cmp.Or(first.job.Settings.Threads, runtime.GOMAXPROCS(0))
	held := threadMemory * int64(threads)
	for _, t := range tasks {
		held += t.inputBytes()
	}
	volume := 4 * int64(first.workingBox().Voxels())
	if !first.usesNetwork() {
		volumes := int64(1)
		if first.job.Settings.Method == MethodSIRT {
			volumes++
		}
		if first.slant.Degrees != 0 {
			volumes++
		}
		scratch := volume * int64(min(band.Height, first.height)) / int64(first.height)
		return baseMemory/2 + held + volumes*(volume+scratch)
	}
	p := first.plan
	network := p.network(nil, tileVoxels)
	var training, applying, fitting int64
	if p.training.Steps > 0 {
		training = first.trainingBytes(network, threads)
	}
	if reconstructs {
		tile, _ := network.Workload(first.workingBox())
		volumes := int64(1 + p.Inputs())
		if first.job.Disagreement || p.Published {
			volumes++
		}
		applying = volumes*volume + min(int64(tile), max(volume/4, int64(p.patchVoxels())))*p.forwardBytes()
		if first.fitsToViews() {
			fitting = (volumes-1)*volume + fit.Bytes(first.geometry, first.height, threads)
		}
	}
	// The collector frees memory late, so there is a tenth to spare.
	return baseMemory + (held+max(training, applying, fitting))*11/10
}

// trainingBytes counts the steps and their lessons.
func (t *task) trainingBytes(network ddw.Network, threads int) int64 {
	p, whole, views := t.plan, t.workingBox(), t.job.Series != nil
	passes := p.Passes
	// The backward pass keeps every layer's output, and a block is eight patches.
	steps := int64(p.patchVoxels())*(4*int64(p.training.Batch)*p.forwardBytes()+8*max(p.forwardBytes(), 200)) + 40*int64(p.WeightCount())
	// Each pass has two channels of two halves of a block, in this round and the last.
	block, atOnce := network.LessonVoxels(whole, views, threads)
	return steps + int64(passes)*(passMemory+8*4*int64(block)) + int64(atOnce)*p.forwardBytes()
}

// inputBytes counts the input and the copies that a job makes of it.
func (t *task) inputBytes() int64 {
	input := t.input()
	size, copies := volumeBytes(input), int64(1)
	var mask int64
	if t.job.Mask != nil {
		mask = volumeBytes(t.job.Mask)
	}
	if t.job.Series == nil {
		if t.job.Tomograms.Odd != nil {
			copies++
		}
		return copies*size + mask
	}
	if t.job.Series.FrameHalves[0] != nil {
		copies += 2
	}
	used, working := 4*int64(len(t.kept)*t.height*input.NX), int64(0)
	if used < size {
		working++
	}
	if t.usesNetwork() {
		working += 3 + copies/2 // the centred views, their halves and a residual
	} else if t.job.Settings.Method == MethodSIRT {
		working++
	}
	return copies*size + working*used + mask
}

func volumeBytes(v *mrcio.Volume) int64 { return 4 * int64(v.NX) * int64(v.NY) * int64(v.NZ) }

// forwardBytes is what a forward pass needs for each voxel.
func (d design) forwardBytes() int64 {
	if d.Kind == unet.Paper {
		return 24 * int64(max(d.Channels, 16))
	}
	return 12 * int64(max(d.Channels, 16))
}

// collectInTime keeps garbage from filling the machine. Left to itself, the collector lets the heap double.
var collectInTime = sync.OnceFunc(func() { debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), CollectorLimit(0))) })
