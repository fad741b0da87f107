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

// trial is an alignment, and what the views say of it.
type trial struct {
	Fit
	axis     float64 // that it assumes, in degrees
	evidence *AxisEvidence
	isOff    bool // it leaves neighbours out of register

	otherAxis *float64 // in degrees, if [trial.lookCloser] found one
}

// try takes transforms in the stack's pixels.
func (l *loader) try(chain *Chain, transforms []mrcio.Transform) trial {
	transforms = l.Raw.Binned(transforms)
	hasLocal, placed := l.Raw.LocalShift() != nil, l.Raw.Clone()
	_ = placed.Place(l.Raw.Transforms) // Resampling will report it.
	// IMOD's local alignment may shift whole views too.
	if corrections := placed.Frame.Corrections; corrections.Patches != nil {
		hasLocal = true
		mapping := tomo.NewMapping(l.Raw.Angles, 0, &corrections, false)
		for view := range transforms {
			u, v := mapping.Land(view, 0, 0, 0)
			transforms[view].D[0] -= u
			transforms[view].D[1] -= v
		}
	}
	fit := chain.Fit(transforms)
	isStored := !hasLocal && !slices.ContainsFunc(transforms, func(t mrcio.Transform) bool { return t.D != [2]float64{} })
	isOff := fit.IsOff(hasLocal) || isStored && fit.Jitters()
	return trial{Fit: fit, axis: tomo.AxisOf(transforms), evidence: chain.Axis(transforms), isOff: isOff}
}

func (t trial) fails() bool { return t.isOff || t.otherAxis != nil || t.evidence.Contradicts(t.axis) }

// fault says why the trial fails.
func (t trial) fault() string {
	if t.isOff {
		return "neighbouring views are out of register"
	}
	seen, _ := t.evidence.Best()
	if t.otherAxis != nil {
		seen = *t.otherAxis
	}
	return fmt.Sprintf("the views show a tilt axis near %.0f°, not at %.0f°", seen, t.axis)
}

// lookCloser is for the trial of views as they are stored. It seeks the signs of a raw stack that a needle's outline hides.
func (t *trial) lookCloser(stack *mrcio.Volume) error {
	const alongItself, nearX = 15, 80 // degrees
	shape := t.chain.outline(stack)
	direction := shape.middle.direction()
	if shape.keepsSlant() || shape.isLong() && t.chain.IsStill() {
		t.otherAxis = &direction
		return nil
	}
	t.isOff = shape.isLong() && t.chain.wobbles(direction)
	changes, err := t.chain.profileChanges(stack)
	if err != nil {
		return err
	}
	if math.Abs(direction) > nearX && shape.turnsAboutItself() && !changes.changeAlongX() {
		t.otherAxis = &direction
	}
	// A rod that lies across the axis swings into the field, and that changes its profile along y too.
	if line, found := changes.commonLine(); found && (!shape.isLong() || math.Abs(math.Remainder(line-direction, 180)) <= alongItself) {
		t.otherAxis = &line
	}
	return nil
}

// checkAlignment tests the chosen alignment against the views. It refuses, or learns a better one, only on plain evidence.
func (l *loader) checkAlignment(chain *Chain) error {
	asStored := l.try(chain, slices.Repeat([]mrcio.Transform{mrcio.AxisTransform(0)}, l.Raw.Header.NZ))
	switch {
	case l.Raw.Transforms != nil:
		return l.checkTransforms(chain, asStored)
	case l.NeedsAlignment():
		return l.checkAxis(chain, asStored)
	}
	return l.checkAligned(chain, asStored)
}

// mayChoose tells whether the alignment is left to the loader, which hasn't yet gone by the views.
func (l *loader) mayChoose() bool {
	return l.Raw.Options.Alignment.Start() == discover.AlignmentAuto && l.revision.Alignment == ""
}

func (l *loader) reviseAlignment(alignment discover.Alignment) error {
	l.revision.Alignment = alignment
	return errRevised
}

// checkAligned is for a stack that is to be left as it is.
func (l *loader) checkAligned(chain *Chain, asStored trial) error {
	stack := l.Raw.Files.Stack
	fromFile := l.Raw.UnusedTransforms()
	if !asStored.fails() {
		if err := asStored.lookCloser(l.Stack()); err != nil {
			return err
		}
	}
	if !asStored.fails() {
		// Small shifts about an axis near y can hide behind a name.
		if l.mayChoose() && fromFile != nil {
			if file := l.try(chain, fromFile); file.Beats(asStored.Fit) && !file.fails() {
				return l.reviseAlignment(discover.AlignmentFile)
			}
		}
		return nil
	}
	switch {
	case !l.mayChoose():
		return discover.Contradiction("%s: it is to be taken as aligned, but %s; leave the alignment to be found, or align the stack", stack, asStored.fault())
	case fromFile != nil:
		return l.reviseAlignment(discover.AlignmentFile)
	}
	return l.reviseAlignment(discover.AlignmentFine)
}

// checkAxis is for a stack that is to be aligned from scratch. An aligned stack may inherit that axis from its raw one.
func (l *loader) checkAxis(chain *Chain, asStored trial) error {
	if l.Raw.TiltAxis == nil {
		if shape := chain.outline(l.Stack()); shape.turnsAboutItself() {
			l.SeenAxis = new(shape.middle.direction())
		}
		return nil
	}
	axis := *l.Raw.TiltAxis
	if l.mayChoose() && l.Raw.Options.TiltAxis == nil && asStored.IsExact() && !asStored.fails() {
		seen, known := asStored.evidence.Best()
		if math.Abs(axis) <= 2 || known && math.Abs(seen) < math.Abs(math.Remainder(seen-axis, 180)) {
			return l.reviseAlignment(discover.AlignmentNone)
		}
	}
	evidence := chain.Axis(nil)
	inHeader, hasRival := l.Raw.Header.TiltAxis()
	hasRival = hasRival && l.Raw.AxisPath != "" && l.Raw.AxisPath == l.Raw.Files.Mdoc
	switch {
	case hasRival && math.Abs(math.Remainder(axis-inHeader-180, 360)) <= AxisTolerance:
		return discover.Contradiction("%s: its tilt axis of %g° and the %g° in the header of %s give opposite hands, which the views can't tell apart; give the true tilt axis",
			l.Raw.AxisPath, axis, inHeader, filepath.Base(l.Raw.Files.Stack))
	case !evidence.Contradicts(axis):
		return nil
	case hasRival && evidence.Confirms(inHeader):
		l.revision.AxisInHeader = true
		return errRevised
	}
	if l.Raw.Options.Alignment != discover.AlignmentCoarse { // A fine alignment finds the axis.
		return nil
	}
	seen, _ := evidence.Best()
	return discover.Contradiction("%s: the tilt axis is given as %g°, but the views of %s show it near %.0f° or %.0f°; give the true tilt axis",
		cmp.Or(l.Raw.AxisPath, l.Raw.Files.Stack), axis, filepath.Base(l.Raw.Files.Stack), seen, seen-math.Copysign(180, seen))
}

// checkTransforms is for a stack that is to be aligned by a file.
func (l *loader) checkTransforms(chain *Chain, asStored trial) error {
	path, stack := cmp.Or(l.Raw.Files.Transforms, l.Raw.Files.AreTomo), filepath.Base(l.Raw.Files.Stack)
	file := l.try(chain, l.Raw.Transforms)
	// A camera's fixed pattern is in register too, so the stored views must also show their axis along y.
	isUpright := asStored.evidence.Confirms(0) || math.Abs(math.Remainder(file.axis, 180)) <= AxisTolerance
	mended, fit := l.bestMending(chain)
	if isUpright && !asStored.fails() && !fit.Beats(asStored.Fit) && (asStored.Beats(file.Fit) || asStored.evidence.Contradicts(file.axis)) {
		if !l.mayChoose() {
			return discover.Contradiction("%s: it is to be applied, but the views of %s are aligned already; leave the alignment to be found", path, stack)
		}
		return l.reviseAlignment(discover.AlignmentNone)
	}
	if fit.Beats(file.Fit) {
		switch {
		case l.try(chain, mended.Apply(l.Raw.Transforms)).fails():
			return discover.Contradiction("%s: it doesn't fit %s, since it leaves neighbouring views out of register; give the alignment that was made for this stack", path, stack)
		case l.Raw.AreTomo != nil || l.revision.Mending != (discover.Mending{}) || !mended.IsWhole():
			return discover.Contradiction("%s: it doesn't fit the views of %s, which suit it better %s; give the alignment that was made for this stack", path, stack, mended)
		}
		l.revision.Mending = mended
		return errRevised
	}
	if l.Raw.Options.Alignment == discover.AlignmentRefine { // It is only the start for a better one.
		file.isOff = false
	}
	if file.fails() {
		return discover.Contradiction("%s: it doesn't fit %s, since with it %s; give the alignment that was made for this stack", path, stack, file.fault())
	}
	return nil
}

// bestMending finds the scale and the side at which the file's alignment fits best. A whole factor wins unless another has the edge.
func (l *loader) bestMending(chain *Chain) (discover.Mending, Fit) {
	const mostBinning = 16
	type candidate struct {
		discover.Mending
		fit Fit
	}
	best := func(factors ...float64) candidate {
		var candidates []candidate
		for _, factor := range factors {
			for _, m := range []discover.Mending{{Scale: factor}, {Scale: 1 / factor}, {Scale: factor, Flipped: true}, {Scale: 1 / factor, Flipped: true}} {
				candidates = append(candidates, candidate{m, chain.Fit(l.Raw.Binned(m.Apply(l.Raw.Transforms)))})
			}
		}
		return slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.fit.Score(), b.fit.Score()) })
	}
	var whole []float64
	for factor := range mostBinning {
		whole = append(whole, float64(factor+1))
	}
	first, second := best(whole...), best(1.25, 1.5, 1.75, 2.33, 2.67, 3.5, 4.5, 5.5, 24.5)
	if second.fit.Edges(first.fit) {
		return second.Mending, second.fit
	}
	return first.Mending, first.fit
}
