package prepare

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// trial is the result of testing one alignment against the views.
type trial struct {
	fit
	axis     float64 // that the alignment assumes, in degrees
	evidence *axisEvidence
	isOff    bool // the alignment leaves neighbours out of register

	otherAxis *float64 // in degrees, if [trial.testForNeedle] found one
}

// try tests transforms in the stack's pixels.
func try(raw *discover.Series, c *chain, transforms []mrcio.Transform) trial {
	transforms = raw.Binned(transforms)
	frame, _, _ := raw.Place(raw.Transforms, false, &discover.Report{}) // Any error comes up again when the views are aligned.
	if frame.Corrections.Patches != nil {                               // IMOD's local alignment may shift whole views too.
		mapping := tomo.NewMapping(raw.Angles, 0, &frame.Corrections, false)
		for view := range transforms {
			u, v := mapping.Land(view, 0, 0, 0)
			transforms[view].D[0] -= u
			transforms[view].D[1] -= v
		}
	}
	f := c.fit(transforms)
	hasLocal := raw.LocalShift() != nil || frame.Corrections.Patches != nil
	isUnshifted := !hasLocal && !slices.ContainsFunc(transforms, func(t mrcio.Transform) bool { return t.D != [2]float64{} })
	isOff := f.isOutOfRegister(hasLocal) || isUnshifted && f.jitters()
	return trial{fit: f, axis: tomo.AxisOf(transforms), evidence: c.axis(transforms), isOff: isOff}
}

func (t *trial) fails() bool { return t.isOff || t.otherAxis != nil || t.evidence.contradicts(t.axis) }

// fault says why the trial fails.
func (t *trial) fault() string {
	if t.isOff {
		return "neighbouring views are out of register"
	}
	return fmt.Sprintf("the views show a tilt axis near %.0f°, not at %.0f°", *cmp.Or(t.otherAxis, &t.evidence.degrees), t.axis)
}

// testForNeedle adds to the trial of the stored views the tests that a needle needs. A needle looks much the same at
// all tilts, so its views correlate well even if they are raw.
func (t *trial) testForNeedle() error {
	const alongItself, nearX = 15, 80 // degrees
	shape := t.chain.outline()
	direction := shape.middle.direction()
	if shape.keepsSlant() || shape.isLong() && t.chain.isStill() {
		t.otherAxis = &direction
		return nil
	}
	t.isOff = shape.isLong() && t.chain.wobbles(direction)
	changes, err := t.chain.profileChanges()
	if err != nil {
		return err
	}
	if math.Abs(direction) > nearX && shape.turnsAboutItself() && !changes.changeAlongX() {
		t.otherAxis = &direction
	}
	// A rod that lies across the axis swings into the field, and that changes its profile along y too.
	if line, found := changes.commonLine(); found && (!shape.isLong() || angleBetween(line, direction) <= alongItself) {
		t.otherAxis = &line
	}
	return nil
}

// angleBetween returns the angle between two lines, in degrees from 0 to 90.
func angleBetween(a, b float64) float64 { return math.Abs(math.Remainder(a-b, 180)) }

// checkAlignment tests the chosen alignment against the views. It returns a revision as [Runner.examine] does.
func checkAlignment(views *Views, c *chain) (discover.Revision, error) {
	raw := views.Raw
	asStored := try(raw, c, discover.Identity(raw.Header.NZ))
	switch {
	case raw.Transforms != nil:
		return checkTransforms(raw, asStored)
	case !views.NeedsAlignment():
		return checkAligned(raw, asStored)
	case raw.TiltAxis != nil:
		return checkAxis(raw, asStored)
	}
	if shape := c.outline(); shape.turnsAboutItself() {
		views.SeenAxis = new(shape.middle.direction())
	}
	return raw.Revision, nil
}

// mayChooseAlignment reports whether the user left the kind of alignment open, and the views haven't yet decided it.
func mayChooseAlignment(raw *discover.Series) bool {
	return raw.Options.Alignment.Start() == discover.AlignmentAuto && raw.Revision.Alignment == ""
}

// checkAligned tests a stack that is to be left as it is.
func checkAligned(raw *discover.Series, asStored trial) (discover.Revision, error) {
	revision := raw.Revision
	if !asStored.fails() {
		if err := asStored.testForNeedle(); err != nil {
			return revision, err
		}
	}
	fromFile := raw.UnusedTransforms()
	switch {
	case asStored.fails() && !mayChooseAlignment(raw):
		return revision, discover.Contradiction("%s: it is to be taken as aligned, but %s; "+
			"leave the alignment to be found, or align the stack", raw.Files.Stack, asStored.fault())
	case asStored.fails() && fromFile == nil:
		revision.Alignment = discover.AlignmentFine
	case asStored.fails():
		revision.Alignment = discover.AlignmentFile
	case mayChooseAlignment(raw) && fromFile != nil:
		// A raw stack with small shifts and an axis near y passes the tests above, but its file fits it better still.
		if file := try(raw, asStored.chain, fromFile); file.beats(asStored.fit) && !file.fails() {
			revision.Alignment = discover.AlignmentFile
		}
	}
	return revision, nil
}

// checkAxis tests a stack that is to be aligned about a known tilt axis. An aligned stack may have inherited that axis from its raw one.
func checkAxis(raw *discover.Series, asStored trial) (discover.Revision, error) {
	revision := raw.Revision
	axis := *raw.TiltAxis
	stack := filepath.Base(raw.Files.Stack)
	if mayChooseAlignment(raw) && raw.Options.TiltAxis == nil && asStored.isExact() && !asStored.fails() {
		seen := asStored.evidence
		if math.Abs(axis) <= discover.UprightAxis || seen.isKnown && math.Abs(seen.degrees) < angleBetween(seen.degrees, axis) {
			revision.Alignment = discover.AlignmentNone
			return revision, nil
		}
	}
	seen := asStored.chain.axis(nil)
	inHeader, hasRival := raw.Header.TiltAxis()
	hasRival = hasRival && raw.AxisPath != "" && raw.AxisPath == raw.Files.Mdoc
	switch {
	case hasRival && math.Abs(math.Remainder(axis-inHeader-180, 360)) <= axisTolerance:
		return revision, discover.Contradiction("%s: its tilt axis of %g° and the %g° in the header of %s give opposite hands, "+
			"which the views can't tell apart; give the true tilt axis (--tilt-axis)", raw.AxisPath, axis, inHeader, stack)
	case !seen.contradicts(axis):
	case hasRival && seen.confirms(inHeader):
		revision.AxisInHeader = true
	case raw.Options.Alignment == discover.AlignmentCoarse: // Only a fine alignment finds the axis for itself.
		return revision, discover.Contradiction("%s: the tilt axis is given as %g°, but the views of %s show it near %.0f° or %.0f°; "+
			"give the true tilt axis (--tilt-axis)",
			cmp.Or(raw.AxisPath, raw.Files.Stack), axis, stack, seen.degrees, OppositeAxis(seen.degrees))
	}
	return revision, nil
}

// OppositeAxis returns the tilt axis that lies along the same line and gives the other hand, in degrees.
func OppositeAxis(degrees float64) float64 { return degrees - math.Copysign(180, degrees) }

// checkTransforms tests a stack that is to be aligned by a file.
func checkTransforms(raw *discover.Series, asStored trial) (discover.Revision, error) {
	const remedy = "give the alignment that was made for this stack"
	revision := raw.Revision
	path, stack := raw.TransformsPath, filepath.Base(raw.Files.Stack)
	file := try(raw, asStored.chain, raw.Transforms)
	file.isOff = file.isOff && raw.Options.Alignment != discover.AlignmentRefine // A refinement needs only a rough start.
	refit, refitted := bestRefit(raw, asStored.chain)
	// A camera's fixed pattern is in register too, so the stored views must also show their axis along y.
	isUpright := asStored.evidence.confirms(0) || angleBetween(file.axis, 0) <= axisTolerance
	isAligned := isUpright && !asStored.fails() && !refitted.beats(asStored.fit) &&
		(asStored.beats(file.fit) || asStored.evidence.contradicts(file.axis))
	switch {
	case isAligned && !mayChooseAlignment(raw):
		return revision, discover.Contradiction("%s: it is to be applied, but the views of %s are aligned already; "+
			"leave the alignment to be found", path, stack)
	case isAligned:
		revision.Alignment = discover.AlignmentNone
	case refitted.beats(file.fit):
		if best := try(raw, asStored.chain, refit.Apply(raw.Transforms)); best.fails() {
			return revision, discover.Contradiction("%s: it doesn't fit %s, since it leaves neighbouring views out of register; %s",
				path, stack, remedy)
		}
		if raw.AreTomo != nil || revision.Refit != (discover.Refit{}) || !refit.IsBinning() {
			return revision, discover.Contradiction("%s: it doesn't fit the views of %s, which suit it better %s; %s",
				path, stack, refit, remedy)
		}
		revision.Refit = refit
	case file.fails():
		return revision, discover.Contradiction("%s: it doesn't fit %s, since with it %s; %s", path, stack, file.fault(), remedy)
	}
	return revision, nil
}

// bestRefit returns the scale of the shifts and the order of the rows with which the file's alignment fits best.
// It prefers a whole factor, which a binning explains, unless another factor likely fits better.
func bestRefit(raw *discover.Series, c *chain) (discover.Refit, fit) {
	bestAmong := func(factors ...float64) (best discover.Refit, bestFit fit) {
		for _, factor := range factors {
			for _, refit := range []discover.Refit{
				{Scale: factor}, {Scale: 1 / factor}, {Scale: factor, Flipped: true}, {Scale: 1 / factor, Flipped: true},
			} {
				if f := c.fit(raw.Binned(refit.Apply(raw.Transforms))); best.Scale == 0 || f.score() > bestFit.score() {
					best, bestFit = refit, f
				}
			}
		}
		return best, bestFit
	}
	whole, wholeFit := bestAmong(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)
	if other, otherFit := bestAmong(1.25, 1.5, 1.75, 2.33, 2.67, 3.5, 4.5, 5.5, 24.5); otherFit.likelyBeats(wholeFit) {
		return other, otherFit
	}
	return whole, wholeFit
}
