// Package rehearsal predicts how long a job would take on more cores than are at hand.
// It runs a pool's tasks one by one, times each, and deals those times to imagined cores
// as the pool would. It knows nothing of caches or of memory's bandwidth.
package rehearsal

import (
	"time"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// rehearsal stands in for a pool's workers.
type rehearsal struct {
	cores   int
	now     func() time.Duration
	resumed time.Duration   // when the job last got control back
	branch  *[]loop         // the one being recorded, or nil
	laps    []time.Duration // the least that each has taken
	lapsRun int

	work, wall time.Duration
}

// loop is serial code, and then tasks that may run side by side.
type loop struct {
	serial time.Duration
	tasks  []time.Duration
}

// Prediction is what a job would take.
type Prediction struct {
	Work time.Duration // on all cores together, with no waiting
	Wall time.Duration
}

// Run rehearses a job for so many cores. The job must repeat itself: it is run so many times, and each task's
// least time counts. Otherwise whatever interrupts the one real core would seem to hold up all imagined ones.
func Run(cores, times int, job func(*parallel.Pool)) Prediction {
	start := time.Now()
	return runWithClock(cores, times, func() time.Duration { return time.Since(start) }, job)
}

func runWithClock(cores, times int, now func() time.Duration, job func(*parallel.Pool)) Prediction {
	r := &rehearsal{}
	for range times {
		r = &rehearsal{cores: cores, now: now, resumed: now(), laps: r.laps}
		job(parallel.NewWith(cores, r))
		r.Loop(0, nil)
	}
	return Prediction{r.work, r.wall}
}

// lap is the time since the last one, and counts as work.
func (r *rehearsal) lap() time.Duration {
	last := r.resumed
	r.resumed = r.now()
	lap := r.resumed - last
	if r.lapsRun == len(r.laps) {
		r.laps = append(r.laps, lap)
	}
	lap = min(lap, r.laps[r.lapsRun])
	r.laps[r.lapsRun], r.lapsRun, r.work = lap, r.lapsRun+1, r.work+lap
	return lap
}

// Loop implements [parallel.StandIn].
func (r *rehearsal) Loop(count int, body func(worker, index int)) {
	l := loop{r.lap(), make([]time.Duration, count)}
	r.resumed = r.now()
	for index := range count {
		body(0, index)
		l.tasks[index] = r.lap()
	}
	if r.branch != nil {
		*r.branch = append(*r.branch, l)
	} else {
		r.wall += replay(r.cores, [][]loop{{l}})
	}
	r.resumed = r.now()
}

// Branches implements [parallel.StandIn].
func (r *rehearsal) Branches(count int, body func(index int)) {
	if r.branch != nil {
		for index := range count {
			body(index)
		}
		return
	}
	r.Loop(0, nil)
	branches := make([][]loop, count)
	for index := range branches {
		r.branch = &branches[index]
		body(index)
		r.Loop(0, nil)
	}
	r.branch = nil
	r.wall += handOver + replay(r.cores, branches)
	r.resumed = r.now()
}
