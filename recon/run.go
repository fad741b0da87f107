package recon

import (
	"cmp"
	"context"
	"fmt"

	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

// Run does a job, and leaves its input as it was. If ctx ends first, Run returns
// its error. The volumes never hold NaN.
func Run(ctx context.Context, job Job) (result *Result, err error) {
	defer reportPanic(&err)
	t, err := plannedTask(job)
	if err != nil {
		return nil, err
	}
	pool := parallel.New(job.Settings.Threads)
	defer pool.Close()
	return t.run(ctx, pool)
}

func plannedTask(job Job) (*task, error) {
	t, err := newTask(job)
	if err == nil {
		t.budget, err = newBudget([]*task{t}, true)
	}
	return t, err
}

func (t *task) run(ctx context.Context, pool *parallel.Pool) (result *Result, err error) {
	t.start(pool)
	switch t.job.Settings.Method {
	case MethodWBP:
		result, err = t.runWBP(ctx, t.stage(StageBackProject, 0, 1))
	case MethodSIRT:
		result, err = t.runSIRT(ctx)
	default:
		result, err = t.runDeepDeWedge(ctx)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	result.Record = t.closeRecord(result)
	return result, nil
}

// reportPanic, when deferred, turns a panic into an error. GoMLX reports failures by panicking.
func reportPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the reconstruction failed with an internal error; please report it: %v", cause)
	}
}

var filterGains = map[Filter]wbp.Filter{
	FilterRamp: wbp.Ramp, FilterIMOD: wbp.IMOD, FilterHamming: wbp.Hamming, FilterSIRTLike: wbp.SIRTLike,
}

// runWBP returns a result with the WBP in both of its places.
func (t *task) runWBP(ctx context.Context, progress func(float64)) (*Result, error) {
	filter := cmp.Or(t.job.Settings.Filter, FilterIMOD)
	findings, err := t.survey(ctx)
	if err != nil {
		return nil, err
	}
	volume, err := t.backProject(ctx, filterGains[filter], findings.Offsets, progress)
	if err != nil {
		return nil, err
	}
	if err := t.scoreBaselines(ctx, volume); err != nil {
		return nil, err
	}
	if volume, err = t.finish(ctx, volume); err != nil {
		return nil, err
	}
	label := t.label(fmt.Sprintf("WBP, %s filter", filter))
	return &Result{Volume: volume, Label: label, WBP: volume, WBPLabel: label}, nil
}

// label says how a volume was made. An MRC label holds 80 characters.
func (t *task) label(method string) string {
	if t.job.Series == nil {
		return fmt.Sprintf("Unwedge %s: %s", Version, method)
	}
	return fmt.Sprintf("Unwedge %s: %s, %d views", Version, method, len(t.kept))
}
