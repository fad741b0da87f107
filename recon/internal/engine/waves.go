package engine

import (
	"cmp"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// A step below these sizes is over before workers could share it.
const (
	smallFloats   = taskFloats
	smallProducts = 1 << 20
)

// wave is one step on all workers, or small steps that don't need each other, on a worker each.
// The optimiser is hundreds of small steps, which would otherwise leave all cores but one idle.
type wave []*step

// schedule puts each step as early as its inputs allow.
func schedule(steps []*step) (waves []wave) {
	// In order of creation, each step follows those that it reads from.
	slices.SortFunc(steps, func(a, b *step) int { return cmp.Compare(a.order, b.order) })
	ready := map[*slot]int{}
	var levels [][]*step
	for _, s := range steps {
		level := 0
		for _, used := range s.slots {
			level = max(level, ready[used])
		}
		if ready[s.slots[0]] = level + 1; level == len(levels) {
			levels = append(levels, nil)
		}
		levels[level] = append(levels[level], s)
	}
	for _, level := range levels {
		var small wave
		for _, s := range level {
			if s.isSmall() {
				small = append(small, s)
			} else {
				waves = append(waves, wave{s})
			}
		}
		if len(small) > 0 {
			waves = append(waves, small)
		}
	}
	return waves
}

func (s *step) isSmall() bool { return s.floats <= smallFloats && s.products <= smallProducts }

func (w wave) run(pool *parallel.Pool, scratch [][]float32) {
	if len(w) == 1 {
		w[0].run(pool, scratch)
		return
	}
	pool.For(len(w), func(worker, index int) { w[index].run(nil, scratch[worker:worker+1]) })
}

func (w wave) slots() (slots []*slot) {
	for _, s := range w {
		slots = append(slots, s.slots...)
	}
	return slots
}
