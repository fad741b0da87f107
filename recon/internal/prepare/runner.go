// Package prepare turns a stack as the microscope saved it into views that can be back-projected: repaired, binned,
// linear in mass, and aligned. Before it loads them, it tests what the files say against small copies of the views.
// It loads and tests half-set tomograms and masks too. Start reading at [Runner.Load].
//
// Stacks are [view][y][x]. Positions are measured from the centre (n-1)/2 of each axis.
package prepare

import (
	"cmp"
	"context"
	"sync"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Runner spreads each step's views over a pool. Its zero value works on the calling goroutine alone.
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

// step returns the runner for one of count equal steps.
func (r Runner) step(index, count int) Runner {
	r.Progress = r.Progress.Step(index, count)
	return r
}

func (r Runner) interruption() error { return cmp.Or(r.Context, context.Background()).Err() }

// each calls work for every view, unless the context ends first, in which case it returns the context's error.
func (r Runner) each(views int, work func(worker, view int)) error {
	var mutex sync.Mutex
	done := 0
	r.Pool.For(views, func(worker, view int) {
		if r.interruption() != nil {
			return
		}
		work(worker, view)
		mutex.Lock()
		defer mutex.Unlock()
		done++
		r.Progress.Report(float64(done) / float64(views))
	})
	return r.interruption()
}
