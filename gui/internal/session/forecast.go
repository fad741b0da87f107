package session

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
)

// Forecast holds the time and memory that the next run would take, or the reason why it can't run.
type Forecast struct {
	recon.Estimate
	Problem error

	lane *worker.Lane
	of   forecastKey
}

// forecastKey holds everything that a forecast depends on.
type forecastKey struct {
	input    *Input
	mask     [3]int // its shape
	model    *Model
	settings string
}

// follow estimates the next run again if its setup has changed. It adds the memory of the window's own WBP.
func (f *Forecast) follow(setup *Setup, baseline *Layer, changed func()) {
	settings, _ := json.Marshal(setup.Settings) // Only NaN can fail here, and the settings' checks refuse NaN.
	key := forecastKey{setup.Input, setup.Mask.shape(), setup.Model, fmt.Sprint(string(settings), setup.Disagreement)}
	if key == f.of || setup.Input == nil {
		return
	}
	f.of = key
	job := setup.refiningJob()
	if setup.Model != nil {
		job.Model = setup.Model.network
	}
	mask := setup.Mask
	f.lane.Submit(func(ctx context.Context) func() {
		job.Mask = mask.volume()
		estimate, err := recon.EstimateJob(job)
		if baseline != nil {
			estimate.Memory += 4 * int64(len(baseline.Volume.Data))
		}
		return func() {
			if ctx.Err() == nil {
				f.Estimate = estimate
				f.Problem = err
				changed()
			}
		}
	})
}

func (f *Forecast) forget() {
	f.lane.Cancel()
	*f = Forecast{lane: f.lane}
}
