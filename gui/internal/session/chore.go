package session

import (
	"context"
	"time"

	"github.com/unwedge/unwedge/viewer/background"
)

// progressInterval is long because each report repaints the window, which takes
// a core from the work where there is no graphics card.
const progressInterval = 500 * time.Millisecond

// Activity is a short job that is under way.
type Activity struct {
	Words string
	Share float64 // that is done; 0 until the job says
}

// chore is a lane whose work the status bar names.
type chore struct {
	*background.Lane
	session  *Session
	activity Activity
}

func (s *Session) newChore() *chore { return &chore{Lane: s.pool.NewLane(), session: s} }

// start replaces the chore's task. The task may report its progress as often as it likes.
func (c *chore) start(words string, task func(ctx context.Context, progress func(share float64)) (deliver func())) {
	c.activity = Activity{Words: words}
	c.Submit(func(ctx context.Context) func() {
		reported := time.Now()
		return task(ctx, func(share float64) {
			if time.Since(reported) < progressInterval {
				return
			}
			reported = time.Now()
			c.session.pool.Post(ctx, func() {
				c.activity.Share = share
				c.session.hooks.Changed()
			})
		})
	})
}

// Activity is the most pressing of the short jobs under way, or the zero value.
func (s *Session) Activity() Activity {
	for _, c := range []*chore{s.opening, s.saving, s.projecting, s.iterating, s.parting} {
		if c.Busy() {
			return c.activity
		}
	}
	return Activity{}
}
