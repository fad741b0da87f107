package recon

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/align"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/prepare"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// ErrNoMatch says that a series' views show too little in common to be aligned.
var ErrNoMatch = align.ErrNoMatch

// Registration is what would bring a series' views into register, in their own pixels.
type Registration struct {
	Transforms []mrcio.Transform  // nil for views that are aligned already
	Local      prepare.LocalShift // nil for none

	// The rest is for an alignment that was found here, and not read from a file.
	Angles   []float64 // refined
	Evidence *evidence.Alignment
}

// Align gives a file's alignment of the views, or else finds one. It notes that in their report, and changes nothing else.
func Align(ctx context.Context, views *Views, work Work) (Registration, error) {
	raw := views.Raw
	given := raw.Binned(raw.Transforms)
	if !views.NeedsAlignment() && raw.Options.Alignment != AlignmentRefine {
		if given != nil {
			raw.Did("aligned the views")
		}
		if raw.LocalShift() != nil {
			raw.Did("applied AreTomo's local alignment")
		}
		return Registration{Transforms: given, Local: raw.LocalShift()}, nil
	}
	runner := work.runner(ctx, raw)
	defer runner.Pool.Close()
	series := align.Series{Stack: views.Stack(), Angles: raw.ListedAngles(), Excluded: raw.Excluded}
	if !views.NeedsAlignment() {
		found, err := align.Refine(runner.Context, runner.Pool, series, given, runner.Progress)
		return judge(ctx, raw, AlignmentRefine, found, err)
	}
	if raw.AxisPath != "" {
		raw.Took(raw.AxisPath, "the tilt axis, at %g°", *raw.TiltAxis)
	}
	mayBeCoarse := raw.TiltAxis != nil && raw.Options.Alignment != AlignmentFine
	isOutOfRange := align.Check(series.Stack.NX, series.Stack.NY, len(raw.Angles)-len(raw.Excluded)) != nil
	if raw.Options.Alignment == AlignmentCoarse || mayBeCoarse && isOutOfRange {
		return alignCoarsely(runner, raw, series)
	}
	found, err := align.Fine(runner.Context, runner.Pool, series, axisOf(views), runner.Progress)
	if errors.Is(err, ErrNoMatch) && mayBeCoarse && raw.Options.Insist {
		return alignCoarsely(runner, raw, series)
	}
	return judge(ctx, raw, AlignmentFine, found, err)
}

func axisOf(views *Views) align.Axis {
	raw := views.Raw
	switch {
	case views.SeenAxis != nil:
		return align.Axis{Degrees: *views.SeenAxis, Trust: align.Suggested}
	case raw.TiltAxis == nil:
		return align.Axis{}
	case raw.Options.Insist:
		return align.Axis{Degrees: *raw.TiltAxis, Trust: align.Certain}
	}
	return align.Axis{Degrees: *raw.TiltAxis, Trust: align.Likely}
}

func alignCoarsely(runner prepare.Runner, raw *discover.Series, series align.Series) (Registration, error) {
	transforms, err := align.Coarse(runner.Context, runner.Pool, series, *raw.TiltAxis, runner.Progress)
	raw.Did("made a coarse alignment about a tilt axis at %g°", *raw.TiltAxis)
	raw.Warn(raw.Files.Stack, "it got a coarse alignment, good for a first look; nothing checks that it is right")
	found := &evidence.Alignment{Method: string(AlignmentCoarse), Axis: *raw.TiltAxis, Views: alignedViews(transforms, raw.Excluded)}
	return Registration{Transforms: transforms, Angles: raw.Angles, Evidence: found}, err
}

// judge refuses an alignment that is plainly wrong, and warns of all that is in doubt.
func judge(ctx context.Context, raw *discover.Series, method Alignment, found *align.Alignment, err error) (Registration, error) {
	// How far the angles' range may be from that which the specimen's foreshortening shows. Slabs come within 0.03.
	const doubtfulSpread, wrongSpread = 0.08, 0.2
	stack := raw.Files.Stack
	switch {
	case ctx.Err() != nil:
		return Registration{}, ctx.Err()
	case errors.Is(err, ErrNoMatch):
		return Registration{}, fmt.Errorf("%s: %w, so it can't be aligned: they are too noisy, show no common specimen, or aren't in the order of their angles; "+
			"check the angles, or align it on markers in another program", stack, err)
	case errors.Is(err, align.ErrNoAxis):
		return Registration{}, fmt.Errorf("%s: %w; give the tilt axis", stack, err)
	case err != nil:
		return Registration{}, fmt.Errorf("%s: %w; set the alignment to \"coarse\" with the tilt axis, or give an alignment file", stack, err)
	}
	foreshortening := fmt.Sprintf("the specimen narrows with tilt as if the angles were %.2f times those of %s; check them", found.Spread, raw.AnglesPath)
	switch misfit := math.Abs(found.Spread - 1); {
	case misfit > wrongSpread && !raw.Options.Insist:
		return Registration{}, discover.Contradiction("%s: %s", stack, foreshortening)
	case misfit > doubtfulSpread:
		raw.Warn(stack, "%s", foreshortening)
	}
	if found.IsInDoubt && !raw.Options.Insist {
		return Registration{}, discover.Contradiction("%s: its alignment can't be trusted, since %s", stack, causeOfDoubt(found))
	}
	r := newRegistration(raw, method, found)
	if method == AlignmentRefine {
		raw.Did("refined the alignment, to %s", r.Evidence)
	} else {
		raw.Did("made a fine alignment, with %s", r.Evidence)
		warnOfAxis(raw, found.Axis)
	}
	if found.LeftOut != nil {
		raw.Warn(stack, "left out %s, which can't be aligned", discover.ViewNumbers(found.LeftOut))
	}
	if found.Doubtful != nil {
		raw.Warn(stack, "the alignment of %s is in doubt, with residuals of up to %.1f pixels; look at the aligned views, and bin them more or exclude those",
			discover.ViewNumbers(found.Doubtful), slices.Max(found.Residuals))
	}
	if found.Slide > 0 && method == AlignmentFine {
		raw.Warn(stack, "its filaments look alike all along, so the views are aligned across them only; "+
			"along them they keep the microscope's tracking, to about %.0f pixels, which blurs any repeat; "+
			"beads or other particles in the field would fix that", found.Slide)
	}
	return r, nil
}

// causeOfDoubt names what makes an alignment's residual large, and the remedy.
func causeOfDoubt(found *align.Alignment) string {
	if found.Drift > 2*found.Misfit { // A misfit leads one to expect about as much drift.
		return fmt.Sprintf("the specimen has too few features to fix its views, which may drift by %.1f pixels; "+
			"bin them more, or align them on markers in another program", found.Drift)
	}
	return fmt.Sprintf("parts of its views lie %.1f pixels from where the others put them, so the specimen moved or changed its shape, "+
		"or the views are too noisy; bin them more, or exclude the views that were taken last", found.Misfit)
}

// warnOfAxis is for an axis that no file vouches for. The views can't tell it from its opposite.
func warnOfAxis(raw *discover.Series, found float64) {
	const tolerance = 5 // degrees
	cause := "nothing gives the tilt axis"
	if raw.TiltAxis != nil {
		if math.Abs(math.Remainder(found-*raw.TiltAxis, 360)) < tolerance {
			return
		}
		cause = fmt.Sprintf("the tilt axis is given as %g°", *raw.TiltAxis)
	}
	raw.Warn(raw.Files.Stack, "%s, and the views show it at %.1f°, which is used; %.1f° fits as well and gives the mirror image, so give the true axis to be sure of the hand",
		cause, found, found-math.Copysign(180, found))
}

func newRegistration(raw *discover.Series, method Alignment, found *align.Alignment) Registration {
	e := &evidence.Alignment{
		Method: string(method), Axis: found.Axis, Fitted: found.Fitted, Residual: found.Residual, Beads: found.Beads,
		Views: alignedViews(found.Transforms, slices.Concat(raw.Excluded, found.LeftOut)),
	}
	r := Registration{Transforms: found.Transforms, Local: found.Local, Evidence: e}
	for view, residual := range found.Residuals {
		e.Views[view].Residual = residual
		r.Angles = append(r.Angles, found.Angles[view]+raw.TiltOffset)
	}
	return r
}

func alignedViews(transforms []mrcio.Transform, unused []int) (views []evidence.AlignedView) {
	for view, t := range transforms {
		views = append(views, evidence.AlignedView{
			Used: !slices.Contains(unused, view), Shift: t.D, Axis: tomo.AxisOf(transforms[view : view+1]),
			Magnification: 1 / math.Sqrt(math.Abs(t.A[0][0]*t.A[1][1]-t.A[0][1]*t.A[1][0])),
		})
	}
	return views
}

// apply aligns the views in place.
func (r Registration) apply(runner prepare.Runner, views *Views) error {
	if e := r.Evidence; e != nil {
		var unused []int
		for view := range e.Views {
			if !e.Views[view].Used {
				unused = append(unused, view)
			}
		}
		views.Raw.Realign(Alignment(e.Method), r.Angles, unused)
	}
	return views.Resample(runner, r.Transforms, r.Local)
}
