package recon

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/prepare"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

// trial is an alignment, and what the views say of it.
type trial struct {
	prepare.Fit
	axis     float64 // that it assumes, in degrees
	evidence *prepare.AxisEvidence
	isOff    bool // it leaves neighbours out of register
}

// try takes transforms in the stack's pixels.
func (o *opening) try(chain *prepare.Chain, transforms []mrcio.Transform) trial {
	transforms = o.binned(transforms)
	hasLocal := o.transforms != nil && o.areTomo != nil && o.areTomo.Local != nil
	if corrections := o.outline().corrections; corrections.Patches != nil {
		hasLocal = true
		mapping := projection.NewMapping(o.series.Angles, 0, &corrections, false)
		for view := range transforms {
			u, v := mapping.Land(view, 0, 0, 0)
			transforms[view].D[0] -= u
			transforms[view].D[1] -= v
		}
	}
	fit := chain.Fit(transforms)
	return trial{fit, prepare.AxisOf(transforms), chain.Axis(transforms), fit.IsOff(hasLocal)}
}

func (t trial) fails() bool { return t.isOff || t.evidence.Contradicts(t.axis) }

// fault says why the trial fails.
func (t trial) fault() string {
	if t.isOff {
		return "neighbouring views are out of register"
	}
	seen, _ := t.evidence.Best()
	return fmt.Sprintf("the views show a tilt axis near %.0f°, not at %.0f°", seen, t.axis)
}

// checkAlignment tests the chosen alignment against the views. It refuses, or learns a better one, only on plain evidence.
func (o *opening) checkAlignment(chain *prepare.Chain) error {
	asStored := o.try(chain, slices.Repeat([]mrcio.Transform{mrcio.AxisTransform(0)}, o.header.NZ))
	switch {
	case o.transforms != nil:
		return o.checkTransforms(chain, asStored)
	case o.needsCoarseAlignment():
		return o.checkCoarse(chain, asStored)
	}
	return o.checkAligned(chain, asStored)
}

// mayChoose tells whether the alignment is left to Open, which hasn't yet gone by the views.
func (o *opening) mayChoose() bool {
	return cmp.Or(o.options.Alignment, AlignmentAuto) == AlignmentAuto && o.learnt.alignment == ""
}

func (o *opening) learnAlignment(alignment Alignment) error {
	o.learnt.alignment = alignment
	return errLearnt
}

// checkAligned is for a stack that is to be left as it is.
func (o *opening) checkAligned(chain *prepare.Chain, asStored trial) error {
	stack := o.files.Stack
	fromFile := o.unusedTransforms()
	if !asStored.fails() {
		// Small shifts about an axis near y can hide behind a name.
		if o.mayChoose() && fromFile != nil {
			if file := o.try(chain, fromFile); file.Beats(asStored.Fit) && !file.fails() {
				return o.learnAlignment(AlignmentFile)
			}
		}
		return nil
	}
	axis, _ := o.findTiltAxis()
	switch {
	case !o.mayChoose():
		return contradiction("%s: it is to be taken as aligned, but %s; leave the alignment to be found, or align the stack", stack, asStored.fault())
	case fromFile != nil:
		return o.learnAlignment(AlignmentFile)
	case axis != nil:
		return o.learnAlignment(AlignmentCoarse)
	}
	hint := ""
	if seen, known := chain.Axis(nil).Best(); known {
		hint = fmt.Sprintf(" (it lies near %.0f° or %.0f°, which give opposite hands)", seen, seen-math.Copysign(180, seen))
	}
	return fmt.Errorf("%s: it isn't aligned, since %s, and no .xf or .aln fits it; add one, or insist if it is aligned. For a coarse alignment, %w%s",
		stack, asStored.fault(), ErrNoTiltAxis, hint)
}

// checkCoarse is for a stack that has a tilt axis and no alignment file. An aligned stack may inherit that axis from its raw one.
func (o *opening) checkCoarse(chain *prepare.Chain, asStored trial) error {
	axis := *o.tiltAxis
	if o.mayChoose() && o.options.TiltAxis == nil && asStored.IsExact() && !asStored.fails() {
		seen, known := asStored.evidence.Best()
		if math.Abs(axis) <= 2 || known && math.Abs(seen) < math.Abs(math.Remainder(seen-axis, 180)) {
			return o.learnAlignment(AlignmentNone)
		}
	}
	evidence := chain.Axis(nil)
	if !evidence.Contradicts(axis) {
		return nil
	}
	if inHeader, ok := o.header.TiltAxis(); ok && o.axisPath == o.files.Mdoc && o.axisPath != "" && evidence.Confirms(inHeader) {
		o.learnt.axisInHeader = true
		return errLearnt
	}
	seen, _ := evidence.Best()
	return contradiction("%s: the tilt axis is given as %g°, but the views of %s show it near %.0f° or %.0f°; give the true tilt axis",
		cmp.Or(o.axisPath, o.files.Stack), axis, filepath.Base(o.files.Stack), seen, seen-math.Copysign(180, seen))
}

// checkTransforms is for a stack that is to be aligned by a file.
func (o *opening) checkTransforms(chain *prepare.Chain, asStored trial) error {
	path, stack := cmp.Or(o.files.Transforms, o.files.AreTomo), filepath.Base(o.files.Stack)
	file := o.try(chain, o.transforms)
	// A camera's fixed pattern is in register too, so the stored views must also show their axis along y.
	isUpright := asStored.evidence.Confirms(0) || math.Abs(math.Remainder(file.axis, 180)) <= prepare.AxisTolerance
	mended, fit := o.bestMending(chain)
	if isUpright && !asStored.fails() && !fit.Beats(asStored.Fit) && (asStored.Beats(file.Fit) || asStored.evidence.Contradicts(file.axis)) {
		if !o.mayChoose() {
			return contradiction("%s: it is to be applied, but the views of %s are aligned already; leave the alignment to be found", path, stack)
		}
		return o.learnAlignment(AlignmentNone)
	}
	if fit.Beats(file.Fit) {
		switch {
		case o.try(chain, mended.apply(o.transforms)).fails():
			return contradiction("%s: it doesn't fit %s, since it leaves neighbouring views out of register; give the alignment that was made for this stack", path, stack)
		case o.areTomo != nil || o.learnt.mending != (mending{}) || !mended.isWhole():
			return contradiction("%s: it doesn't fit the views of %s, which suit it better %s; give the alignment that was made for this stack", path, stack, mended)
		}
		o.learnt.mending = mended
		return errLearnt
	}
	if file.fails() {
		return contradiction("%s: it doesn't fit %s, since with it %s; give the alignment that was made for this stack", path, stack, file.fault())
	}
	return nil
}

// mending fits an alignment to a stack that was binned or turned over since. Its zero value changes nothing.
type mending struct {
	scale   float64 // of the shifts
	flipped bool
}

func (m mending) apply(transforms []mrcio.Transform) []mrcio.Transform {
	transforms = scaleShifts(transforms, cmp.Or(m.scale, 1))
	for i := 0; m.flipped && i < len(transforms); i++ {
		transforms[i].A[0][1] *= -1
		transforms[i].A[1][1] *= -1
	}
	return transforms
}

// isWhole tells a scale that a binning can explain.
func (m mending) isWhole() bool {
	factor := max(m.scale, 1/m.scale)
	return math.Abs(factor-math.Round(factor)) < 1e-9
}

func (m mending) String() string {
	scaled := fmt.Sprintf("with its shifts multiplied by %.3g", m.scale)
	if m.scale < 1 {
		scaled = fmt.Sprintf("with its shifts divided by %.3g", 1/m.scale)
	}
	switch {
	case !m.flipped:
		return scaled
	case m.scale == 1:
		return "upside down"
	}
	return "upside down and " + scaled
}

// bestMending finds the scale and the side at which the file's alignment fits best. A whole factor wins unless another has the edge.
func (o *opening) bestMending(chain *prepare.Chain) (mending, prepare.Fit) {
	const mostBinning = 16
	type candidate struct {
		mending
		fit prepare.Fit
	}
	best := func(factors ...float64) candidate {
		var candidates []candidate
		for _, factor := range factors {
			for _, m := range []mending{{factor, false}, {1 / factor, false}, {factor, true}, {1 / factor, true}} {
				candidates = append(candidates, candidate{m, chain.Fit(o.binned(m.apply(o.transforms)))})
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
		return second.mending, second.fit
	}
	return first.mending, first.fit
}
