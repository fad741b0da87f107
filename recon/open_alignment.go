package recon

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/locate"
	"github.com/unwedge/unwedge/recon/internal/prepare"
)

// chooseAlignment sets aligned, transforms or tiltAxis, or none of them if nothing is known.
func (o *opening) chooseAlignment() (err error) {
	stack, file := o.files.Stack, cmp.Or(o.files.Transforms, o.files.AreTomo)
	mode, reason := cmp.Or(o.learnt.alignment, o.options.Alignment, AlignmentAuto), o.whyAligned()
	switch {
	case mode == AlignmentAuto && locate.NamedPrealigned(stack):
		if file != "" {
			o.warn(file, "not applied, since it fits the raw stack and not the prealigned one; open the raw stack")
		}
		return o.chooseTiltAxis()
	case o.learnt.alignment == AlignmentNone:
		reason = "its views show that"
		o.did("left the views as they are, since they are aligned already")
	case o.learnt.alignment != "" && reason != "":
		o.warn(stack, "it is taken as raw, as its views show, though it seems aligned (%s)", reason)
		reason = ""
	case mode == AlignmentAuto && reason != "":
		mode = AlignmentNone
	default:
		reason = ""
	}
	if reason != "" && file != "" {
		o.warn(file, "not applied, since %s is already aligned (%s)", filepath.Base(stack), reason)
	}
	switch {
	case mode == AlignmentCoarse, mode == AlignmentAuto && file == "":
		return o.chooseTiltAxis()
	case mode == AlignmentFile && file == "":
		return fmt.Errorf("%s: no .xf or .aln lies beside it; name the alignment file", stack)
	case o.options.TiltAxis != nil:
		o.warn(stack, "the given tilt axis is not used, since the stack is aligned or has an alignment file; to use it, set the alignment to \"coarse\"")
	}
	o.aligned = mode == AlignmentNone
	if o.aligned {
		return nil
	}
	return o.takeTransforms(file)
}

// isRaw tells whether the stack is to be aligned, or may have to be.
func (o *opening) isRaw() bool { return o.transforms != nil || o.tiltAxis != nil }

// hasLabel looks for any of the texts, given in lower case.
func (o *opening) hasLabel(texts ...string) bool {
	labels := strings.ToLower(strings.Join(o.header.Labels, "\n"))
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(labels, text) })
}

// whyAligned gives the sign that the stack is aligned, if there is one.
func (o *opening) whyAligned() string {
	header := o.header
	if locate.NamedAligned(o.files.Stack) {
		return "its name says so"
	}
	if slices.ContainsFunc(header.Labels, func(label string) bool {
		label = strings.ToLower(label)
		return strings.Contains(label, "newstack") && strings.Contains(label, "transformed")
	}) {
		return "a label says that newstack transformed it"
	}
	if com := o.tiltCom; com != nil && strings.EqualFold(com.Input, filepath.Base(o.files.Stack)) {
		return "tilt.com reconstructs from it"
	}
	var rawSize [2]int
	if o.mdoc != nil {
		rawSize = o.mdoc.ImageSize
	}
	if aln := o.areTomo; aln != nil {
		if len(aln.Dark) > 0 && header.NZ == len(aln.Angles)-len(aln.Dark) {
			return "it lacks the views that AreTomo left out"
		}
		rawSize = cmp.Or(aln.RawSize, rawSize)
	}
	if (rawSize[0]-rawSize[1])*(header.NX-header.NY) < 0 {
		return "its width and height are the raw stack's, swapped"
	}
	return ""
}

// readTransforms gives a file's alignment in the stack's pixels, and the binning of the stack since it was aligned.
func (o *opening) readTransforms(path string) (transforms []mrcio.Transform, binning float64, err error) {
	var alignedSize [2]int
	if o.areTomo != nil {
		transforms, alignedSize = o.areTomo.WithoutDark(o.header.NZ).Transforms, o.areTomo.RawSize
	} else {
		if transforms, err = mrcio.ReadTransforms(path); err != nil {
			return nil, 0, err
		}
		alignedSize = cmp.Or(o.tiltCom, &mrcio.TiltCom{}).FullImage
	}
	if len(transforms) != o.header.NZ {
		return nil, 0, fmt.Errorf("%s: it has %d transforms for the %d views of %s; give the alignment of this stack",
			path, len(transforms), o.header.NZ, o.files.Stack)
	}
	binning = o.binnedFrom(alignedSize)
	return scaleShifts(transforms, 1/binning), binning, nil
}

func (o *opening) takeTransforms(path string) error {
	transforms, binning, err := o.readTransforms(path)
	if err != nil {
		return err
	}
	o.transforms = o.learnt.mending.apply(transforms)
	o.took(path, "the alignment")
	if binning != 1 {
		o.took(path, "its shifts divided by %g to fit this stack's size", binning)
	}
	if o.learnt.mending != (mending{}) {
		o.warn(path, "it was made for another copy of this stack, and is applied %s, as the views show", o.learnt.mending)
	}
	// AreTomo gives the dark views no rotation in an .xf.
	var unturned []int
	for view, t := range transforms {
		if t == mrcio.AxisTransform(0) {
			unturned = append(unturned, view)
		}
	}
	if len(unturned) > 0 && 2*len(unturned) < len(transforms) && math.Abs(prepare.AxisOf(transforms)) > 2 {
		o.exclude(unturned)
		o.took(path, "leaving out %s, which it doesn't align", viewNumbers(unturned))
	}
	return nil
}

// unusedTransforms gives the alignment that lies beside a stack which is taken as aligned, or nil.
func (o *opening) unusedTransforms() []mrcio.Transform {
	if locate.NamedPrealigned(o.files.Stack) {
		return nil
	}
	transforms, _, _ := o.readTransforms(cmp.Or(o.files.Transforms, o.files.AreTomo)) // One that can't be read is none.
	return transforms
}

func scaleShifts(transforms []mrcio.Transform, scale float64) []mrcio.Transform {
	scaled := slices.Clone(transforms)
	for i, t := range scaled {
		scaled[i].D = [2]float64{t.D[0] * scale, t.D[1] * scale}
	}
	return scaled
}

// findTiltAxis returns nil if there is none, and no path for one that was given.
func (o *opening) findTiltAxis() (degrees *float64, path string) {
	inHeader, isInHeader := o.header.TiltAxis()
	switch {
	case o.options.TiltAxis != nil:
		return o.options.TiltAxis, ""
	case o.mdoc != nil && o.mdoc.TiltAxis != nil && !o.learnt.axisInHeader:
		return o.mdoc.TiltAxis, o.files.Mdoc
	case isInHeader:
		return &inHeader, o.files.Stack
	}
	return nil, ""
}

func (o *opening) chooseTiltAxis() error {
	o.tiltAxis, o.axisPath = o.findTiltAxis()
	if o.tiltAxis == nil && o.options.Alignment == AlignmentCoarse {
		return fmt.Errorf("%s: %w, and a coarse alignment needs it", o.files.Stack, ErrNoTiltAxis)
	}
	if o.learnt.axisInHeader {
		o.warn(o.files.Mdoc, "its tilt axis is not used, since the views show that of the stack's header")
	}
	return nil
}

// needsCoarseAlignment is asked once the values have shown whether they are counts.
func (o *opening) needsCoarseAlignment() bool {
	if o.tiltAxis == nil {
		return false
	}
	// Processed stacks inherit the header's axis, so without counts it proves nothing.
	isTurned := math.Abs(*o.tiltAxis) > 2
	return o.series.FromCounts || o.axisPath == "" || cmp.Or(o.learnt.alignment, o.options.Alignment) == AlignmentCoarse ||
		o.axisPath != o.files.Stack && isTurned
}
