package session

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
)

// Forecast is what the next run would take, or why it can't be done.
type Forecast struct {
	recon.Estimate
	Problem error

	lane *worker.Lane
	of   forecastKey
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

// follow estimates a setup's run, if that has changed. The window's own WBP comes on top of the job's memory.
func (f *Forecast) follow(setup *Setup, baseline *Layer, changed func()) {
	settings, _ := json.Marshal(setup.Settings) // Only NaN fails, which the checks refuse.
	key := forecastKey{setup.Input, setup.Mask, setup.Model, fmt.Sprint(string(settings), setup.Disagreement)}
	if key == f.of || setup.Input == nil {
		return
	}
	f.of = key
	job := setup.refiningJob()
	if setup.Model != nil {
		job.Model = setup.Model.network
	}
	f.lane.Submit(func(ctx context.Context) func() {
		letTheWindowPaint()
		estimate, err := recon.EstimateJob(job)
		if baseline != nil {
			estimate.Memory += 4 * int64(len(baseline.Volume.Data))
		}
		return func() {
			if ctx.Err() == nil {
				f.Estimate, f.Problem = estimate, err
				changed()
			}
		}
	})
}

func (f *Forecast) forget() {
	f.lane.Cancel()
	*f = Forecast{lane: f.lane}
}
