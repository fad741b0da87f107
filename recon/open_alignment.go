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
)

// chooseAlignment sets aligned, transforms or tiltAxis, or none of them if nothing is known.
func (o *opening) chooseAlignment() error {
	stack, file := o.files.Stack, cmp.Or(o.files.Transforms, o.files.AreTomo)
	mode := cmp.Or(o.options.Alignment, AlignmentAuto)
	if mode == AlignmentAuto && locate.NamedPrealigned(stack) {
		if file != "" {
			o.warn(file, "not applied, since it fits the raw stack and not the prealigned one; open the raw stack")
		}
		return o.chooseTiltAxis()
	}
	if reason := o.whyAligned(); mode == AlignmentAuto && reason != "" {
		mode = AlignmentNone
		if file != "" {
			o.warn(file, "not applied, since %s is already aligned (%s); to apply it anyway, set the alignment to \"file\"", filepath.Base(stack), reason)
		}
	}
	switch {
	case mode == AlignmentCoarse, mode == AlignmentAuto && file == "":
		return o.chooseTiltAxis()
	case mode == AlignmentFile && file == "":
		return fmt.Errorf("%s: no .xf or .aln lies beside it; name the alignment file", stack)
	case o.options.TiltAxis != nil:
		o.warn(stack, "the given tilt axis is not used, since the stack is aligned or has an alignment file; to use it, set the alignment to \"coarse\"")
	}
	if o.aligned = mode == AlignmentNone; o.aligned {
		return nil
	}
	return o.readTransforms(file)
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

func (o *opening) readTransforms(path string) (err error) {
	var alignedSize [2]int
	if aln := o.areTomo; aln != nil {
		if len(aln.Angles) != o.header.NZ {
			o.areTomo = aln.WithoutDark(o.header.NZ)
		}
		o.transforms, alignedSize = o.areTomo.Transforms, aln.RawSize
	} else if o.transforms, err = mrcio.ReadTransforms(path); err != nil {
		return err
	} else if o.tiltCom != nil {
		alignedSize = o.tiltCom.FullImage
	}
	if len(o.transforms) != o.header.NZ {
		return fmt.Errorf("%s: it has %d transforms for the %d views of %s; give the alignment of this stack",
			path, len(o.transforms), o.header.NZ, o.files.Stack)
	}
	o.took(path, "the alignment")
	if factor := o.binnedFrom(alignedSize); factor != 1 {
		o.transforms = scaleShifts(o.transforms, 1/factor)
		o.took(path, "its shifts divided by %g to fit this stack's size", factor)
	} else if alignedSize[0] == 0 && o.mdoc != nil && o.binnedFrom(o.mdoc.ImageSize) != 1 {
		o.warn(path, "its shifts are taken to be in this stack's pixels, though the .mdoc's views are %d x %d; if those were aligned, open them instead",
			o.mdoc.ImageSize[0], o.mdoc.ImageSize[1])
	}
	return nil
}

func scaleShifts(transforms []mrcio.Transform, scale float64) []mrcio.Transform {
	scaled := slices.Clone(transforms)
	for i, t := range scaled {
		scaled[i].D = [2]float64{t.D[0] * scale, t.D[1] * scale}
	}
	return scaled
}

func (o *opening) chooseTiltAxis() error {
	inLabel, isInLabel := o.header.TiltAxis()
	switch {
	case o.options.TiltAxis != nil:
		o.tiltAxis = o.options.TiltAxis
	case o.mdoc != nil && o.mdoc.TiltAxis != nil:
		o.tiltAxis = o.mdoc.TiltAxis
	case isInLabel:
		o.tiltAxis = &inLabel
	case o.options.Alignment == AlignmentCoarse:
		return fmt.Errorf("%s: %w, and a coarse alignment needs it", o.files.Stack, ErrNoTiltAxis)
	}
	return nil
}

// needsCoarseAlignment is asked once the values have shown whether they are counts.
func (o *opening) needsCoarseAlignment() bool {
	stack := o.files.Stack
	switch {
	case o.aligned || o.transforms != nil:
		return false
	case o.tiltAxis == nil:
		if o.series.FromCounts {
			o.warn(stack, "it holds raw counts, but has no alignment file and no known tilt axis, so it is taken as aligned; if it isn't, give the tilt axis")
		}
		return false
	case o.options.TiltAxis != nil:
		return true
	}
	source := stack
	if o.mdoc != nil && o.mdoc.TiltAxis != nil {
		source = o.files.Mdoc
	}
	// Processed stacks inherit the label, so without counts it proves nothing.
	isTurned := math.Abs(*o.tiltAxis) > 2
	if !o.series.FromCounts && o.options.Alignment != AlignmentCoarse && (source == stack || !isTurned) {
		if isTurned {
			o.warn(stack, "it is taken as aligned, though a label puts the tilt axis at %g°; if it is raw, set the alignment to \"coarse\"", *o.tiltAxis)
		}
		return false
	}
	o.took(source, "the tilt axis, at %g°", *o.tiltAxis)
	return true
}
