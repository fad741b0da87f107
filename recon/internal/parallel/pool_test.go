package parallel

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestEachIndexRunsOnceAndWorkersAreExclusive(t *testing.T) {
	for _, workers := range []int{1, 2, 7} {
		pool := New(workers)
		for _, count := range []int{0, 1, 5, 1000} {
			calls := make([]int, count)
			busy := make([]atomic.Bool, workers)
			pool.Ranges(count, 3, func(worker, start, end int) {
				if busy[worker].Swap(true) {
					t.Errorf("worker %d runs twice at once", worker)
				}
				for i := start; i < end; i++ {
					calls[i]++
				}
				busy[worker].Store(false)
			})
			for i, n := range calls {
				if n != 1 {
					t.Fatalf("%d workers: index %d of %d ran %d times", workers, i, count, n)
				}
			}
			time.Sleep(2 * spinTime) // so that the next loop must wake the workers
		}
		pool.Close()
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	pool := New(3)
	defer pool.Close()
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "out of ice") {
			t.Errorf("recovered %q", cause)
		}
	}()
	pool.For(50, func(_, index int) {
		if index == 17 {
			panic("out of ice")
		}
	})
}
