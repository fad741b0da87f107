package recon

import (
	"context"
	"fmt"
	"math"
	"time"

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
	pool     *parallel.Pool
	started  time.Time
	measured wbp.Range

	// views are the kept ones, divided by 2^exponent. They may be the series' own: never write to them.
	views    *mrcio.Volume
	exponent int

	findings *fit.Findings // nil until the first survey
}

// newTask checks a job before anything large is allocated. Close the task's pool after use.
func newTask(job Job) (*task, error) {
	t := &task{job: job, started: time.Now()}
	if err := job.Settings.Check(); err != nil {
		return nil, err
	}
	err := job.Series.check()
	if err == nil {
		t.layout, err = newLayout(job.Series, job.Settings)
	}
	if err != nil {
		if job.Series != nil && job.Series.StackPath != "" {
			err = fmt.Errorf("%s: %w", job.Series.StackPath, err)
		}
		return nil, err
	}
	t.measured = wbp.MeasuredRange(t.geometry.Angles)
	t.views = t.selectViews(job.Series.Views)
	if exponent := largestExponent(t.views.Data); exponent < -safeExponent || exponent > safeExponent {
		scaled := mrcio.NewVolume(t.views.NX, t.views.NY, t.views.NZ)
		scaleByPowerOfTwo(scaled.Data, t.views.Data, -exponent)
		t.views, t.exponent = scaled, exponent
	}
	t.pool = parallel.New(job.Settings.Threads)
	return t, nil
}

// survey finds the specimen's shape, once, and warns if it doesn't fit the thickness.
func (t *task) survey(ctx context.Context) (fit.Findings, error) {
	if t.findings != nil {
		return *t.findings, nil
	}
	field := t.geometry
	field.NX, field.ShiftX = field.Width, 0
	if !t.job.Series.FromCounts {
		field.Rays = projection.Box
	}
	findings, err := fit.Survey(ctx, t.pool, field, t.views)
	if err != nil {
		return findings, err
	}
	t.findings = &findings
	if findings.CutOff && t.job.OnWarning != nil {
		t.job.OnWarning(fmt.Sprintf("the specimen seems cut off in z: a volume thicker than %d voxels explains the views better; try a thickness of %d, or a z shift",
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
