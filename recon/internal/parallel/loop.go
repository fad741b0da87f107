package parallel

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// loop gives each worker a run of neighbouring indices, whose data tend to be in that worker's cache. A worker
// that has finished its own run helps with the other runs.
type loop struct {
	body    func(worker, index int)
	count   int
	first   int64    // the value of a cursor at index 0
	cursors []cursor // one for each run
	failure atomic.Pointer[error]
	drained atomic.Bool // every index is taken
	_       cacheLine   // idle workers poll what is above, and busy ones write what is below
	done    atomic.Int64
}

type cacheLine [64]byte

// cursor is the next index of a run. It keeps counting from one loop to the next. So it is never reset, it stays in
// its worker's cache, and a worker that comes late to a finished loop finds no index there.
type cursor struct {
	atomic.Int64
	_ cacheLine
}

// RunStart returns the first index of a run, when count indices are divided into the given number of runs. The longer runs come first.
func RunStart(count, runs, run int) int { return run*(count/runs) + min(run, count%runs) }

// work calls body until no index is left to take.
func (l *loop) work(worker int) {
	runs := len(l.cursors)
	for i := 0; i < runs && !l.drained.Load(); i++ {
		run := (worker + i) % runs
		start, end := l.first+int64(RunStart(l.count, runs, run)), l.first+int64(RunStart(l.count, runs, run+1))
		cursor := &l.cursors[run]
		done := int64(0)
		for seen := cursor.Load(); seen < end; seen = cursor.Load() {
			if next := max(seen, start); cursor.CompareAndSwap(seen, next+1) {
				l.call(worker, int(next-l.first))
				done++
			}
		}
		if done > 0 {
			l.done.Add(done)
		}
	}
	l.drained.CompareAndSwap(false, true)
}

func (l *loop) call(worker, index int) {
	defer func() {
		if cause := recover(); cause != nil {
			err := fmt.Errorf("%v\n%s", cause, debug.Stack())
			l.failure.CompareAndSwap(nil, &err)
		}
	}()
	if l.failure.Load() == nil {
		l.body(worker, index)
	}
}

func (l *loop) isOpen() bool { return l != nil && !l.drained.Load() }

func (l *loop) isDone() bool { return l.done.Load() == int64(l.count) }

// raise panics if any call of the body did.
func (l *loop) raise() {
	if failure := l.failure.Load(); failure != nil {
		panic(*failure)
	}
}
