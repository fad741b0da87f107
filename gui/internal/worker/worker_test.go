package worker

import (
	"context"
	"slices"
	"strings"
	"testing"
)

// newTestPool returns a pool, and a function that serves it until it is idle.
func newTestPool(onPanic func(error)) (pool *Pool, settle func()) {
	calls := make(chan func(), 16)
	pool = NewPool(func(call func()) { calls <- call }, onPanic)
	return pool, func() {
		for !pool.Idle() {
			(<-calls)()
		}
	}
}

func TestALaneCancelsWhatRunsAndKeepsTheLatest(t *testing.T) {
	pool, settle := newTestPool(func(err error) { t.Error(err) })
	lane, delivered := pool.NewLane(), []int(nil)
	for number := range 5 {
		lane.Submit(func(ctx context.Context) func() {
			if number == 0 {
				<-ctx.Done()
			}
			return func() { delivered = append(delivered, number) }
		})
	}
	settle()
	if !slices.Equal(delivered, []int{0, 4}) {
		t.Errorf("it delivered %v", delivered)
	}
}

func TestAPanicBecomesAnError(t *testing.T) {
	var caught error
	pool, settle := newTestPool(func(err error) { caught = err })
	lane := pool.NewLane()
	lane.Submit(func(context.Context) func() { panic("a bug") })
	settle()
	if caught == nil || !strings.Contains(caught.Error(), "a bug") || lane.Busy() {
		t.Errorf("it caught %v", caught)
	}
}
