package recon

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/fit"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	baseMemory   = 220 << 20 // the program itself, with a block's halves
	threadMemory = 2 << 20   // scratch
	passMemory   = 16 << 20  // the inputs of one pass, in the turned lessons of a round
)

// memoryNeed is the peak in bytes, were the data binned further.
func memoryNeed(tasks []*task, reconstructs bool, tileVoxels, binning int) int64 {
	first := tasks[0]
	threads := cmp.Or(first.job.Settings.Threads, runtime.GOMAXPROCS(0))
	held := threadMemory * int64(threads)
	for _, t := range tasks {
		held += t.inputBytes(int64(binning))
	}
	volume := 4 * int64(first.workingBox().Voxels()) / int64(binning*binning*binning)
	if !first.usesNetwork() {
		volumes := int64(1)
		if first.job.Settings.Method == MethodSIRT {
			volumes++
		}
		if first.slant.Degrees != 0 {
			volumes++
		}
		scratch := volume * int64(min(band.Height*binning, first.height)) / int64(first.height)
		return baseMemory/2 + held + volumes*(volume+scratch)
	}
	p := first.plan
	network := p.network(nil, tileVoxels)
	var training, applying, fitting int64
	if p.training.Steps > 0 {
		training = first.trainingBytes(network, threads, binning)
	}
	if reconstructs {
		tile, _ := network.Workload(first.workingBox())
		volumes := int64(1 + p.Inputs())
		if first.job.Disagreement || p.Published {
			volumes++
		}
		applying = volumes*volume + min(int64(tile), max(volume/4, int64(p.patchVoxels())))*p.forwardBytes()
		if first.fitsToViews() {
			fitting = (volumes-1)*volume + fit.Bytes(first.geometry, first.height, threads)/int64(binning*binning)
		}
	}
	// The collector frees memory late, so there is a tenth to spare.
	return baseMemory + (held+max(training, applying, fitting))*11/10
}

// trainingBytes counts the steps and their lessons.
func (t *task) trainingBytes(network ddw.Network, threads, binning int) int64 {
	p, whole, views := t.plan, t.workingBox(), t.job.Series != nil
	for axis, size := range whole.Size {
		whole.Size[axis] = max(1, size/binning)
	}
	passes := p.Passes
	if binning > 1 && p.Recycles && ddw.SuitsPasses(whole, views) {
		passes = max(passes, t.job.Settings.effort().passes)
	}
	// The backward pass keeps every layer's output, and a block is eight patches.
	steps := int64(p.patchVoxels())*(4*int64(p.training.Batch)*p.forwardBytes()+8*max(p.forwardBytes(), 200)) + 40*int64(p.WeightCount())
	// Each pass has two channels of two halves of a block, in this round and the last.
	block, atOnce := network.LessonVoxels(whole, views, threads)
	return steps + int64(passes)*(passMemory+8*4*int64(block)) + int64(atOnce)*p.forwardBytes()
}

// inputBytes counts the input and the copies that a job makes of it.
func (t *task) inputBytes(binning int64) int64 {
	input := t.input()
	size, copies := 4*int64(len(input.Data))/(binning*binning), int64(1)
	var mask int64
	if t.job.Mask != nil {
		mask = 4 * int64(len(t.job.Mask.Data)) / (binning * binning * binning)
	}
	if t.job.Series == nil {
		if t.job.Tomograms.Odd != nil {
			copies++
		}
		return copies*size/binning + mask
	}
	if t.job.Series.FrameHalves[0] != nil {
		copies += 2
	}
	used, working := 4*int64(len(t.kept)*t.height*input.NX)/(binning*binning), int64(0)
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

// forwardBytes is what a forward pass needs for each voxel.
func (d design) forwardBytes() int64 {
	if d.Kind == unet.Paper {
		return 24 * int64(max(d.Channels, 16))
	}
	return 12 * int64(max(d.Channels, 16))
}

// collectInTime keeps garbage from filling the machine. Left to itself, the collector lets the heap double.
var collectInTime = sync.OnceFunc(func() { debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), CollectorLimit(0))) })

func gibibytes(bytes int64) string { return fmt.Sprintf("%.2f GiB", float64(bytes)/(1<<30)) }
