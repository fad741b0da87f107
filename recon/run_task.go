package recon

import (
	"fmt"
	"math"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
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
