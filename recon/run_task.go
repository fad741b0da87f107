package recon

import (
	"context"
	"fmt"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/fit"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

// safeExponent bounds the views, as a power of two, so that sums of their squares
// neither overflow nor vanish in float32.
const safeExponent = 24

// task is a job that has passed its checks, with what every method needs.
type task struct {
	layout
	job      Job
	measured wbp.Range
	plan     plan // of DeepDeWedge
	budget   budget
	held     *heldOut // or nil

	// The rest is set by start.
	pool   *parallel.Pool
	clock  clock
	record *Record
	// views are the kept ones, divided by 2^exponent. They may be the series' own: never write to them.
	views    *mrcio.Volume
	exponent int
	findings *fit.Findings // nil until the first survey
}

// newTask checks a job, and allocates nothing large.
func newTask(job Job) (*task, error) {
	t := &task{job: job}
	err := job.Settings.Check()
	if err != nil {
		return nil, err
	}
	if t.plan, err = newPlan(job); err != nil {
		return nil, err
	}
	if job.Tomograms != nil {
		err = t.layOutTomograms()
	} else {
		err = t.layOutSeries()
	}
	if err == nil {
		t.suitPlan(&t.plan)
		err = t.checkMask()
	}
	return t, t.named(err)
}

func (t *task) layOutSeries() (err error) {
	if err := t.job.Series.check(); err != nil {
		return err
	}
	if t.layout, err = newLayout(t.job.Series, t.job.Settings); err != nil {
		return err
	}
	if t.job.Settings.HoldOut {
		if t.held, err = t.holdOut(); err != nil {
			return err
		}
	}
	t.measured = wbp.MeasuredRange(t.geometry.Angles)
	return nil
}

// named puts the input's name before an error.
func (t *task) named(err error) error {
	path := ""
	if t.job.Tomograms != nil {
		path = t.job.Tomograms.EvenPath
	} else if t.job.Series != nil {
		path = t.job.Series.StackPath
	}
	if err == nil || path == "" {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// input is the stack or the first tomogram.
func (t *task) input() *mrcio.Volume {
	if t.job.Tomograms != nil {
		return t.job.Tomograms.Even
	}
	return t.job.Series.Views
}

// start gets the task ready to work.
func (t *task) start(pool *parallel.Pool) {
	collectInTime()
	t.pool, t.clock, t.record = pool, newClock(), t.openRecord()
	if t.job.Series == nil {
		return
	}
	views := t.selectViews(t.job.Series.Views)
	if exponent := largestExponent(views.Data); exponent < -safeExponent || exponent > safeExponent {
		t.exponent = exponent
	}
	t.views = t.scaled(views)
}

// scaled returns a stack divided by 2^exponent: the stack itself, if that is 1.
func (t *task) scaled(stack *mrcio.Volume) *mrcio.Volume {
	if t.exponent == 0 {
		return stack
	}
	scaled := mrcio.NewVolume(stack.NX, stack.NY, stack.NZ)
	scaleByPowerOfTwo(scaled.Data, stack.Data, -t.exponent)
	return scaled
}

// warn tells the user, and notes the warning in the record.
func (t *task) warn(text string) {
	t.record.Warnings = append(t.record.Warnings, text)
	if t.job.OnWarning != nil {
		t.job.OnWarning(text)
	}
}

// survey finds the specimen's shape, once, and warns if it doesn't fit the thickness.
func (t *task) survey(ctx context.Context) (fit.Findings, error) {
	if t.findings != nil {
		return *t.findings, nil
	}
	return t.surveyViews(ctx, t.views)
}

func (t *task) surveyViews(ctx context.Context, views *mrcio.Volume) (fit.Findings, error) {
	field := t.geometry
	field.NX, field.ShiftX = field.Width, 0
	if !t.job.Series.FromCounts {
		field.Rays = projection.Box
	}
	findings, err := fit.Survey(ctx, t.pool, field, views)
	if err != nil {
		return findings, err
	}
	t.findings = &findings
	if findings.CutOff {
		t.warn(fmt.Sprintf("the specimen seems cut off in z: a volume thicker than %d voxels explains the views better; try a thickness of %d, or a z shift",
			t.thickness, min(maxSide, t.thickness+(t.thickness+1)/2)))
	}
	return findings, nil
}

// chooseRays returns the ray model that suits the views. A region narrower than they are is a slab.
func (t *task) chooseRays(ctx context.Context) (projection.Rays, error) {
	findings, err := t.survey(ctx)
	if t.geometry.Rays == projection.Slab {
		return projection.Slab, err
	}
	return findings.Rays, err
}

func largestExponent(values []float32) int {
	var largest uint32 // magnitudes order as their bits do
	for _, value := range values {
		largest = max(largest, math.Float32bits(value)&^(1<<31))
	}
	_, exponent := math.Frexp(float64(math.Float32frombits(largest)))
	return exponent
}

// scaleByPowerOfTwo is exact, except that it stops short of infinity.
func scaleByPowerOfTwo(dst, src []float32, exponent int) {
	factor := math.Ldexp(1, exponent)
	for i, value := range src {
		dst[i] = float32(min(max(float64(value)*factor, -math.MaxFloat32), math.MaxFloat32))
	}
}
