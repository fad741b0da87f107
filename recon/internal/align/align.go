// Package align brings the views of a tilt series into register, and finds the slab that holds the specimen.
//
// An alignment has three stages. The first correlates whole views with their neighbours, which gives the tilt axis and
// rough shifts (pairs.go). [Coarse] stops there.
//
// The second compares each view with its prediction from the other views, and fits a geometric model to the local shifts
// between the two (comparison.go, match.go). It takes the specimen for a slab or for a round object. That is fast and
// fixes each view among its neighbours, but a specimen of another shape makes the views drift together.
//
// The third removes that drift by evidence that assumes no shape: the mass of an isolated object, the sharpness of a
// back-projection, and gold beads (drift.go).
//
// [FindPosition] applies the same comparison and back-projection to aligned views, to find the specimen's faces.
//
// Unless a comment says otherwise, lengths are in the stack's pixels, positions count from the centre of a view or of
// the specimen, and angles are in degrees. An aligned view has u across the tilt axis and v along it. A deviation is
// a standard deviation.
package align

import (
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

// Series is a tilt series that is to be aligned.
type Series struct {
	Stack    *mrcio.Volume // linear in mass, or nearly so
	Angles   []float64     // degrees
	Excluded []int         // views that take no part
}

// Axis is what is known of the tilt axis.
type Axis struct {
	// Degrees is the axis's angle from y. The views fit an axis and its opposite equally well, so the one nearer to this is taken.
	Degrees float64
	Trust   Trust
}

// Trust says how far an [Axis] is believed.
type Trust int

// The degrees of trust.
const (
	Unknown   Trust = iota
	Suggested       // the views suggest it; it is treated as Likely, but is reversed if that brings it nearer to y
	Likely          // it is kept unless another axis fits clearly better
	Certain         // it is only refined
)

// mayBeOverruled reports whether the axis is kept only as long as no other fits clearly better.
func (a Axis) mayBeOverruled() bool { return a.Trust == Suggested || a.Trust == Likely }

// pace reports the progress of an alignment, whose total work depends on the views and is not known in advance.
type pace struct {
	ctx      context.Context
	progress parallel.Progress
	done     float64
}

// advance counts a share of the remaining work as done, and returns the context's error.
func (p *pace) advance(share float64) error {
	p.done = math.Min(1, p.done+share*(1-p.done))
	p.progress.Report(p.done)
	return p.ctx.Err()
}

// aligner fits a model to the views by matching them with their neighbours.
type aligner struct {
	*pace
	series  Series
	views   *pyramid
	model   *tiltModel
	freedom termFreedom
	leftOut []int   // indices in the stack of the views that match no others
	spread  float64 // see [Alignment.Spread]

	// These describe the specimen's shape.
	filling       float64 // the share of the field that holds the specimen
	roundness     float64 // the likeness of unstretched neighbours, divided by that of neighbours stretched as for a slab
	isFilamentous bool    // whether it looks alike all along one direction

	level      int // of the pyramid, at which the views are being matched
	comparison *comparison
	measured   *measurement // of the current model, at that level
}

// newAligner returns an aligner that starts from the given transforms, which may be nil.
func newAligner(ctx context.Context, series Series, transforms []mrcio.Transform, progress parallel.Progress) *aligner {
	model := newModel(series.Stack, series.Angles, transforms, series.Excluded)
	return &aligner{pace: &pace{ctx: ctx, progress: progress}, series: series, model: model}
}

// Fine aligns raw views, and puts the tilt axis through the middle of the specimen.
func Fine(ctx context.Context, pool *parallel.Pool, series Series, axis Axis, progress parallel.Progress) (*Alignment, error) {
	a := newAligner(ctx, series, nil, progress)
	if err := a.match(pool, axis, true); err != nil {
		return nil, err
	}
	d := a.newDrift()
	if err := d.remove(); err != nil {
		return nil, err
	}
	a.model.moveOrigin(0, 0, a.model.depth)
	if axis.Trust == Suggested {
		axis.Degrees = 0
	}
	a.model.turnAxisTowards(axis.Degrees)
	return a.result(d), a.advance(1)
}

// Coarse runs only the first stage of [Fine], about an axis that is given in degrees, and returns one transform for each view
// of the stack. It takes the best match of every view, however weak, and errors add up from the view at the lowest tilt.
func Coarse(ctx context.Context, pool *parallel.Pool, series Series, axis float64, progress parallel.Progress) ([]mrcio.Transform, error) {
	stack := series.Stack
	transforms := slices.Repeat([]mrcio.Transform{mrcio.AxisTransform(axis)}, stack.NZ)
	a := newAligner(ctx, series, nil, progress)
	model := a.model
	if min(stack.NX, stack.NY) < leastCoarseSide || len(model.views) < 2 {
		return transforms, ctx.Err()
	}
	a.views = newPyramid(pool, stack, model, pairLevels, true)
	pairs, err := a.matchPairs(Axis{axis, Certain})
	if err != nil {
		return nil, err
	}
	shifts := largestGroup(pairs, len(model.views), math.Inf(-1))
	origin := shifts[model.leastTilted(func(view *tiltView) float64 { return view.angle })]
	for i, shift := range shifts {
		shifts[i] = [2]float64{shift[0] - origin[0], shift[1] - origin[1]}
	}
	model.shiftOnSlab(shifts)
	for _, view := range model.views {
		transforms[view.index] = model.transform(&view)
	}
	return transforms, a.advance(1)
}

// Refine improves the alignment that the transforms give, and leaves the specimen where they put it.
// The transforms are nil for views that are already aligned.
func Refine(
	ctx context.Context, pool *parallel.Pool, series Series, transforms []mrcio.Transform, progress parallel.Progress,
) (*Alignment, error) {
	a := newAligner(ctx, series, transforms, progress)
	if err := a.match(pool, Axis{Trust: Certain}, transforms != nil); err != nil {
		return nil, err
	}
	a.model.returnToBase()
	a.holdToBase()
	d := a.newDrift()
	if err := d.remove(); err != nil {
		return nil, err
	}
	a.model.returnToBase()
	return a.result(d), a.advance(1)
}

// clone returns an aligner on which another start can be tried. The two share their views and their progress.
func (a *aligner) clone() *aligner {
	clone := *a
	clone.model = a.model.clone()
	clone.leftOut = slices.Clone(a.leftOut)
	return &clone
}
