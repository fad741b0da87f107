package recon

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// Estimate says what a job is expected to take.
type Estimate struct {
	Time     time.Duration // by a rough rule, on cores with AVX2
	Memory   int64         // a bound on the bytes at the peak, the input's included
	Sketched bool          // Movies were neither summed nor aligned, so their specimen's thickness is assumed.
}

// EstimateJob returns what [Run] would take, or the error with which it would refuse the job.
func EstimateJob(job Job) (Estimate, error) {
	p, err := newPlan(job)
	if err != nil {
		return Estimate{}, err
	}
	return workload{plans: []plan{p}}.estimate()
}

// EstimateFit is [EstimateJob] for [Fit].
func EstimateFit(jobs ...Job) (Estimate, error) {
	plans, err := newFitPlans(jobs)
	if err != nil {
		return Estimate{}, err
	}
	return workload{plans: plans, onlyFits: true}.estimate()
}

// workload is what one call of [Run] or [Fit] has to do. The first plan's settings serve for all.
type workload struct {
	plans    []plan
	onlyFits bool
}

func (w workload) threads() int { return cmp.Or(w.plans[0].Settings.Threads, runtime.GOMAXPROCS(0)) }

func (w workload) isSketched() bool {
	return slices.ContainsFunc(w.plans, func(p plan) bool { return p.Series != nil && p.Series.sketched })
}

func (w workload) estimate() (Estimate, error) {
	tileVoxels, err := w.fitMemory(plannedLimit(w.plans[0].Settings), nil)
	if err != nil {
		return Estimate{}, err
	}
	const mostSeconds = 100 * 365 * 86400                                     // fits in a Duration
	speed := math.Pow(float64(min(w.threads(), runtime.GOMAXPROCS(0))), 0.85) // More cores help less and less.
	seconds := min(w.stageSeconds().total()/speed, mostSeconds)
	return Estimate{Time: time.Duration(seconds * float64(time.Second)), Memory: w.peakBytes(tileVoxels), Sketched: w.isSketched()}, nil
}

// stageSeconds holds the time that each stage is expected to take on one core.
type stageSeconds map[Stage]float64

// stageSeconds applies a rough rule, which is usually right within a factor of three.
// It gives each stage its share of the progress. The time that remains of a running job follows from its pace so far.
func (w workload) stageSeconds() stageSeconds {
	const (
		rayRate        = 2e9    // voxels times views that are projected in a second
		applyingRate   = 70e9   // flops a second
		trainingRate   = 14e9   // flops of forward passes a second, which allows for the gradients and for making examples
		backgroundCost = 2.6e-3 // seconds, over the root of the count of voxels
	)
	p := w.plans[0]
	whole := p.layout.Working()
	views := float64(len(p.layout.Kept))
	projection := views * float64(whole.Lines(0, max(whole.Size[1], imageops.BandHeight)).Voxels()) / rayRate
	seconds := stageSeconds{StagePrepare: 0.1 + 0.01*views}
	if p.method() == MethodDeepDeWedge {
		// The background is fitted to binned views, and a larger volume's are binned more.
		seconds[StagePrepare] = backgroundCost * math.Sqrt(float64(whole.Voxels())) * float64(len(w.plans))
		seconds[StageTrain] = p.network.TrainingFlops(whole) / trainingRate
	}
	if w.onlyFits {
		return seconds
	}
	switch p.method() {
	case MethodSIRT: // A dozen iterations are usual, in a slab that is two or three times as wide as the volume.
		seconds[StageIterate] = 60 * projection
	case MethodDeepDeWedge:
		seconds[StageApply] = p.network.ApplyingFlops(whole, p.Disagreement)/applyingRate + 6*projection
		seconds[StageReconcile] = 1 + 4*projection
	}
	if p.needsWBP() {
		seconds[StageBackProject] = 2 * projection
	}
	return seconds
}

func (s stageSeconds) total() (seconds float64) {
	for _, stage := range stages {
		seconds += s[stage]
	}
	return seconds
}

// span returns the shares of a job that are done before and after a stage.
func (s stageSeconds) span(stage Stage) (from, to float64) {
	before := 0.0
	for _, earlier := range stages[:slices.Index(stages, stage)] {
		before += s[earlier]
	}
	return before / s.total(), (before + s[stage]) / s.total()
}
