package recon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

// Run does a job, and leaves its series as it was. If ctx ends first, Run returns
// its error. The volumes never hold NaN.
func Run(ctx context.Context, job Job) (result *Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, fmt.Errorf("the reconstruction failed with an internal error; please report it: %v", cause)
		}
	}()
	work, err := newTask(job)
	if err != nil {
		return nil, err
	}
	defer work.pool.Close()
	switch job.Settings.Method {
	case MethodWBP:
		result, err = work.runWBP(ctx, work.stage(StageBackProject, 0, 1))
	case MethodSIRT:
		result, err = work.runSIRT(ctx)
	default:
		err = errors.New("this build has no DeepDeWedge; choose the method wbp")
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return result, nil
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
	plan := wbp.New(t.pool, t.geometry, filterGains[filter], t.measured)
	plan.Offsets = findings.Offsets
	volume, err := plan.Reconstruct(ctx, t.views, progress)
	if err != nil {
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
	return fmt.Sprintf("Unwedge %s: %s, %d views", Version, method, len(t.kept))
}

// stage reports that a stage begins, which spans the given shares of the job. It
// returns the function that reports how much of the stage is done.
func (t *task) stage(stage Stage, from, to float64) func(done float64) {
	report := func(done float64) {
		if t.job.OnProgress == nil {
			return
		}
		progress := Progress{Stage: stage, Fraction: from + (to-from)*done}
		if progress.Fraction > 0.02 {
			progress.Remaining = time.Duration(float64(time.Since(t.started)) * (1/progress.Fraction - 1))
		}
		t.job.OnProgress(progress)
	}
	report(0)
	return report
}

// finish turns a working volume into one for the user: in the views' own units,
// cut at the X-axis tilt, and with its voxel size and origin. It uses up its argument.
func (t *task) finish(ctx context.Context, volume *mrcio.Volume) (*mrcio.Volume, error) {
	if t.slant.Degrees != 0 {
		var err error
		if volume, err = t.slant.Cut(ctx, t.pool, volume); err != nil {
			return nil, err
		}
	}
	if t.exponent != 0 {
		scaleByPowerOfTwo(volume.Data, volume.Data, t.exponent)
	}
	source := t.job.Series.Views
	volume.VoxelSize = source.VoxelSize
	return volume, nil
}
