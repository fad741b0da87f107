package recon

import (
	"cmp"
	"runtime"
	"time"

	"github.com/unwedge/unwedge/recon/internal/background"
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/blend"
	"github.com/unwedge/unwedge/recon/internal/consistency"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
)

// Estimate is what a job is expected to take on this machine.
type Estimate struct {
	Time   time.Duration
	Memory int64 // bytes at the peak, the input's included
}

// EstimateJob says what [Run] would take, or returns the error with which it would
// refuse the job. The first call measures the machine, for a fraction of a second.
func EstimateJob(job Job) (Estimate, error) {
	t, err := newTask(job)
	if err != nil {
		return Estimate{}, err
	}
	return estimate([]*task{t}, true)
}

// EstimateFit is [EstimateJob] for [Fit].
func EstimateFit(jobs ...Job) (Estimate, error) {
	tasks, err := newFitTasks(jobs)
	if err != nil {
		return Estimate{}, err
	}
	return estimate(tasks, false)
}

func estimate(tasks []*task, reconstructs bool) (Estimate, error) {
	b, err := budgetWithin(tasks, reconstructs, plannedLimit(tasks[0].job.Settings))
	if err != nil {
		return Estimate{}, err
	}
	const maxSeconds = 100 * 365 * 86400 // within a Duration
	threads := min(cmp.Or(tasks[0].job.Settings.Threads, maxThreads), runtime.GOMAXPROCS(0))
	seconds := min(b.total()/machineSpeed(threads), maxSeconds)
	if reconstructs {
		seconds += float64(tasks[0].workingBytes()) / writingRate
	}
	return Estimate{time.Duration(seconds * float64(time.Second)), b.memory}, nil
}

// Rates of the nominal machine, whose speed is 1: two cores with AVX2.
const (
	nominalCores      = 2
	forwardFlopsRate  = 190e9 // a second, counted as direct convolutions
	trainingFlopsRate = 50e9  // the same, of the forward pass alone
	rayRate           = 4e9   // voxels times views a second, projected or back-projected
)

// writingRate is the bytes a second at which a volume gets its memory and reaches the disk. Threads hardly help.
const writingRate = 400e6

// Rounds of projection and back-projection that parts of a job come to.
const (
	surveyRounds = 150 // of one coarse band
	sirtRounds   = 12  // or from 1 to 200, as the data choose
	priorRounds  = 150
)

// budget is what a job may use, and how long its stages take on the nominal machine.
type budget struct {
	seconds    map[Stage]float64
	memory     int64
	tileVoxels int
}

// ddwStages are in the order that DeepDeWedge takes them.
var ddwStages = []Stage{StagePrepare, StageTrain, StageApply, StageFit, StageBackProject}

// newBudget refuses a job that can't fit in memory. Unless it reconstructs, the job only trains.
func newBudget(tasks []*task, reconstructs bool) (budget, error) {
	return budgetWithin(tasks, reconstructs, memoryLimit(tasks[0].job.Settings))
}

func budgetWithin(tasks []*task, reconstructs bool, limit int64) (b budget, err error) {
	first := tasks[0]
	b.seconds = map[Stage]float64{}
	if b.memory, b.tileVoxels, err = fitInMemory(tasks, reconstructs, limit, nil); err != nil {
		return b, err
	}
	for _, t := range tasks {
		b.seconds[StagePrepare] += t.surveySeconds() + t.backgroundSeconds()
	}
	if first.usesNetwork() {
		p := first.plan
		// Making the examples adds a fifth to the steps' time, and seven tenths for each further pass.
		examples := 1.2 + 0.7*float64(p.Passes-1)
		b.seconds[StageTrain] = examples * float64(p.training.Steps) * float64(p.training.Batch*p.patchVoxels()) * p.FlopsPerVoxel() / trainingFlopsRate
	}
	if reconstructs {
		b.addReconstruction(first)
	}
	return b, nil
}

func (b *budget) addReconstruction(t *task) {
	whole := t.workingBox()
	b.seconds[StageBackProject] = (1 + 0.1*float64(t.layers)) * t.raySeconds(t.bandedVoxels())
	if t.job.Settings.Method == MethodSIRT {
		// It supposes a slab, and goes through one more band to choose the count.
		slab := t.geometry.Widened()
		b.seconds[StageIterate] = sirtRounds * 2 * t.raySeconds(slab.NX*slab.NZ*(band.Count(t.height)+1)*band.Height)
	}
	if !t.usesNetwork() {
		return
	}
	network, sample := t.plan.network(nil, b.tileVoxels), ddw.Sample(whole).Voxels()
	_, voxels := network.Workload(whole)
	runs := t.plan.flips(whole.Voxels())
	if t.plan.Published {
		runs = 2
	} else if t.job.Disagreement {
		runs += 2
	}
	b.seconds[StageApply] = float64(t.plan.Passes) * (float64(runs*voxels+4*sample)*t.plan.FlopsPerVoxel()/forwardFlopsRate + 4*t.raySeconds(whole.Voxels()))
	if t.plan.Published {
		return
	}
	// Each half of the sample is blended twice, and the whole once. Each blend takes a WBP.
	blended := whole.Voxels() + 4*sample
	b.seconds[StageFit] = float64(blended)*blend.CPUSecondsAVoxel/nominalCores + t.raySeconds(blended)
	if strength := t.job.Settings.Strength; strength != nil && *strength < DefaultStrength {
		b.seconds[StageFit] += b.seconds[StageBackProject]
	}
	if t.fitsToViews() { // as a slab or as a box, whichever takes longer
		_, slab := consistency.Cost(t.geometry, t.height)
		b.seconds[StageFit] += t.raySeconds(max(slab+3*slab/band.Count(t.height), 2*(leastsquares.Steps*whole.Voxels()+priorRounds*sample)))
	}
}

// backgroundSeconds supposes a slab, since only the views will tell.
func (t *task) backgroundSeconds() float64 {
	if !t.usesNetwork() || !t.fitsToViews() {
		return 0
	}
	_, voxels := background.Cost(t.geometry, t.height)
	return t.raySeconds(voxels)
}

func (t *task) usesNetwork() bool {
	return cmp.Or(t.job.Settings.Method, MethodDeepDeWedge) == MethodDeepDeWedge
}

func (t *task) workingBox() grid.Box {
	return grid.Box{Size: [3]int{t.geometry.NZ, t.height, t.geometry.NX}}
}

// bandedVoxels counts the working volume in whole bands, as projectors take it.
func (t *task) bandedVoxels() int {
	return t.geometry.NX * t.geometry.NZ * band.Count(t.height) * band.Height
}

func (t *task) surveySeconds() float64 {
	g := t.surveyed()
	return surveyRounds * 2 * t.raySeconds(g.NX*g.NZ*band.Height)
}

func (t *task) raySeconds(voxels int) float64 {
	const cachedViews = 2000 // With so many, the pixels of a tile miss the cache and take twice as long.
	views := float64(len(t.kept))
	return float64(voxels) * views * (1 + views/cachedViews) / rayRate
}

func (d design) patchVoxels() int { return d.Patch * d.Patch * d.Patch }

func (b *budget) total() (seconds float64) {
	for _, stage := range b.seconds {
		seconds += stage
	}
	return seconds
}

// span gives the shares of a DeepDeWedge job that are done before and after a stage.
func (b *budget) span(stage Stage) (from, to float64) {
	for _, s := range ddwStages {
		if from, to = to, to+b.seconds[s]; s == stage {
			break
		}
	}
	total := max(b.total(), 1e-9)
	return from / total, to / total
}
