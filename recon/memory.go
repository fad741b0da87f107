package recon

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/machine"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	programBytes  = 24 << 20 // the code and the runtime, of which the collector sees little
	threadBytes   = 2 << 20  // the scratch memory of one thread
	minTileVoxels = 1 << 19  // A smaller tile would hold little but its halo.
)

// AvailableThreads returns how many cores this process may use. A program's main passes it to [runtime.GOMAXPROCS].
func AvailableThreads() int { return machine.Threads() }

// CollectorLimit returns the value that a program's main passes to [debug.SetMemoryLimit], for a cap in bytes or 0.
// A job counts only the memory that it holds, and without a limit the collector lets the heap double.
func CollectorLimit(memory int64) int64 {
	const codeBytes = 20 << 20
	return max(0, memoryLimit(Settings{Memory: memory})-codeBytes) / 100 * 95
}

// memoryLimit returns the most that a job may hold here. A cap may exceed the machine's memory, for
// those who would rather swap, but not the limit at which the process would be killed.
func memoryLimit(s Settings) int64 {
	return min(cmp.Or(s.Memory, machine.Memory()), machine.Allowance())
}

// plannedLimit takes a cap at its word, since an estimate may be for another machine.
func plannedLimit(s Settings) int64 { return cmp.Or(s.Memory, memoryLimit(s)) }

// peakBytes bounds the memory of a workload whose network takes tiles of the given size. It errs on the high side.
func (w workload) peakBytes(tileVoxels int) int64 {
	first := w.plans[0]
	inputs := threadBytes * int64(w.threads())
	var work int64
	if first.method() == MethodDeepDeWedge {
		work = first.network.TrainingBytes(first.layout.Working(), tileVoxels, w.threads())
	}
	for _, p := range w.plans {
		inputs += p.inputBytes()
		work = max(work, p.screeningBytes())
	}
	if !w.onlyFits {
		work = max(work, first.reconstructionBytes(tileVoxels, w.threads()))
	}
	// The collector frees memory late, so a tenth is kept spare.
	return programBytes + (inputs+work)*11/10
}

// loadedBytes counts a job's input and mask.
func (j Job) loadedBytes() (bytes int64) {
	volumes := []*mrcio.Volume{j.Mask}
	if s := j.Series; s != nil {
		volumes = append(volumes, s.Views, s.FrameHalves[0], s.FrameHalves[1])
	} else if t := j.Tomograms; t != nil {
		volumes = append(volumes, t.Even, t.Odd)
	}
	for _, volume := range volumes {
		if volume != nil {
			bytes += imageops.BoxOf(volume).Bytes()
		}
	}
	return bytes
}

// count returns how many of the conditions hold.
func count(conditions ...bool) (n int64) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

// inputBytes counts the input, and the copies of it that a job keeps to its end.
func (p plan) inputBytes() int64 {
	if p.Series == nil {
		return p.loadedBytes() * (1 + count(p.Tomograms.CTF != nil))
	}
	copies := map[Method]int64{MethodWBP: 1, MethodSIRT: 2, MethodDeepDeWedge: 4}[p.method()]
	copies += 2*count(p.Settings.EraseGold) + count(p.Series.FrameHalves[0] != nil, p.Settings.CTF == CTFFlip, p.layout.Resamples())
	return p.loadedBytes() + copies*p.stackBytes()
}

// stackBytes returns the size of the lines and views that are in use.
func (p plan) stackBytes() int64 {
	return imageops.Box{Size: [3]int{len(p.layout.Kept), p.layout.Height, p.layout.Geometry.Width}}.Bytes()
}

// bandBytes returns the size of a projector's band of 64 lines, for a plane of the given size.
// A band is as large for one line as for all 64, which makes a low, wide stack costly.
func bandBytes(rows, columns int) int64 {
	return imageops.Box{Size: [3]int{rows, imageops.BandHeight, columns}}.Bytes()
}

// screeningBytes bounds the steps that come before the volume: the survey, the search for gold, the fit of
// the Thon rings and the model of the background. All but the search for gold work on small copies.
func (p plan) screeningBytes() int64 {
	if p.Series == nil {
		return 0
	}
	g := p.layout.Geometry
	views := len(g.Angles)
	tables := min(200<<20, int64(views)<<19) // the projectors' weights
	bytes := 11 * bandBytes(views, min(g.Width, 512))
	if p.Settings.EraseGold || p.reconciles() {
		bytes = max(bytes, 3*bandBytes(g.NZ, g.NX+g.NZ)+2*bandBytes(views, g.Width), 100<<20)
	}
	if raw := p.Series.Raw; raw != nil && (p.restoresCTF() || p.Settings.CTF.correctsWBP()) {
		bytes = max(bytes, ringBytes(raw.Header))
	}
	return bytes + tables
}

// ringBytes bounds the fit of Thon rings, which holds three copies of an unbinned view and the spectra of all views.
func ringBytes(stack mrcio.Header) int64 {
	const spectraBytes = 5 << 18
	return 3*4*int64(stack.NX)*int64(stack.NY) + int64(stack.NZ)*spectraBytes
}

// reconstructionBytes bounds the steps that hold the volume.
func (p plan) reconstructionBytes(tileVoxels, threads int) int64 {
	const tableBytes = 48 << 20 // a projector's weights, at most
	l := p.layout
	s := p.Settings
	g := l.Geometry
	whole := l.Working()
	planeBand := bandBytes(g.NZ, g.NX)
	viewsBand := bandBytes(len(g.Angles), g.Width+g.NZ)
	// Cutting a volume at a slant takes a second volume, and so does correcting a WBP.
	spare := whole.Bytes() * count(l.Slant.Degrees != 0, s.CTF == CTFFlip || s.EraseGold && l.Resamples())
	work := spare + planeBand + viewsBand + bandBytes(6*min(threads, len(g.Angles)), g.Width+g.NZ)
	switch {
	case p.method() == MethodSIRT:
		work = max(work, spare+2*bandBytes(g.NZ, g.Widened().NX)+3*viewsBand)
	case p.Series == nil: // Reconciling holds a residual and a prediction.
		work = 3 * whole.Bytes()
	case p.reconciles():
		work = max(work, 2*p.stackBytes()+2*bandBytes(l.Height, g.Width)+planeBand+viewsBand)
		if g.Rays != tomo.Slab { // A box is fitted to its views, by one solver for every 12 threads.
			work = max(work, int64(1+threads/12)*(4*planeBand+18*viewsBand))
		}
	}
	if p.method() == MethodDeepDeWedge {
		work = max(work+4*ddw.Sample(whole).Bytes(), p.network.ApplyingBytes(whole, tileVoxels))
	}
	results := count(p.method() != MethodWBP, p.needsWBP(), p.Disagreement)
	return results*whole.Bytes() + work + min(tableBytes, 12*int64(g.Widened().NX*g.NZ)*int64(len(g.Angles)))
}

// largestTile returns the most voxels that the network's tiles can have within a limit of memory, or else the least size.
func (w workload) largestTile(limit int64) (tileVoxels int) {
	tileVoxels = max(minTileVoxels, ddw.DefaultTileVoxels*unet.Default.Channels/w.plans[0].network.Channels)
	for w.peakBytes(tileVoxels) > limit && tileVoxels > minTileVoxels {
		tileVoxels /= 2
	}
	return tileVoxels
}

// fitMemory returns the size of tile with which a workload fits within a limit. If it can't fit, the error names a binning that would.
// For an input that is still to be loaded, loadingBytes returns the memory that this takes at a further binning. Otherwise it is nil.
func (w workload) fitMemory(limit int64, loadingBytes func(binning int) int64) (tileVoxels int, err error) {
	first := w.plans[0]
	tileVoxels = w.largestTile(limit)
	need := w.peakBytes(tileVoxels)
	if need <= limit {
		return tileVoxels, nil
	}
	fits := func(binning, thinning int) bool {
		binned := workload{onlyFits: w.onlyFits}
		for _, p := range w.plans {
			smaller, err := p.binned(binning, thinning)
			if err != nil {
				return false
			}
			binned.plans = append(binned.plans, smaller)
		}
		return binned.peakBytes(binned.largestTile(limit)) <= limit
	}
	remedy := "allow more memory (--memory), or give a smaller region or thickness, fewer threads, or a smaller network, patch or batch"
	// A region is in binned voxels, and might no longer lie in the field.
	for binning := 2; binning*first.binning() <= tomo.MaxBin && first.Settings.Region == (Region{}); binning++ {
		// The user may scale a thickness that was given, or leave it. The thinner volume can need more passes.
		if fits(binning, 1) && fits(binning, binning) && (loadingBytes == nil || loadingBytes(binning) <= limit) {
			remedy = fmt.Sprintf("bin it by a further %d, or give a region", binning)
			if first.binning() > 1 {
				remedy = fmt.Sprintf("bin it by a further %d, which is %d in all, or give a region", binning, binning*first.binning())
			}
			break
		}
	}
	return 0, first.errorf("the job needs about %s of memory, and the limit is %s; %s", gibibytes(need), gibibytes(limit), remedy)
}

// binned returns the plan, with no pixels, of a job whose input is binned further and whose given thickness is divided by thinning.
func (j Job) binned(binning, thinning int) (plan, error) {
	j.Settings.Thickness /= thinning
	shrink := func(v *mrcio.Volume, depth int) *mrcio.Volume {
		if v == nil {
			return nil
		}
		return &mrcio.Volume{NX: v.NX / binning, NY: v.NY / binning, NZ: max(1, v.NZ/depth)}
	}
	if s := j.Series; s != nil {
		j.Series = &Series{
			Views: shrink(s.Views, 1), FrameHalves: [2]*mrcio.Volume{shrink(s.FrameHalves[0], 1), shrink(s.FrameHalves[1], 1)},
			Angles: s.Angles, Excluded: s.Excluded, FromCounts: s.FromCounts,
			Thickness: (s.Thickness + binning - 1) / binning, ZShift: s.ZShift / float64(binning), XAxisTilt: s.XAxisTilt,
		}
	} else {
		j.Tomograms = &Tomograms{Even: shrink(j.Tomograms.Even, binning), Odd: shrink(j.Tomograms.Odd, binning)}
	}
	j.Mask = shrink(j.Mask, binning)
	if min(j.input().NX, j.input().NY) < 2 {
		return plan{}, errors.New("the input is too small to be binned so")
	}
	return planFromSizes(j)
}

// binning returns the factor by which the job's input was binned.
func (j Job) binning() int {
	if j.Series == nil {
		return 1
	}
	return max(1, j.Series.Inputs.Bin)
}

func gibibytes(bytes int64) string { return fmt.Sprintf("%.2f GiB", float64(bytes)/(1<<30)) }
