// Package parallel spreads loops over a fixed set of goroutines, and reports the progress of long work.
package parallel

import (
	"cmp"
	"runtime"
	"sync/atomic"
	"time"
)

// Pool shares out loops. A nil Pool runs them on the caller alone.
//
// A worker's number is a seat, which a goroutine holds while it calls a loop's body. The pool's own goroutines
// keep their seats, except while they run a branch. A caller of [Pool.For] takes a free seat.
type Pool struct {
	workers  int
	free     chan int               // the seats that nobody holds
	seats    []seat                 // only a seat's holder touches it
	loops    []atomic.Pointer[loop] // by the caller's seat
	branches atomic.Pointer[loop]
	sleepers atomic.Int32
	wake     chan struct{}
	closed   chan struct{}
}

// seat holds the state that a loop passes on to the next loop that is called from the same seat.
type seat struct {
	cursors []cursor
	indices int64 // in all loops so far
}

// New starts a pool with the given number of workers, or with one for each core if that is 0. Close it after use.
func New(workers int) *Pool {
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	pool := &Pool{
		workers: workers, free: make(chan int, workers), seats: make([]seat, workers), loops: make([]atomic.Pointer[loop], workers),
		wake: make(chan struct{}, workers), closed: make(chan struct{}),
	}
	pool.free <- 0
	for worker := 1; worker < workers; worker++ {
		go pool.serve(worker)
	}
	return pool
}

// Close ends the pool's goroutines.
func (p *Pool) Close() { close(p.closed) }

// Workers returns the number of goroutines that share a loop, including the caller.
func (p *Pool) Workers() int {
	if p == nil {
		return 1
	}
	return p.workers
}

// For calls body for each index below count, and returns when all are done. No two calls
// at one time have the same worker, even in different loops, so it can index scratch memory.
// A panic in body is raised again on the caller. Body must not use the pool.
func (p *Pool) For(count int, body func(worker, index int)) {
	if p.Workers() == 1 || count == 0 {
		for index := range count {
			body(0, index)
		}
		return
	}
	worker := <-p.free
	defer func() { p.free <- worker }()
	if count == 1 {
		body(worker, 0)
		return
	}
	s := &p.seats[worker]
	if s.cursors == nil {
		s.cursors = make([]cursor, p.workers)
	}
	l := &loop{body: body, count: count, first: s.indices, cursors: s.cursors[:min(count, p.workers)]}
	s.indices += int64(count)
	p.loops[worker].Store(l)
	p.wakeUp(count - 1)
	l.work(worker)
	for start := time.Now(); !l.isDone(); {
		pause(start)
	}
	p.loops[worker].Store(nil)
	l.raise()
}

// Ranges is For over consecutive ranges of at most size indices.
func (p *Pool) Ranges(count, size int, body func(worker, start, end int)) {
	p.For((count+size-1)/size, func(worker, index int) {
		body(worker, index*size, min(count, (index+1)*size))
	})
}

// Branch is like For, for long calls that use the pool themselves. Workers with no branch help with the
// branches' loops, so one branch's serial code overlaps with another's loops. Nested branches run one after
// another. Branch returns the error of the lowest index that failed.
func (p *Pool) Branch(count int, body func(index int) error) error {
	errs := make([]error, count)
	call := func(index int) { errs[index] = body(index) }
	l := &loop{body: func(_, index int) { call(index) }, count: count, cursors: make([]cursor, 1)}
	if p.Workers() == 1 || !p.branches.CompareAndSwap(nil, l) {
		for index := range count {
			call(index)
		}
		return cmp.Or(errs...)
	}
	p.wakeUp(count - 1)
	worker := <-p.free
	for idleSince := time.Now(); !l.isDone(); pause(idleSince) {
		if p.help(&worker) {
			idleSince = time.Now()
		}
	}
	p.free <- worker
	p.branches.Store(nil)
	l.raise()
	return cmp.Or(errs...)
}
