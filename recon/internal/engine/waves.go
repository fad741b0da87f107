package engine

import (
	"cmp"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// wave is steps that don't need each other, as one loop. At a small batch few steps have work for many
// cores alone: a layer's two gradients run side by side, and so do the optimiser's steps for all layers.
type wave struct {
	steps []*step
	tasks []task
}

type task struct {
	step  *step
	index int
}

// schedule puts each step as early as its inputs allow, unless it is a late one.
func schedule(steps []*step, workers int) []wave {
	levels, count := map[*slot]int{}, 0 // from 1, of the step that fills a slot
	for _, s := range steps {
		levels[s.dst] = 1
		for _, read := range s.reads {
			levels[s.dst] = max(levels[s.dst], levels[read]+1)
		}
		count = max(count, levels[s.dst])
	}
	waves, firstRead := make([]wave, count), map[*slot]int{}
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

// deal orders the tasks so that each worker's run has a stretch of every step, the longest tasks first.
func (w *wave) deal(workers int) {
	slices.SortStableFunc(w.steps, func(a, b *step) int { return cmp.Compare(b.work/b.tasks, a.work/a.tasks) })
	runs, dealt := make([][]task, workers), 0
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
