// Package prepare turns a stack as the microscope saved it into views that can be
// back-projected: repaired, binned, linear in mass, and aligned.
//
// Stacks are [view][y][x]. Positions are about the centre (n-1)/2 of each axis.
package prepare

import (
	"sync"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Runner spreads each step's views over a pool. Its zero value works on the caller alone.
type Runner struct {
	Pool        *parallel.Pool
	OnProgress  func(fraction float64) // of the current step; calls come one at a time
	Interrupted func() error
}

// each calls work for every view, and stops at the first error.
func (r Runner) each(views int, work func(worker, view int) error) error {
	var mutex sync.Mutex
	var failure error
	done := 0
	r.Pool.For(views, func(worker, view int) {
		mutex.Lock()
		if failure == nil && r.Interrupted != nil {
			failure = r.Interrupted()
		}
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
		if done++; r.OnProgress != nil {
			r.OnProgress(float64(done) / float64(views))
		}
	})
	return failure
}
