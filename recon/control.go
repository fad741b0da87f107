package recon

import (
	"context"
	"sync"
)

// Control steers a running [Job] from any goroutine. The zero value is ready to
// use, and serves one job. To abandon a job, cancel its context instead.
type Control struct {
	mutex    sync.Mutex
	resumed  chan struct{} // non-nil while paused
	finished bool
}

// Pause holds the job at its next step, using no CPU, until Resume or Finish.
func (c *Control) Pause() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.resumed == nil && !c.finished {
		c.resumed = make(chan struct{})
	}
}

// Resume undoes Pause.
func (c *Control) Resume() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.resumed != nil {
		close(c.resumed)
		c.resumed = nil
	}
}

// Finish ends training early. The job still applies the network, fits to the
// views and returns a result.
func (c *Control) Finish() {
	c.mutex.Lock()
	c.finished = true
	c.mutex.Unlock()
	c.Resume()
}

// await blocks while the job is paused, and tells whether Finish was called.
func (c *Control) await(ctx context.Context) (finished bool) {
	if c == nil {
		return false
	}
	c.mutex.Lock()
	resumed := c.resumed
	c.mutex.Unlock()
	if resumed != nil {
		select {
		case <-resumed:
		case <-ctx.Done():
		}
	}
	return c.isFinished()
}

func (c *Control) isFinished() bool {
	if c == nil {
		return false
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.finished
}
