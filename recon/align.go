package recon

import (
	"cmp"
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

// registration is an alignment of a series' binned views.
type registration struct {
	transforms []mrcio.Transform   // nil for views that are aligned already
	local      prepare.LocalShift  // nil for none
	geometry   discover.Geometry   // with any refined angles, and without the views that can't be aligned
	evidence   *evidence.Alignment // nil unless the alignment was found from the views
}

// mayFindAlignment reports whether preparing a series may have to find or refine its alignment.
func mayFindAlignment(raw *discover.Series) bool {
	return raw.NeedsAlignment(true) || raw.Options.Alignment == AlignmentRefine
}

// findAlignment returns the alignment that a file gives, or else one that it finds. It changes only the views' report.
func findAlignment(r prepare.Runner, views *Views) (registration, error) {
	raw := views.Raw
	given := raw.Binned(raw.Transforms)
	if !views.NeedsAlignment() && raw.Options.Alignment != AlignmentRefine {
		if given != nil {
			views.Did("aligned the views")
		}
		if raw.LocalShift() != nil && raw.UsesProjectAlignment() {
			views.Did("applied %s's local alignment", raw.Project.Program)
		} else if raw.LocalShift() != nil {
			views.Did("applied AreTomo's local alignment")
		}
		return registration{transforms: given, local: raw.LocalShift(), geometry: views.Geometry}, nil
	}
	series := align.Series{Stack: views.Stack(), Angles: views.ListedAngles(), Excluded: views.Excluded}
	method := AlignmentFine
	var found *align.Alignment
	var err error
	if views.NeedsAlignment() {
		if raw.AxisPath != "" {
			views.Took(raw.AxisPath, "the tilt axis, at %g°", *raw.TiltAxis)
		}
		mayBeCoarse := raw.TiltAxis != nil && raw.Options.Alignment != AlignmentFine
		isOutOfRange := align.Check(series.Stack.NX, series.Stack.NY, len(views.Angles)-len(views.Excluded)) != nil
		if raw.Options.Alignment == AlignmentCoarse || mayBeCoarse && isOutOfRange {
			return alignCoarsely(r, views, series)
		}
		found, err = align.Fine(r.Context, r.Pool, series, firstAxis(views), r.Progress)
		if errors.Is(err, ErrNoMatch) && mayBeCoarse && raw.Options.Insist {
			return alignCoarsely(r, views, series)
		}
	} else {
		method = AlignmentRefine
		found, err = align.Refine(r.Context, r.Pool, series, given, r.Progress)
	}
	if err := cmp.Or(r.Context.Err(), refuseAlignment(raw, found, err)); err != nil {
		return registration{}, err
	}
	result := newRegistration(views.Geometry, method, found)
	noteAlignment(views, method, found, result.evidence)
	if method == AlignmentFine && raw.Options.ZShift == nil && views.ZShift != 0 {
		views.Warn(raw.Files.TiltCom, "its z shift is not applied, "+
			"since the fine alignment puts the tilt axis in the middle of the specimen")
		result.geometry.ZShift = 0
	}
	return result, nil
}

// firstAxis returns the tilt axis that a fine alignment starts from, and how far it is to be trusted.
func firstAxis(views *Views) align.Axis {
	switch raw := views.Raw; {
	case views.SeenAxis != nil:
		return align.Axis{Degrees: *views.SeenAxis, Trust: align.Suggested}
	case raw.TiltAxis == nil:
		return align.Axis{}
	case raw.Options.Insist:
		return align.Axis{Degrees: *raw.TiltAxis, Trust: align.Certain}
	default:
		return align.Axis{Degrees: *raw.TiltAxis, Trust: align.Likely}
	}
}

func alignCoarsely(r prepare.Runner, views *Views, series align.Series) (registration, error) {
	axis := *views.Raw.TiltAxis
	transforms, err := align.Coarse(r.Context, r.Pool, series, axis, r.Progress)
	views.Did("made a coarse alignment about a tilt axis at %g°", axis)
	views.Warn(views.Raw.Files.Stack, "it got a coarse alignment, good for a first look; nothing checks that it is right")
	found := &evidence.Alignment{Method: string(AlignmentCoarse), Axis: axis, Views: alignedViews(transforms, views.Excluded)}
	return registration{transforms: transforms, geometry: views.Geometry, evidence: found}, err
}

// A specimen's foreshortening shows the true range of its angles. These are the shares by which the listed range may differ
// from that before it gets a warning, and before it is refused. Slabs with right angles come within 0.03.
const doubtfulSpread, wrongSpread = 0.08, 0.2

const spreadFault = "the specimen narrows with tilt as if the angles were %.2f times those of %s; check them"

// refuseAlignment returns the error, with its remedy, for an alignment that failed or is plainly wrong. Otherwise it returns nil.
func refuseAlignment(raw *discover.Series, found *align.Alignment, err error) error {
	const untrusted = "%s: its alignment can't be trusted, since "
	switch stack := raw.Files.Stack; {
	case errors.Is(err, ErrNoMatch):
		return fmt.Errorf("%s: %w, so it can't be aligned: they are too noisy, show no common specimen, "+
			"or aren't in the order of their angles; check the angles, or align it on markers in another program", stack, err)
	case errors.Is(err, align.ErrNoAxis):
		return fmt.Errorf("%s: %w; give the tilt axis (--tilt-axis)", stack, err)
	case err != nil:
		return fmt.Errorf(`%s: %w; set the alignment to "coarse" with the tilt axis, or give an alignment file`, stack, err)
	case raw.Options.Insist:
	case math.Abs(found.Spread-1) > wrongSpread:
		return discover.Contradiction("%s: "+spreadFault, stack, found.Spread, raw.AnglesPath)
	case found.IsInDoubt && found.Drift > 2*found.Misfit: // A misfit alone would cause about as much drift.
		return discover.Contradiction(untrusted+"the specimen has too few features to fix its views, which may drift by %.1f pixels; "+
			"bin them more, or align them on markers in another program", stack, found.Drift)
	case found.IsInDoubt:
		return discover.Contradiction(untrusted+"parts of its views lie %.1f pixels from where the others put them, "+
			"so the specimen moved or changed its shape, or the views are too noisy; "+
			"bin them more, or exclude the views that were taken last", stack, found.Misfit)
	}
	return nil
}

// noteAlignment adds an alignment that was found to the views' report, with a warning for each doubt.
func noteAlignment(views *Views, method Alignment, found *align.Alignment, summary *evidence.Alignment) {
	raw := views.Raw
	stack := raw.Files.Stack
	if math.Abs(found.Spread-1) > doubtfulSpread {
		views.Warn(stack, spreadFault, found.Spread, raw.AnglesPath)
	}
	if method == AlignmentRefine {
		views.Did("refined the alignment, to %s", summary)
	} else {
		views.Did("made a fine alignment, with %s", summary)
		warnOfAxis(views, found.Axis)
	}
	if found.LeftOut != nil {
		views.Warn(stack, "left out %s, which can't be aligned", discover.ViewNumbers(found.LeftOut))
	}
	if found.Doubtful != nil {
		views.Warn(stack, "the alignment of %s is in doubt, with residuals of up to %.1f pixels; "+
			"look at the aligned views, and bin them more or exclude those",
			discover.ViewNumbers(found.Doubtful), slices.Max(found.Residuals))
	}
	if found.Slide > 0 && method == AlignmentFine {
		views.Warn(stack, "its filaments look alike all along, so the views are aligned across them only; "+
			"along them they keep the microscope's tracking, to about %.0f pixels, which blurs any repeat; "+
			"beads or other particles in the field would fix that", found.Slide)
	}
	if raw.LocalShift() != nil {
		views.Warn(raw.TransformsPath, "its local alignment is not applied, since the views are aligned anew")
	}
}

// warnOfAxis warns of a tilt axis that no file confirms, because the views can't tell an axis from its opposite.
func warnOfAxis(views *Views, found float64) {
	const tolerance = 5 // degrees
	cause := "nothing gives the tilt axis"
	if given := views.Raw.TiltAxis; given != nil {
		if math.Abs(math.Remainder(found-*given, 360)) < tolerance {
			return
		}
		cause = fmt.Sprintf("the tilt axis is given as %g°", *given)
	}
	views.Warn(views.Raw.Files.Stack, "%s, and the views show it at %.1f°, which is used; %.1f° fits as well and gives the mirror image, "+
		"so give the true axis (--tilt-axis) to be sure of the hand", cause, found, prepare.OppositeAxis(found))
}

func newRegistration(geometry discover.Geometry, method Alignment, found *align.Alignment) registration {
	geometry = geometry.Without(found.LeftOut)
	geometry.Angles = nil
	e := &evidence.Alignment{
		Method: string(method), Axis: found.Axis, Fitted: found.Fitted, Residual: found.Residual, Beads: found.Beads,
		Views: alignedViews(found.Transforms, geometry.Excluded),
	}
	for view, residual := range found.Residuals {
		e.Views[view].Residual = residual
		geometry.Angles = append(geometry.Angles, found.Angles[view]+geometry.TiltOffset)
	}
	return registration{found.Transforms, found.Local, geometry, e}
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
