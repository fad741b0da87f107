package gui

import (
	"context"
	"time"
)

// repeater makes a change at intervals while it runs.
type repeater struct {
	w        *window
	interval time.Duration
	change   func()
	stop     context.CancelFunc // non-nil while running
}

func (w *window) newRepeater(interval time.Duration, change func()) *repeater {
	return &repeater{w: w, interval: interval, change: change}
}

func (r *repeater) run(wanted bool) {
	switch {
	case wanted && r.stop == nil:
		var ctx context.Context
		ctx, r.stop = context.WithCancel(context.Background())
		r.schedule(ctx)
	case !wanted && r.stop != nil:
		r.stop()
		r.stop = nil
	}
}

// schedule sets each timer only after the last change was made, so none pile up.
func (r *repeater) schedule(ctx context.Context) {
	time.AfterFunc(r.interval, func() {
		r.w.pool.Post(ctx, func() {
			r.change()
			r.w.sync()
			r.schedule(ctx)
		})
	})
}
