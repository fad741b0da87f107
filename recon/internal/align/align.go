// Package align brings the views of a slab into register without markers, by matching each
// against projections of the others.
package align

import (
	"errors"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/matching"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// ErrNoMatch says that the views show too little in common to be aligned.
var ErrNoMatch = errors.New("most of its views match none of their neighbours")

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
	Unknown Trust = iota
	Likely        // it stands unless another is plainly better
	Certain       // it is only refined
)

// Progress hears of the share that is done. Its error ends the work.
type Progress func(fraction float64) error

type aligner struct {
	series   Series
	model    *matching.Model
	views    *matching.Views
	freedom  matching.Freedom
	leftOut  []matching.View
	spread   float64
	progress Progress
	done     float64

	level      int // of binning
	comparison *matching.Comparison
	evidence   *matching.Evidence // of the model, at that level
}

// Fine aligns raw views, with the tilt axis through the middle of the slab.
func Fine(pool *parallel.Pool, series Series, axis Axis, progress Progress) (*Alignment, error) {
	a, err := newAligner(pool, series, nil, true, progress)
	if err != nil {
		return nil, err
	}
	if err := a.start(axis); err != nil {
		return nil, err
	}
	if err := a.finish(); err != nil {
		return nil, err
	}
	a.model.MoveOrigin(0, 0, a.model.Depth)
	return a.result(), a.advance(1)
}

// Refine improves an alignment, and leaves the specimen where that has it. The transforms are nil for views that are aligned.
func Refine(pool *parallel.Pool, series Series, transforms []mrcio.Transform, progress Progress) (*Alignment, error) {
	a, err := newAligner(pool, series, transforms, transforms != nil, progress)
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
	return a.result(), a.advance(1)
}

// start matches the coarsest binning. The search for the axis takes the specimen for a slab, and
// may be misled by a lone object. So where it overrules a likely axis, both are tried.
func (a *aligner) start(axis Axis) error {
	const apart = 10 // degrees
	rival := a.clone()
	support, err := a.startFrom(axis)
	if axis.Trust != Likely || math.Abs(a.model.Shared[matching.Axis]-axis.Degrees) < apart || err != nil && !errors.Is(err, ErrNoMatch) {
		return err
	}
	rival.done = a.done
	rivalSupport, rivalErr := rival.startFrom(Axis{axis.Degrees, Certain})
	a.done = rival.done
	switch {
	case errors.Is(rivalErr, ErrNoMatch):
		return err
	case rivalErr != nil || err != nil || rivalSupport > support:
		*a = *rival
		return rivalErr
	}
	return nil
}

func (a *aligner) clone() *aligner {
	clone := *a
	clone.model, clone.leftOut = a.model.Clone(), slices.Clone(a.leftOut)
	return &clone
}

func newAligner(pool *parallel.Pool, series Series, transforms []mrcio.Transform, asTaken bool, progress Progress) (*aligner, error) {
	stack := series.Stack
	a := &aligner{series: series, model: matching.NewModel(stack, series.Angles, transforms, series.Excluded), progress: progress}
	if err := matching.Check(stack.NX, stack.NY, len(a.model.Views)); err != nil {
		return nil, err
	}
	if _, err := a.leaveOut(func(i int) bool { return a.model.IsTooSteep(a.model.Views[i]) }); err != nil {
		return nil, err
	}
	a.views = matching.NewViews(pool, stack, a.model, math.MaxInt, asTaken)
	return a, a.advance(0.05)
}

// advance takes a share of what remains, since the views decide how much work there is.
func (a *aligner) advance(share float64) error {
	a.done = math.Min(1, a.done+share*(1-a.done))
	return a.progress(a.done)
}

// leaveOut drops the model's views that are chosen by their place in it, and tells whether there were any.
func (a *aligner) leaveOut(chosen func(i int) bool) (bool, error) {
	var kept []matching.View
	before := len(a.leftOut)
	for i, view := range a.model.Views {
		if chosen(i) {
			a.leftOut = append(a.leftOut, view)
		} else {
			kept = append(kept, view)
		}
	}
	a.model.Views = kept
	if len(kept) < max(matching.LeastViews, len(a.leftOut)) {
		return true, ErrNoMatch
	}
	return len(a.leftOut) > before, nil
}
