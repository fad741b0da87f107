package recon

import (
	"cmp"
	"math"
	"runtime"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/background"
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/blend"
	"github.com/unwedge/unwedge/recon/internal/consistency"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	programBytes = 26 << 20  // the code and the runtime, of which the collector sees little
	networkBytes = 100 << 20 // the graphs, and a block's halves
	threadBytes  = 2 << 20   // scratch
	passBytes    = 16 << 20  // the inputs of one pass, in the rotated examples of a round
	rowBytes     = 4 * band.Height
)

// memoryNeed is the peak in bytes.
func memoryNeed(tasks []*task, reconstructs bool, tileVoxels int) int64 {
	first := tasks[0]
	threads := cmp.Or(first.job.Settings.Threads, runtime.GOMAXPROCS(0))
	held, work := threadBytes*int64(threads), int64(0)
	for _, t := range tasks {
		held += t.inputBytes()
		work = max(work, t.surveyBytes(), t.backgroundBytes())
	}
	switch {
	case first.usesNetwork():
		work = max(work, first.deepDeWedgeBytes(reconstructs, tileVoxels, threads))
	case first.job.Settings.Method == MethodSIRT:
		work = max(work, first.wbpBytes(threads), first.sirtBytes())
	default:
		work = max(work, first.wbpBytes(threads))
	}
	// The collector frees memory late, so there is a tenth to spare.
	return programBytes + (held+work)*11/10
}

func (t *task) workingBytes() int64 { return 4 * int64(t.workingBox().Voxels()) }

// cutBytes is the result, where that is cut from the working volume at a slant.
func (t *task) cutBytes() int64 {
	if t.slant.Degrees == 0 {
		return 0
	}
	return 4 * int64(t.region.Width) * int64(t.region.Height) * int64(t.thickness)
}

// bandBytes gives what a projector holds of a volume and of its views. A band is as large
// for one line as for all its 64, which is what makes a low, wide stack costly.
func bandBytes(g projection.Geometry) (volume, views, table int64) {
	const tapBytes, mostTaps = 12, 4 << 20
	plane, count := int64(g.NX)*int64(g.NZ), int64(len(g.Angles))
	if plane*count <= mostTaps {
		table = tapBytes * plane * count
	}
	return rowBytes * plane, rowBytes * count * int64(g.Width), table
}

// surveyed is about the geometry in which the specimen's shape is found.
func (t *task) surveyed() projection.Geometry {
	const voxels, widest = 32 * 32, 512
	g := projection.Geometry{Angles: t.geometry.Angles}
	factor := max(1, math.Sqrt(float64(t.geometry.Width*t.geometry.NZ)/voxels), float64(t.geometry.Width)/widest)
	g.Width, g.NZ = max(2, int(float64(t.geometry.Width)/factor)), max(1, int(float64(t.geometry.NZ)/factor))
	g.NX = g.Width
	return g
}

func (t *task) surveyBytes() int64 {
	const solverBands = 11
	if t.job.Series == nil {
		return 0
	}
	_, views, table := bandBytes(t.surveyed())
	_, _, slabTable := bandBytes(t.surveyed().Widened())
	return solverBands*views + max(table, slabTable)
}

// backgroundBytes supposes a slab, since only the views will tell.
func (t *task) backgroundBytes() int64 {
	if !t.usesNetwork() || !t.fitsToViews() {
		return 0
	}
	bytes, _ := background.Cost(t.geometry, t.height)
	return bytes
}

func (t *task) wbpBytes(threads int) int64 {
	const filterRows = 6 // for each pixel of a line, in the padded transform
	if t.job.Series == nil {
		return t.workingBytes()
	}
	wide := t.geometry
	wide.Width = max(wide.Width, 2*int(wide.Reach())+4) // Filtering spreads a view as far as the corners.
	volume, views, table := bandBytes(wide)
	filters := int64(min(threads, len(t.kept))) * filterRows * rowBytes * int64(wide.Width)
	if t.mapping != nil { // It holds the filtered views whole.
		views += 4 * int64(float64(len(t.kept))*(float64(t.height)+2*float64(t.drift)+8)*(float64(wide.Width)+2*float64(t.drift)+8))
	}
	return t.workingBytes() + max(volume+views+table+filters, t.cutBytes())
}

// sirtBytes supposes a slab, since only the views will tell. The WBP is held meanwhile.
func (t *task) sirtBytes() int64 {
	volume, views, table := bandBytes(t.geometry.Widened())
	return 2*t.workingBytes() + t.cutBytes() + 2*volume + 3*views + table
}

func (t *task) deepDeWedgeBytes(reconstructs bool, tileVoxels, threads int) (peak int64) {
	p, volume := t.plan, t.workingBytes()
	network := p.network(nil, tileVoxels)
	if p.training.Steps > 0 {
		peak = networkBytes + t.trainingBytes(network, threads)
	}
	if !reconstructs {
		return peak
	}
	tile, _ := network.Workload(t.workingBox())
	volumes := int64(1 + p.Inputs())
	if t.job.Disagreement || p.Published {
		volumes++
	}
	peak = max(peak, networkBytes+volumes*volume+min(int64(tile), max(volume/4, int64(p.patchVoxels())))*p.forwardBytes())
	return max(peak, t.correctionBytes(threads), volume+t.wbpBytes(threads))
}

// correctionBytes counts the blend and the fit to the views. The estimate and its halves' samples are held meanwhile.
func (t *task) correctionBytes(threads int) int64 {
	const heldSamples, trialSamples = 5, 3
	if t.plan.Published {
		return 0
	}
	whole := t.workingBox()
	sample := 4 * int64(ddw.Sample(whole).Voxels())
	held := t.workingBytes() + heldSamples*sample
	if t.job.Disagreement {
		held += t.workingBytes()
	}
	work := max(t.wbpBytes(threads), max(t.workingBytes(), trialSamples*sample)+blend.Bytes(whole))
	if t.fitsToViews() {
		slab, _ := consistency.Cost(t.geometry, t.height)
		work = max(work, slab, networkBytes+leastsquares.Bytes(t.geometry, t.height, threads))
	}
	return held + work
}

// trainingBytes counts the steps and their examples.
func (t *task) trainingBytes(network ddw.Network, threads int) int64 {
	p, whole, views := t.plan, t.workingBox(), t.job.Series != nil
	// The backward pass keeps every layer's output, and a block is eight patches.
	steps := int64(p.patchVoxels())*(4*int64(p.training.Batch)*p.forwardBytes()+8*max(p.forwardBytes(), 200)) + 40*int64(p.WeightCount())
	// Each pass has two channels of two halves of a block, in this round and the last.
	block, atOnce := network.ExampleVoxels(whole, views, threads)
	return steps + int64(p.Passes)*(passBytes+8*4*int64(block)) + int64(atOnce)*p.forwardBytes()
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
	if used < size || t.mapping != nil {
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
