package recon

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/background"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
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
	// occlusions are already filled in the views.
	occlusions *background.Occlusions
	findings   *leastsquares.Findings // nil until the first survey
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
	t.pool, t.clock, t.record = pool, newClock(), t.openRecord()
	if t.job.Series == nil {
		return
	}
	views := t.selectViews(t.job.Series.Views)
	if exponent := largestExponent(views.Data); exponent < -safeExponent || exponent > safeExponent {
		t.exponent = exponent
	}
	views = t.scaled(views)
	t.occlusions = background.FindOcclusions(pool, views, t.geometry.Angles)
	t.views = t.occlusions.Filled(pool, views)
	for i, view := range t.kept {
		if share := t.occlusions.Share(i); share > 0 {
			t.record.Occluded = append(t.record.Occluded, evidence.OccludedView{View: view, Share: share})
		}
	}
}

// wholeStack is all of the series' views, scaled, and with the occlusions of those in use filled.
func (t *task) wholeStack() *mrcio.Volume {
	stack := t.scaled(t.job.Series.Views)
	if t.occlusions == nil {
		return stack
	}
	kept := projection.SelectViews(stack, t.kept)
	kept, stack = background.FindOcclusions(t.pool, kept, t.geometry.Angles).Filled(t.pool, kept), grid.Copy(stack)
	for i, view := range t.kept {
		copy(stack.Section(view), kept.Section(i))
	}
	return stack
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
func (t *task) survey(ctx context.Context) (leastsquares.Findings, error) {
	if t.findings != nil {
		return *t.findings, nil
	}
	return t.surveyViews(ctx, t.views)
}

func (t *task) surveyViews(ctx context.Context, views *mrcio.Volume) (leastsquares.Findings, error) {
	field := t.geometry
	field.NX, field.ShiftX = field.Width, 0
	if !t.job.Series.FromCounts {
		field.Rays = projection.Box
	}
	findings, err := leastsquares.Survey(ctx, t.pool, field, views)
	if err != nil {
		return findings, err
	}
	t.findings = &findings
	// DeepDeWedge finds the extent itself, once it has taken frost out of the views.
	if !findings.CutOff || t.usesNetwork() && t.fitsToViews() {
		return findings, nil
	}
	extent, err := background.FindExtent(ctx, t.pool, projection.Views{Geometry: field, Stack: views}, t.occlusions)
	if err == nil {
		t.warnOfExtent(extent)
	}
	return findings, err
}

// warnOfExtent tells views that reach past the box from views that agree with no volume at all.
func (t *task) warnOfExtent(extent background.Extent) {
	switch {
	case extent.Disagrees():
		t.warn(t.named(errors.New("the views' detail hardly agrees from one tilt to the next; if they aren't mostly noise, check their alignment, the tilt axis and the angles")).Error())
	case extent.Margin > 0:
		t.warn(fmt.Sprintf("the specimen seems cut off in z: the views show detail above or below the %d voxels; to see all of it, try a thickness of %d, or a z shift",
			t.thickness, min(maxSide, t.thickness+2*extent.Margin)))
	}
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
