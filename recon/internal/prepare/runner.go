// Package prepare turns a stack as the microscope saved it into views that can be
// back-projected: repaired, binned, linear in mass, and aligned. It tests what the files
// say against the views.
//
// Stacks are [view][y][x]. Positions are about the centre (n-1)/2 of each axis.
package prepare

import (
	"cmp"
	"sync"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Runner spreads each step's views over a pool. Its zero value works on the caller alone.
type Runner struct {
	Pool        *parallel.Pool
	OnProgress  func(fraction float64) // of the current step; calls come one at a time
	Interrupted func() error
}

// Part reports a step's progress as a part of the whole.
func (r Runner) Part(from, to float64) Runner {
	if report := r.OnProgress; report != nil {
		r.OnProgress = func(fraction float64) { report(min(to, from+fraction*(to-from))) }
	}
	return r
}

// Report tells of the share of a step that is done, and returns any interruption.
func (r Runner) Report(fraction float64) error {
	if r.OnProgress != nil {
		r.OnProgress(fraction)
	}
	return r.interruption()
}

func (r Runner) interruption() error {
	if r.Interrupted == nil {
		return nil
	}
	return r.Interrupted()
}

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
		if r.OnProgress != nil {
			r.OnProgress(float64(done) / float64(views))
		}
	})
	return failure
}
