package session

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/unwedge/unwedge/recon"
)

// Forecast is what the next run would take, or why it can't be done.
type Forecast struct {
	recon.Estimate
	Problem error
}

// forecastKey is all that a forecast depends on.
type forecastKey struct {
	input    *Input
	mask     *Mask
	model    *Model
	settings string
}

// letTheWindowPaint delays the first estimate, which times the machine, until the
// first slices are up. With no graphics card, painting them takes every core.
var letTheWindowPaint = sync.OnceFunc(func() { time.Sleep(time.Second) })

// forecast brings the forecast up to date, if what it is of has changed.
func (s *Session) forecast() {
	key := forecastKey{s.Input, s.Mask, s.Model, fmt.Sprint(s.Settings, s.Disagreement)}
	// The first estimate times the machine, which the WBP would slow.
	if key == s.forecasted || s.projecting.Busy() && s.Input != nil {
		return
	}
	if s.forecasted = key; s.Input == nil {
		s.forecasting.Cancel()
		return
	}
	job := s.refiningJob()
	if s.Model != nil {
		job.Model = s.Model.network
	}
	var held int64 // The window's own WBP comes on top of the job's.
	if baseline := s.Baseline(); baseline != nil {
		held = 4 * int64(len(baseline.Volume.Data))
	}
	s.forecasting.Submit(func(ctx context.Context) func() {
		letTheWindowPaint()
		estimate, err := recon.EstimateJob(job)
		estimate.Memory += held
		return func() {
			if ctx.Err() == nil {
				s.Forecast = Forecast{Estimate: estimate, Problem: err}
				s.hooks.Changed()
			}
		}
	})
}
