package parallel

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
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

func TestBranchesShareTheWorkersWithoutMixingThemUp(t *testing.T) {
	for _, workers := range []int{1, 2, 7} {
		pool := New(workers)
		busy, calls := make([]atomic.Bool, workers), make([][40]int, 10)
		loops := func(branch int) {
			for count := range len(calls[branch]) {
				pool.For(count, func(worker, index int) {
					if busy[worker].Swap(true) {
						t.Errorf("worker %d runs twice at once", worker)
					}
					calls[branch][index]++
					runtime.Gosched()
					busy[worker].Store(false)
				})
			}
		}
		err := pool.Branch(len(calls)/2, func(outer int) error {
			return pool.Branch(2, func(inner int) error { loops(2*outer + inner); return nil })
		})
		for branch, counts := range calls {
			for index, n := range counts {
				if want := len(counts) - 1 - index; n != want || err != nil {
					t.Fatalf("%d workers: index %d of branch %d ran %d times, not %d, with the error %v",
						workers, index, branch, n, want, err)
				}
			}
		}
		pool.Close()
	}
}

// Each task waits for all the others, so this ends only if every worker has come to some branch's loop.
func TestFewBranchesReachEveryWorker(t *testing.T) {
	const workers, branches = 32, 4
	pool := New(workers)
	defer pool.Close()
	time.Sleep(2 * pollTime) // so that they must be woken
	var all sync.WaitGroup
	all.Add(workers)
	met := make(chan struct{})
	go func() { all.Wait(); close(met) }()
	deadline, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	err := pool.Branch(branches, func(int) error {
		pool.For(workers/branches, func(_, _ int) {
			all.Done()
			select {
			case <-met:
			case <-deadline.Done():
			}
		})
		return deadline.Err()
	})
	if err != nil {
		t.Errorf("the workers never all had a task: %v", err)
	}
}

func TestABranchsErrorAndPanicReachTheCaller(t *testing.T) {
	pool := New(3)
	defer pool.Close()
	errs := []error{nil, errors.New("first"), nil, errors.New("second")}
	if err := pool.Branch(len(errs), func(index int) error { return errs[index] }); !errors.Is(err, errs[1]) {
		t.Errorf("the branches give %v", err)
	}
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "out of ice") {
			t.Errorf("recovered %q", cause)
		}
		if err := pool.Branch(2, func(int) error { pool.For(9, func(_, _ int) {}); return errs[3] }); !errors.Is(err, errs[3]) {
			t.Errorf("after a panic, branches give %v", err)
		}
	}()
	t.Errorf("the branches returned %v", pool.Branch(5, func(int) error {
		pool.For(5, func(_, _ int) { panic("out of ice") })
		return nil
	}))
}
