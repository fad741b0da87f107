package tomo

import (
	"cmp"
	"context"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// solverWorkers is how many workers one solver keeps busy. It projects a view a task, and has serial steps between.
const solverWorkers = 12

// slotCount is how many solvers run side by side, each with memory of its own.
func slotCount(problems, workers int) int {
	return min(problems, (workers+solverWorkers-1)/solverWorkers)
}

// problemSolver works on one of several problems.
type problemSolver func(problem int) error

// sideBySide solves count problems, in rounds of one a slot. Each slot gets its function from start,
// once. The share done is reported to progress.
func sideBySide(ctx context.Context, pool *parallel.Pool, count int, progress parallel.Progress, start func(slot int) problemSolver) error {
	slots := make([]problemSolver, slotCount(count, pool.Workers()))
	for done := 0; done < count; {
		round := min(len(slots), count-done)
		err := pool.Branch(round, func(slot int) error {
			if slots[slot] == nil {
				slots[slot] = start(slot)
			}
			return cmp.Or(slots[slot](done+slot), ctx.Err())
		})
		if err != nil {
			return err
		}
		done += round
		progress.Report(float64(done) / float64(count))
	}
	return nil
}

// forSlot returns the operator itself for the first slot. Any other slot gets bands of its own.
func (o *Operator) forSlot(slot int) *Operator {
	if slot == 0 {
		return o
	}
	return o.newOperator()
}
