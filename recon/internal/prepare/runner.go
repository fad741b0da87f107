// Package prepare turns a stack as the microscope saved it into views that can be
// back-projected: repaired, binned, linear in mass, and aligned. It tests what the files
// say against the views.
//
// Stacks are [view][y][x]. Positions are about the centre (n-1)/2 of each axis.
package prepare

import (
	"cmp"
	"context"
	"sync"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Runner spreads each step's views over a pool. Its zero value works on the caller alone.
type Runner struct {
	Context  context.Context // may be nil
	Pool     *parallel.Pool
	Progress parallel.Progress // of the current step
}

// Part returns the runner for a step that spans the given shares of the work.
func (r Runner) Part(from, to float64) Runner {
	r.Progress = r.Progress.Part(from, to)
	return r
}

func (r Runner) interruption() error { return cmp.Or(r.Context, context.Background()).Err() }

// each calls work for every view, and stops at the first error.
func (r Runner) each(views int, work func(worker, view int) error) error {
	var mutex sync.Mutex
	var failure error
	done := 0
	r.Pool.For(views, func(worker, view int) {
		mutex.Lock()
		failure = cmp.Or(failure, r.interruption())
		stopped := failure != nil
		mutex.Unlock()
		if stopped {
			return
		}
		err := work(worker, view)
		mutex.Lock()
		defer mutex.Unlock()
		if failure == nil {
			failure = err
		}
		done++
		r.Progress.Report(float64(done) / float64(views))
	})
	return failure
}
