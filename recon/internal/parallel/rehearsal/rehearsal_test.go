package rehearsal

import (
	"testing"
	"time"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

func TestPredictionsMatchThoseWorkedOutByHand(t *testing.T) {
	const unit = 1000 * handOver
	var clock time.Duration
	spend := func(units int) { clock += time.Duration(units) * unit }
	loop := func(pool *parallel.Pool, tasks int) { pool.For(tasks, func(_, _ int) { spend(1) }) }
	branches := func(pool *parallel.Pool, count int, body func(index int)) {
		if err := pool.Branch(count, func(index int) error { body(index); return nil }); err != nil {
			t.Fatal(err)
		}
	}
	interruption := 50
	for _, c := range []struct {
		name       string
		job        func(*parallel.Pool)
		work, wall time.Duration // units, on four cores
	}{
		{"serial code", func(*parallel.Pool) { spend(3) }, 3, 3},
		{"full rounds", func(pool *parallel.Pool) { spend(1); loop(pool, 8); spend(1) }, 10, 4},
		{"a task too many", func(pool *parallel.Pool) { loop(pool, 5) }, 5, 2},
		{"too few tasks", func(pool *parallel.Pool) { loop(pool, 2); loop(pool, 2) }, 4, 2},
		{"more branches than cores", func(pool *parallel.Pool) { branches(pool, 5, func(int) { spend(2) }) }, 10, 4},
		{"idle cores help a branch", func(pool *parallel.Pool) {
			branches(pool, 2, func(index int) { spend(2 * index); loop(pool, 6*(1-index)) })
		}, 8, 2},
		{"an interruption in one run", func(pool *parallel.Pool) { spend(1 + interruption); interruption = 0; loop(pool, 4) }, 5, 2},
	} {
		got := runWithClock(4, 2, func() time.Duration { return clock }, c.job)
		if got.Work != c.work*unit || got.Wall.Round(unit) != c.wall*unit {
			t.Errorf("%s: %+v, want %v and %v", c.name, got, c.work*unit, c.wall*unit)
		}
	}
	if got := runWithClock(4, 1, func() time.Duration { return clock }, func(pool *parallel.Pool) { loop(pool, 4) }); got.Wall != unit+handOver {
		t.Errorf("with its handing over, a loop takes %v", got.Wall)
	}
}
