package recon

import "time"

// clock times a job's stages.
type clock struct {
	started, stageStarted time.Time
	stage                 Stage
	seconds               map[Stage]float64
	paused                time.Duration
}

func newClock() clock { return clock{started: time.Now(), seconds: map[Stage]float64{}} }

// enter ends the current stage. The empty stage isn't timed.
func (c *clock) enter(stage Stage) {
	if c.stage != "" {
		c.seconds[c.stage] += time.Since(c.stageStarted).Seconds()
	}
	c.stage, c.stageStarted = stage, time.Now()
}

// stage reports that a stage begins, which spans the given shares of the job. It
// returns the function that reports how much of the stage is done.
func (t *task) stage(stage Stage, from, to float64) func(done float64) {
	t.clock.enter(stage)
	report := func(done float64) {
		if t.job.OnProgress == nil {
			return
		}
		progress := Progress{Stage: stage, Fraction: min(1, from+(to-from)*done)}
		if progress.Fraction > 0.02 {
			progress.Remaining = time.Duration(float64(time.Since(t.clock.started)-t.clock.paused) * (1/progress.Fraction - 1))
		}
		t.job.OnProgress(progress)
	}
	report(0)
	return report
}

// budgetedStage is a stage whose share of the job follows from its expected time.
func (t *task) budgetedStage(stage Stage) func(done float64) {
	from, to := t.budget.span(stage)
	return t.stage(stage, from, to)
}

// partOf returns the function that reports on a part of a stage.
func partOf(progress func(float64), from, to float64) func(float64) {
	return func(done float64) { progress(from + (to-from)*done) }
}
