// Package align brings the views of a tilt series into register, by matching each against projections of the others.
//
// It takes the specimen for a slab or for a round object, which is fast and fixes each view among its
// neighbours. It then takes out the views' drift by evidence that assumes no shape: an object's mass, the focus
// of a volume, and gold beads.
package align

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// ErrNoMatch says that the views show too little in common to be aligned.
var ErrNoMatch = errors.New("most of its views match none of their neighbours")

// ErrNoAxis says that the views fit any direction of the tilt axis.
var ErrNoAxis = errors.New("its specimen looks alike from every side, so the views don't show the tilt axis")

// Series is what is to be aligned.
type Series struct {
	Stack    *mrcio.Volume // linear in mass, or nearly so
	Angles   []float64     // degrees
	Excluded []int         // views that take no part
}

// Axis is what is known of the tilt axis.
type Axis struct {
	// Degrees are from y. Nothing in the views tells an axis from its opposite, so the one nearer to this is taken.
	Degrees float64
	Trust   Trust
}

// Trust is how far an [Axis] is believed.
type Trust int

// The degrees of trust.
const (
	Unknown   Trust = iota
	Suggested       // by the views, and it stands as a likely one does; but of it and its opposite, the one nearer to y is taken
	Likely          // it stands unless another is plainly better
	Certain         // it is only refined
)

// isHint reports whether the axis stands unless another is plainly better.
func (a Axis) isHint() bool { return a.Trust == Suggested || a.Trust == Likely }

type aligner struct {
	ctx      context.Context
	series   Series
	model    *Model
	views    *Views
	freedom  Freedom
	leftOut  []View
	spread   float64
	progress parallel.Progress
	done     float64

	// These say what kind of specimen it is.
	filling       float64 // the share of the field that holds it
	roundness     float64 // how alike neighbours are with no stretch, over how alike they are with a slab's
	isFilamentous bool    // nothing fixes the views along its filaments

	level      int // of binning
	comparison *Comparison
	evidence   *Evidence // of the model, at that level

	// Of each of the model's views, in the stack's pixels: how far its parts lie from where its neighbours
	// put them, and how far it may have drifted together with those.
	misfits, drifts []float64
	tracks          []Track
}

// Fine aligns raw views, with the tilt axis through the middle of the specimen.
func Fine(ctx context.Context, pool *parallel.Pool, series Series, axis Axis, progress parallel.Progress) (*Alignment, error) {
	a, err := newAligner(ctx, pool, series, nil, true, progress)
	if err != nil {
		return nil, err
	}
	if err := a.start(axis); err != nil {
		return nil, err
	}
	if err := a.finish(); err != nil {
		return nil, err
	}
	if err := a.removeDrift(); err != nil {
		return nil, err
	}
	a.model.MoveOrigin(0, 0, a.model.Depth)
	if axis.Trust == Suggested {
		axis.Degrees = 0
	}
	a.model.TurnAxisTowards(axis.Degrees)
	return a.result(), a.advance(1)
}

// Coarse runs only the first stage of [Fine], about an axis that is given in degrees, and returns one transform for each view
// of the stack. It takes the best match of every view, however weak, and errors add up from the view at the lowest tilt.
func Coarse(ctx context.Context, pool *parallel.Pool, series Series, axis float64, progress parallel.Progress) ([]mrcio.Transform, error) {
	stack := series.Stack
	transforms := slices.Repeat([]mrcio.Transform{mrcio.AxisTransform(axis)}, stack.NZ)
	model := NewModel(stack, series.Angles, nil, series.Excluded)
	if min(stack.NX, stack.NY) < leastCoarseSide || len(model.Views) < 2 {
		return transforms, ctx.Err()
	}
	a := &aligner{ctx: ctx, series: series, model: model, views: NewViews(pool, stack, model, 2, true), progress: progress}
	pairs, err := a.matchPairs(Axis{axis, Certain})
	if err != nil {
		return nil, err
	}
	shifts := largestGroup(pairs, len(model.Views), math.Inf(-1))
	byTilt := func(a, b View) int { return cmp.Compare(math.Abs(a.Angle), math.Abs(b.Angle)) }
	origin := shifts[slices.Index(model.Views, slices.MinFunc(model.Views, byTilt))]
	for i, shift := range shifts {
		shifts[i] = [2]float64{shift[0] - origin[0], shift[1] - origin[1]}
	}
	model.shiftOnSlab(shifts)
	for _, view := range model.Views {
		transforms[view.Index] = model.Transform(&view)
	}
	return transforms, a.advance(1)
}

// Refine improves an alignment, and leaves the specimen where that has it. The transforms are nil for views that are aligned.
func Refine(ctx context.Context, pool *parallel.Pool, series Series, transforms []mrcio.Transform, progress parallel.Progress) (*Alignment, error) {
	a, err := newAligner(ctx, pool, series, transforms, transforms != nil, progress)
	if err != nil {
		return nil, err
	}
	if err := a.start(Axis{Trust: Certain}); err != nil {
		return nil, err
	}
	if err := a.finish(); err != nil {
		return nil, err
	}
	a.returnToBase()
	a.holdToBase(a.comparison.Measure(a.model))
	a.evidence = a.comparison.Measure(a.model)
	if err := a.removeDrift(); err != nil {
		return nil, err
	}
	a.returnToBase()
	return a.result(), a.advance(1)
}

func (a *aligner) clone() *aligner {
	clone := *a
	clone.model, clone.leftOut = a.model.Clone(), slices.Clone(a.leftOut)
	return &clone
}

func newAligner(ctx context.Context, pool *parallel.Pool, series Series, transforms []mrcio.Transform, asTaken bool, progress parallel.Progress) (*aligner, error) {
	stack := series.Stack
	a := &aligner{ctx: ctx, series: series, model: NewModel(stack, series.Angles, transforms, series.Excluded), progress: progress}
	if err := Check(stack.NX, stack.NY, len(a.model.Views)); err != nil {
		return nil, err
	}
	a.views = NewViews(pool, stack, a.model, math.MaxInt, asTaken)
	return a, a.advance(0.05)
}

// advance takes a share of what remains, since the views decide how much work there is.
func (a *aligner) advance(share float64) error {
	a.done = math.Min(1, a.done+share*(1-a.done))
	a.progress.Report(a.done)
	return a.ctx.Err()
}

// leaveOut drops the model's views that are chosen by their place in it, and tells whether there were any.
func (a *aligner) leaveOut(chosen func(i int) bool) (bool, error) {
	var kept []View
	before := len(a.leftOut)
	for i, view := range a.model.Views {
		if chosen(i) {
			a.leftOut = append(a.leftOut, view)
		} else {
			kept = append(kept, view)
		}
	}
	a.model.Views = kept
	if len(kept) < max(LeastViews, len(a.leftOut)) {
		return true, ErrNoMatch
	}
	return len(a.leftOut) > before, nil
}
