// Package worker runs work off the user interface's goroutine, and hands
// the results back to it. Except for [Pool.Post], everything here is called on
// that goroutine.
package worker

import (
	"context"
	"fmt"
	"log"
	"runtime/debug"
	"sync"
)

// Task works on a goroutine of its own. The function that it returns, if any,
// is called on the interface's goroutine, even if the context was cancelled.
type Task func(context.Context) (deliver func())

// Pool holds the lanes of one window.
type Pool struct {
	do      func(func())
	onPanic func(error)

	context context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	busy    int // the number of lanes that are busy
}

// NewPool returns a pool. Do queues a function for the interface's goroutine,
// and onPanic is called there when a task panics.
func NewPool(do func(func()), onPanic func(error)) *Pool {
	pool := &Pool{do: do, onPanic: onPanic}
	pool.context, pool.cancel = context.WithCancel(context.Background())
	return pool
}

// Post queues a function for the interface's goroutine, from any goroutine. It
// is dropped if, by its turn, ctx has ended or the pool has closed.
func (p *Pool) Post(ctx context.Context, call func()) {
	wanted := func() bool { return ctx.Err() == nil && p.context.Err() == nil }
	if !wanted() {
		return
	}
	p.do(func() {
		if wanted() {
			call()
		}
	})
}

// Idle reports whether every task has been delivered.
func (p *Pool) Idle() bool { return p.busy == 0 }

// Close cancels all tasks and drops their results. The channel closes when the
// last has returned.
func (p *Pool) Close() <-chan struct{} {
	p.cancel()
	done := make(chan struct{})
	go func() {
		p.running.Wait()
		close(done)
	}()
	return done
}

// Lane runs one task at a time, and keeps only the latest of those that wait.
type Lane struct {
	pool    *Pool
	waiting Task
	cancel  context.CancelFunc // non-nil while a task runs
}

// NewLane adds a lane.
func (p *Pool) NewLane() *Lane { return &Lane{pool: p} }

// Busy reports whether a task is running.
func (l *Lane) Busy() bool { return l.cancel != nil }

// Pending reports whether a task is running or waiting.
func (l *Lane) Pending() bool { return l.Busy() || l.waiting != nil }

// Cancel ends the running task's context and forgets the waiting task.
func (l *Lane) Cancel() {
	l.waiting = nil
	if l.cancel != nil {
		l.cancel()
	}
}

// Submit cancels the running task, and starts this one when that has returned.
func (l *Lane) Submit(task Task) {
	l.Cancel()
	l.waiting = task
	l.startWaiting()
}

func (l *Lane) startWaiting() {
	task := l.waiting
	pool := l.pool
	if task == nil || l.Busy() || pool.context.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(pool.context)
	l.waiting = nil
	l.cancel = cancel
	pool.busy++
	pool.running.Go(func() {
		deliver, err := pool.run(ctx, task)
		pool.Post(pool.context, func() {
			defer cancel()
			l.cancel = nil
			pool.busy--
			if err != nil {
				pool.onPanic(err)
			} else if deliver != nil {
				deliver()
			}
			l.startWaiting()
		})
	})
}

func (p *Pool) run(ctx context.Context, task Task) (deliver func(), err error) {
	defer Recover(&err, "this step")
	return task(ctx), nil
}

// Recover logs a panic and turns it into an error that names the work. It must be deferred.
func Recover(err *error, work string) {
	if cause := recover(); cause != nil {
		log.Printf("panic in a background task: %v\n%s", cause, debug.Stack())
		*err = fmt.Errorf("an internal error stopped %s: %v", work, cause)
	}
}
