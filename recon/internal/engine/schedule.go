package engine

import (
	"cmp"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Work is measured in the floats that one element-wise operation passes over. A task needs leastWork to be worth
// handing to a worker, and gains nothing from more than mostWork.
const leastWork, mostWork = 4 << 10, 64 << 10

// step is one pass over memory, in tasks that may run side by side. It computes a node together with the nodes
// that were fused into it, or an intermediate result for another step.
type step struct {
	dst   *slot
	reads []*slot
	late  bool // it runs just before its reader, so that dst is short-lived and still in cache
	work  int
	tasks int
	run   func(worker, task int)
}

// inRanges cuts count items into tasks, given the work of one item.
func (s *step) inRanges(count, work, workers int, run func(worker, start, end int)) {
	size := taskSize(count, work, workers)
	s.work, s.tasks = count*work, ceilDiv(count, size)
	s.run = func(worker, task int) { run(worker, task*size, min(count, (task+1)*size)) }
}

// taskSize returns how many of count items make a task, given the work of one item.
func taskSize(count, work, workers int) int {
	rounds := ceilDiv(count*work, workers*mostWork)
	size := max(ceilDiv(count, rounds*workers), ceilDiv(leastWork, work))
	if size > 8*lineFloats { // so that no two workers write to one cache line
		size = alignUp(size)
	}
	return size
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// wave is a set of independent steps that run as one loop. With a small batch, a single step seldom has enough work for many
// cores. So a layer's two gradients run side by side, and so do the optimiser's steps for all layers.
type wave struct {
	steps []*step
	tasks []task
}

type task struct {
	step  *step
	index int
}

// schedule groups steps into waves. Each step runs as early as its inputs allow, unless it is marked late.
func schedule(steps []*step, workers int) []wave {
	levels := map[*slot]int{}
	count := 0 // the wave in which each slot is filled, counted from 1
	for _, s := range steps {
		levels[s.dst] = 1
		for _, read := range s.reads {
			levels[s.dst] = max(levels[s.dst], levels[read]+1)
		}
		count = max(count, levels[s.dst])
	}
	waves := make([]wave, count)
	firstRead := map[*slot]int{}
	for _, s := range slices.Backward(steps) {
		level := levels[s.dst]
		if s.late {
			level = firstRead[s.dst] - 1
		}
		for _, read := range s.reads {
			firstRead[read] = min(cmp.Or(firstRead[read], level), level)
		}
		waves[level-1].steps = append(waves[level-1].steps, s)
	}
	for i := range waves {
		waves[i].deal(workers)
	}
	return waves
}

// deal orders the tasks so that each worker's run of indices holds a part of every step, with the longest tasks first.
func (w *wave) deal(workers int) {
	slices.SortStableFunc(w.steps, func(a, b *step) int { return cmp.Compare(b.work/b.tasks, a.work/a.tasks) })
	runs := make([][]task, workers)
	dealt := 0
	for _, s := range w.steps {
		index := 0
		for run := range runs {
			length := func(count int) int {
				return parallel.RunStart(count, workers, run+1) - parallel.RunStart(count, workers, run)
			}
			for ; len(runs[run]) < length(dealt+s.tasks); index++ {
				runs[run] = append(runs[run], task{s, index})
			}
		}
		dealt += s.tasks
	}
	w.tasks = slices.Concat(runs...)
}

func (w *wave) run(pool *parallel.Pool) {
	pool.For(len(w.tasks), func(worker, index int) { w.tasks[index].step.run(worker, w.tasks[index].index) })
}

func (w *wave) slots() (slots []*slot) {
	for _, s := range w.steps {
		slots = append(append(slots, s.dst), s.reads...)
	}
	return slots
}
