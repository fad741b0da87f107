package session

import (
	"context"
	"time"

	"github.com/unwedge/unwedge/gui/internal/worker"
)

// progressInterval is long because each report repaints the window, which takes
// a core from the work where there is no graphics card.
const progressInterval = 500 * time.Millisecond

// Activity is a short job that is under way.
type Activity struct {
	Words string
	Share float64 // that is done; 0 until the job says
}

// activityLane is a lane whose work the status bar names.
type activityLane struct {
	*worker.Lane
	pool     *worker.Pool
	changed  func()
	activity Activity
}

// start replaces the lane's task. The task may report its progress as often as it likes.
func (a *activityLane) start(words string, task func(ctx context.Context, progress func(share float64)) (deliver func())) {
	a.activity = Activity{Words: words}
	a.Submit(func(ctx context.Context) func() {
		reported := time.Now()
		return task(ctx, func(share float64) {
			if time.Since(reported) < progressInterval {
				return
			}
			reported = time.Now()
			a.pool.Post(ctx, func() {
				a.activity.Share = share
				a.changed()
			})
		})
	})
}

// Activity is the most pressing of the short jobs under way, or the zero value.
func (s *Session) Activity() Activity {
	for _, a := range []*activityLane{
		s.Open.lane, s.Exports.lane, s.baselines.projecting, s.baselines.iterating, s.Overview.lane,
		s.Parts.lane, s.Strengths.lane, s.Points.lane, s.Checks.loading, s.Checks.measuring,
	} {
		if a.Busy() {
			return a.activity
		}
	}
	return Activity{}
}
