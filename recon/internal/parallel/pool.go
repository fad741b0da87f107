// Package parallel spreads loops over a fixed set of goroutines.
package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// A training step is hundreds of short loops, and waking a thread costs as much as
// one of them. So an idle worker polls for spinTime, and then until pollTime while
// it lets other goroutines go first. Only then does it sleep.
const (
	spinTime = 50 * time.Microsecond
	pollTime = 2 * time.Millisecond
)

// keepPolling tells whether to look for work again, without sleeping.
func keepPolling(idleSince time.Time) bool {
	idle := time.Since(idleSince)
	if idle > spinTime {
		runtime.Gosched()
	}
	return idle < pollTime
}

// Pool runs one loop at a time. A nil Pool runs loops on the caller alone.
type Pool struct {
	workers  int
	turn     sync.Mutex // held for the length of a loop
	current  atomic.Pointer[loop]
	sleepers atomic.Int32
	wake     chan struct{}
	closed   chan struct{}
}

// loop gives each worker a run of neighbouring indices, whose data tend to be in
// its cache. One that is through with its own helps with the others'.
type loop struct {
	body    func(worker, index int)
	count   int64
	taken   []atomic.Int32 // of each run
	drained atomic.Bool    // every index is taken
	done    atomic.Int64
	failure atomic.Pointer[error]
}

// New starts a pool of the given size, or of one worker a core for 0. Close it after use.
func New(workers int) *Pool {
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	pool := &Pool{workers: workers, wake: make(chan struct{}, workers), closed: make(chan struct{})}
	for worker := 1; worker < workers; worker++ {
		go pool.serve(worker)
	}
	return pool
}

// Close ends the pool's goroutines.
func (p *Pool) Close() { close(p.closed) }

// Workers is the number of goroutines that share a loop, the caller's among them.
func (p *Pool) Workers() int {
	if p == nil {
		return 1
	}
	return p.workers
}

// For calls body for each index below count, and returns when all are done. No two
// calls at one time have the same worker, so it can index scratch memory. A panic
// in body is raised again on the caller. Body must not call For on the same pool.
func (p *Pool) For(count int, body func(worker, index int)) {
	if count <= 1 || p.Workers() == 1 {
		for index := range count {
			body(0, index)
		}
		return
	}
	p.turn.Lock()
	defer p.turn.Unlock()
	work := &loop{body: body, count: int64(count), taken: make([]atomic.Int32, min(count, p.workers))}
	p.current.Store(work)
	for range min(int(p.sleepers.Load()), count-1) {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
	work.run(0)
	for start := time.Now(); work.done.Load() < work.count; {
		if !keepPolling(start) {
			time.Sleep(spinTime)
		}
	}
	p.current.Store(nil)
	if failure := work.failure.Load(); failure != nil {
		panic(*failure)
	}
}

// Ranges is For over consecutive ranges of at most size indices.
func (p *Pool) Ranges(count, size int, body func(worker, start, end int)) {
	p.For((count+size-1)/size, func(worker, index int) {
		body(worker, index*size, min(count, (index+1)*size))
	})
}

func (p *Pool) serve(worker int) {
	idleSince := time.Now()
	for {
		if work := p.pending(); work != nil {
			work.run(worker)
			idleSince = time.Now()
		} else if !keepPolling(idleSince) {
			if !p.sleep() {
				return
			}
			idleSince = time.Now()
		}
	}
}

func (p *Pool) pending() *loop {
	if work := p.current.Load(); work != nil && !work.drained.Load() {
		return work
	}
	return nil
}

// sleep waits for a loop, and returns false once the pool is closed.
func (p *Pool) sleep() bool {
	p.sleepers.Add(1)
	defer p.sleepers.Add(-1)
	if p.pending() != nil {
		return true
	}
	select {
	case <-p.wake:
		return true
	case <-p.closed:
		return false
	}
}

func (l *loop) run(worker int) {
	runs := int64(len(l.taken))
	for i := range runs {
		run := (int64(worker) + i) % runs
		start, end, taken := l.count*run/runs, l.count*(run+1)/runs, &l.taken[run]
		for start+int64(taken.Load()) < end {
			if index := start + int64(taken.Add(1)) - 1; index < end {
				l.call(worker, int(index))
			}
		}
	}
	l.drained.Store(true)
}

func (l *loop) call(worker, index int) {
	defer l.done.Add(1)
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
