package worker

import (
	"context"
	"time"
)

// ProgressInterval is the least time between two reports of progress. It is long because each report
// repaints the window, which takes a core from the work where there is no graphics card.
const ProgressInterval = 500 * time.Millisecond

// Activity describes a short job that is under way.
type Activity struct {
	Words string
	Share float64 // the share that is done; 0 until the job reports one
}

// NamedLane is a lane whose work the status bar names.
type NamedLane struct {
	*Lane
	Activity Activity // describes the latest task

	changed func()
	failed  func(error)
}

// NewNamedLane adds a lane that calls changed after each task and each report of progress, and failed after an error.
func (p *Pool) NewNamedLane(changed func(), failed func(error)) *NamedLane {
	return &NamedLane{Lane: p.NewLane(), changed: changed, failed: failed}
}

// Start replaces the lane's task with work, which may report its progress as often as it likes. Unless the work was cancelled, the
// function that it returns, if any, is called on the interface's goroutine, before any error is reported.
func (l *NamedLane) Start(words string, work func(ctx context.Context, progress func(share float64)) (deliver func(), err error)) {
	l.Activity = Activity{Words: words}
	l.Submit(func(ctx context.Context) func() {
		reported := time.Now()
		deliver, err := work(ctx, func(share float64) {
			if time.Since(reported) >= ProgressInterval {
				reported = time.Now()
				l.pool.Post(ctx, func() {
					l.Activity.Share = share
					l.changed()
				})
			}
		})
		return func() {
			cancelled := ctx.Err() != nil
			if deliver != nil && !cancelled {
				deliver()
			}
			l.changed()
			if err != nil && !cancelled {
				l.failed(err)
			}
		}
	})
}
