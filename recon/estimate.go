package recon

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/reconcile"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const (
	programBytes  = 24 << 20 // the code and the runtime, of which the collector sees little
	threadBytes   = 2 << 20  // scratch
	minTileVoxels = 1 << 19  // leaves a tile more than its halo
	// writingRate is the bytes a second at which a volume gets its memory and reaches the disk. Threads hardly help.
	writingRate = 400e6
)

// Estimate is what a job is expected to take on this machine.
type Estimate struct {
	Time   time.Duration
	Memory int64 // bytes at the peak, the input's included
}

// EstimateJob says what [Run] would take, or returns the error with which it would
// refuse the job. The first call measures the machine, for a fraction of a second.
func EstimateJob(job Job) (Estimate, error) {
	p, err := newPlan(job)
	if err != nil {
		return Estimate{}, err
	}
	return estimate([]plan{p}, true)
}

// EstimateFit is [EstimateJob] for [Fit].
func EstimateFit(jobs ...Job) (Estimate, error) {
	plans, err := newFitPlans(jobs)
	if err != nil {
		return Estimate{}, err
	}
	return estimate(plans, false)
}

func estimate(plans []plan, reconstructs bool) (Estimate, error) {
	settings := plans[0].Settings
	b, err := newBudget(plans, reconstructs, plannedLimit(settings))
	if err != nil {
		return Estimate{}, err
	}
	const maxSeconds = 100 * 365 * 86400 // within a Duration
	seconds := min(b.total()/ddw.MachineSpeed(min(cmp.Or(settings.Threads, maxThreads), runtime.GOMAXPROCS(0))), maxSeconds)
	if reconstructs {
		seconds += float64(plans[0].layout.Working().Bytes()) / writingRate
	}
	return Estimate{time.Duration(seconds * float64(time.Second)), b.memory}, nil
}

// budget is what a job may use, and how long its stages take on the nominal machine.
type budget struct {
	seconds    map[Stage]float64
	memory     int64
	tileVoxels int
}

// costs adds up the steps of [Run] or, unless it reconstructs, of [Fit].
func costs(plans []plan, reconstructs bool, tileVoxels int) budget {
	p, b := plans[0], budget{seconds: map[Stage]float64{}, tileVoxels: tileVoxels}
	l, threads := p.layout, cmp.Or(p.Settings.Threads, runtime.GOMAXPROCS(0))
	held, work := threadBytes*int64(threads), int64(0)
	add := func(stage Stage, c tomo.Cost) {
		b.seconds[stage], work = b.seconds[stage]+c.Seconds, max(work, c.Bytes)
	}
	for _, each := range plans {
		held += each.inputBytes()
		add(StagePrepare, clean.Cost(each.layout, each.reconciles()).Then(each.ctfCost()))
		if each.Settings.EraseGold {
			add(StagePrepare, clean.BeadCost(each.layout.Geometry, each.layout.Height))
		}
	}
	if p.method() == MethodDeepDeWedge {
		add(StageTrain, p.network.TrainingCost(l.Geometry, l.Working(), tileVoxels, threads))
	}
	var results int64 // that are held while the WBP is made
	if reconstructs && p.method() == MethodSIRT {
		add(StageIterate, tomo.SIRTCost(l.Geometry, l.Height).Holding(l.CutBytes()))
		results = l.Working().Bytes()
	}
	if reconstructs && p.method() == MethodDeepDeWedge {
		if p.Disagreement {
			results = l.Working().Bytes()
		}
		add(StageApply, p.network.ApplyCost(l.Geometry, l.Working(), p.Disagreement, tileVoxels))
		if p.reconciles() {
			add(StageReconcile, reconcile.Cost(l, p.strength(), threads).Holding(results))
		}
		results += l.Working().Bytes()
	}
	if reconstructs && p.needsWBP() {
		if p.Settings.EraseGold && l.Resamples() || p.Settings.CTF == CTFFlip {
			results += l.Working().Bytes()
		}
		add(StageBackProject, l.BackProjectCost(threads).Holding(results))
	}
	// The collector frees memory late, so there is a tenth to spare.
	b.memory = programBytes + (held+work)*11/10
	return b
}

// inputBytes counts the input, and the copies that a job makes of the views in use.
func (p plan) inputBytes() int64 {
	if p.Series == nil && p.Tomograms.CTF != nil && p.restoresCTF() {
		return 2 * p.loadedBytes()
	}
	if p.Series == nil {
		return p.loadedBytes()
	}
	used := imageops.Box{Size: [3]int{len(p.layout.Kept), p.layout.Height, p.input().NX}}
	copies := map[Method]int64{MethodSIRT: 1, MethodDeepDeWedge: 3}[p.method()] // the centred views, those less the margins, and a residual
	if used != imageops.BoxOf(p.input()) || p.layout.Resamples() {
		copies++
	}
	if p.method() == MethodDeepDeWedge && p.Series.FrameHalves[0] != nil {
		copies++
	}
	if p.Settings.EraseGold {
		copies += 2
	}
	if p.Settings.CTF == CTFFlip {
		copies++
	}
	return p.loadedBytes() + copies*used.Bytes()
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

// newBudget refuses a job that can't fit within a limit of memory.
func newBudget(plans []plan, reconstructs bool, limit int64) (budget, error) {
	return budgetAfter(plans, reconstructs, limit, func(int) int64 { return 0 })
}

// budgetAfter is for a job whose opening is still to come, and takes so many bytes at a further binning.
// Its error names a binning that passes this same test.
func budgetAfter(plans []plan, reconstructs bool, limit int64, opening func(binning int) int64) (budget, error) {
	first, b := plans[0], leastBudget(plans, reconstructs, limit)
	if b.memory <= limit {
		return b, nil
	}
	fits := func(binning, thinning int) bool {
		var binned []plan
		for _, p := range plans {
			smaller, err := p.binned(binning, thinning)
			if err != nil {
				return false
			}
			binned = append(binned, smaller)
		}
		return leastBudget(binned, reconstructs, limit).memory <= limit
	}
	remedy := "allow more memory, or give a smaller region or thickness, fewer threads, or a smaller network, patch or batch"
	// A region is in binned voxels, and might no longer lie in the field.
	for binning := 2; binning <= tomo.MaxBin && first.Settings.Region == (Region{}); binning++ {
		// The user may scale a thickness that was given, or leave it. The thinner volume can need more passes.
		if fits(binning, 1) && fits(binning, binning) && opening(binning) <= limit {
			remedy = fmt.Sprintf("bin it by a further %d, or give a region", binning)
			if first.binning() > 1 {
				remedy = fmt.Sprintf("bin it by a further %d, which is %d in all, or give a region", binning, binning*first.binning())
			}
			break
		}
	}
	return b, first.named(fmt.Errorf("the job needs about %s of memory, and the limit is %s; %s", gibibytes(b.memory), gibibytes(limit), remedy))
}

// leastBudget makes the tiles as small as the limit needs.
func leastBudget(plans []plan, reconstructs bool, limit int64) budget {
	b := costs(plans, reconstructs, max(minTileVoxels, ddw.DefaultTileVoxels*unet.Default.Channels/plans[0].network.Channels))
	for b.memory > limit && b.tileVoxels > minTileVoxels {
		b = costs(plans, reconstructs, b.tileVoxels/2)
	}
	return b
}

// binned is the outline of a job whose input is binned further, and whose given thickness is divided by thinning.
func (j Job) binned(binning, thinning int) (plan, error) {
	tooMuch := j.binning()*binning > tomo.MaxBin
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
	if tooMuch || min(j.input().NX, j.input().NY) < 2 {
		return plan{}, errors.New("the input is too small to be binned so")
	}
	return outline(j)
}

// binning is what the job's input has had.
func (j Job) binning() int {
	if j.Series == nil {
		return 1
	}
	return max(1, j.Series.Inputs.Bin)
}

func (b budget) total() (seconds float64) {
	for _, stage := range stages {
		seconds += b.seconds[stage]
	}
	return seconds
}

// span gives the shares of a job that are done before and after a stage.
func (b budget) span(stage Stage) (from, to float64) {
	for _, s := range stages {
		from, to = to, to+b.seconds[s]
		if s == stage {
			break
		}
	}
	total := max(b.total(), 1e-9)
	return from / total, to / total
}

func gibibytes(bytes int64) string { return fmt.Sprintf("%.2f GiB", float64(bytes)/(1<<30)) }
