package discover

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/locate"
)

// chooseAlignment sets aligned, transforms or tiltAxis, or none of them if nothing is known.
func (s *Series) chooseAlignment() (err error) {
	stack, file := s.Files.Stack, cmp.Or(s.Files.Transforms, s.Files.AreTomo)
	mode, reason := s.alignment(), s.whyAligned()
	switch {
	case mode == AlignmentAuto && locate.NamedPrealigned(stack):
		if file != "" {
			s.Warn(file, "not applied, since it fits the raw stack and not the prealigned one; open the raw stack")
		}
		return s.chooseTiltAxis()
	case s.Revision.Alignment == AlignmentNone:
		reason = "its views show that"
		s.Did("left the views as they are, since they are aligned already")
	case s.Revision.Alignment != "" && reason != "":
		s.Warn(stack, "it is taken as raw, as its views show, though it seems aligned (%s)", reason)
		reason = ""
	case mode == AlignmentAuto && reason != "":
		mode = AlignmentNone
	default:
		reason = ""
	}
	if reason != "" && file != "" {
		s.Warn(file, "not applied, since %s is already aligned (%s)", filepath.Base(stack), reason)
	}
	switch {
	case mode.isFromScratch(), mode == AlignmentAuto && file == "":
		return s.chooseTiltAxis()
	case mode == AlignmentFile && file == "":
		return fmt.Errorf("%s: no .xf or .aln lies beside it; name the alignment file", stack)
	case s.Options.TiltAxis != nil:
		s.Warn(stack, "the given tilt axis is not used, since the stack is aligned or has an alignment file; to use it, set the alignment to \"fine\"")
	}
	s.Aligned = mode == AlignmentNone
	if s.Aligned {
		return nil
	}
	return s.takeTransforms(file)
}

func (s *Series) alignment() Alignment {
	return cmp.Or(s.Revision.Alignment, s.Options.Alignment.Start())
}

// IsRaw tells whether the stack is to be aligned, or may have to be.
func (s *Series) IsRaw() bool {
	return s.Transforms != nil || s.TiltAxis != nil || s.alignment().isFromScratch()
}

// hasLabel looks for any of the texts, given in lower case.
func (s *Series) hasLabel(texts ...string) bool {
	labels := strings.ToLower(strings.Join(s.Header.Labels, "\n"))
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(labels, text) })
}

// whyAligned gives the sign that the stack is aligned, if there is one.
func (s *Series) whyAligned() string {
	header := s.Header
	if locate.NamedAligned(s.Files.Stack) {
		return "its name says so"
	}
	if slices.ContainsFunc(header.Labels, func(label string) bool {
		label = strings.ToLower(label)
		return strings.Contains(label, "newstack") && strings.Contains(label, "transformed")
	}) {
		return "a label says that newstack transformed it"
	}
	if com := s.TiltCom; com != nil && strings.EqualFold(com.Input, filepath.Base(s.Files.Stack)) {
		return "tilt.com reconstructs from it"
	}
	var rawSize [2]int
	if s.Mdoc != nil {
		rawSize = s.Mdoc.ImageSize
	}
	if aln := s.AreTomo; aln != nil {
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
func (s *Series) readTransforms(path string) (transforms []mrcio.Transform, binning float64, err error) {
	var alignedSize [2]int
	if s.AreTomo != nil {
		transforms, alignedSize = s.AreTomo.WithoutDark(s.Header.NZ).Transforms, s.AreTomo.RawSize
	} else {
		transforms, err = mrcio.ReadTransforms(path)
		if err != nil {
			return nil, 0, err
		}
		alignedSize = cmp.Or(s.TiltCom, &mrcio.TiltCom{}).FullImage
	}
	if len(transforms) != s.Header.NZ {
		return nil, 0, fmt.Errorf("%s: it has %d transforms for the %d views of %s; give the alignment of this stack",
			path, len(transforms), s.Header.NZ, s.Files.Stack)
	}
	binning = s.binnedFrom(alignedSize)
	return tomo.ScaleShifts(transforms, 1/binning), binning, nil
}

func (s *Series) takeTransforms(path string) error {
	transforms, binning, err := s.readTransforms(path)
	if err != nil {
		return err
	}
	s.Transforms, s.TransformsPath = s.Revision.Mending.Apply(transforms), path
	s.Took(path, "the alignment")
	if binning != 1 {
		s.Took(path, "its shifts divided by %g to fit this stack's size", binning)
	}
	if s.Revision.Mending != (Mending{}) {
		s.Warn(path, "it was made for another copy of this stack, and is applied %s, as the views show", s.Revision.Mending)
	}
	// AreTomo gives the dark views no rotation in an .xf.
	var unturned []int
	for view, t := range transforms {
		if t == mrcio.AxisTransform(0) {
			unturned = append(unturned, view)
		}
	}
	if len(unturned) > 0 && 2*len(unturned) < len(transforms) && math.Abs(tomo.AxisOf(transforms)) > 2 {
		s.Exclude(unturned)
		s.Took(path, "leaving out %s, which it doesn't align", ViewNumbers(unturned))
	}
	return nil
}

// UnusedTransforms gives the alignment that lies beside a stack which is taken as aligned, or nil.
func (s *Series) UnusedTransforms() []mrcio.Transform {
	if locate.NamedPrealigned(s.Files.Stack) {
		return nil
	}
	transforms, _, _ := s.readTransforms(cmp.Or(s.Files.Transforms, s.Files.AreTomo)) // One that can't be read is none.
	return transforms
}

// FindTiltAxis returns nil if there is none, and no path for one that was given.
func (s *Series) FindTiltAxis() (degrees *float64, path string) {
	inHeader, isInHeader := s.Header.TiltAxis()
	switch {
	case s.Options.TiltAxis != nil:
		return s.Options.TiltAxis, ""
	case s.Mdoc != nil && s.Mdoc.TiltAxis != nil && !s.Revision.AxisInHeader:
		return s.Mdoc.TiltAxis, s.Files.Mdoc
	case isInHeader:
		return &inHeader, s.Files.Stack
	}
	return nil, ""
}

func (s *Series) chooseTiltAxis() error {
	s.TiltAxis, s.AxisPath = s.FindTiltAxis()
	if s.TiltAxis == nil && s.Options.Alignment == AlignmentFine { // An alignment that is passed over still tells the hand.
		if transforms := s.UnusedTransforms(); transforms != nil {
			s.TiltAxis, s.AxisPath = new(math.Round(10*tomo.AxisOf(transforms))/10), cmp.Or(s.Files.Transforms, s.Files.AreTomo)
		}
	}
	if s.TiltAxis == nil && s.Options.Alignment == AlignmentCoarse {
		return fmt.Errorf("%s: %w, and a coarse alignment needs it", s.Files.Stack, ErrNoTiltAxis)
	}
	if s.Revision.AxisInHeader {
		s.Warn(s.Files.Mdoc, "its tilt axis is not used, since the views show that of the stack's header")
	}
	return nil
}

// NeedsAlignment tells whether an alignment must be found for the views, given whether they are counts.
func (s *Series) NeedsAlignment(areCounts bool) bool {
	if s.TiltAxis == nil || s.alignment().isFromScratch() {
		return s.alignment().isFromScratch()
	}
	// Processed stacks inherit the header's axis, so without counts it proves nothing.
	isTurned := math.Abs(*s.TiltAxis) > 2
	return areCounts || s.AxisPath == "" || s.AxisPath != s.Files.Stack && isTurned
}

// Binned scales an alignment of the stack to the binned views.
func (s *Series) Binned(transforms []mrcio.Transform) []mrcio.Transform {
	return tomo.ScaleShifts(transforms, 1/float64(s.Bin))
}

// LocalShift gives AreTomo's local alignment in binned pixels, or nil if its transforms aren't those in use.
func (s *Series) LocalShift() func(view int, x, y float64) (dx, dy float64) {
	if s.AreTomo == nil || s.AreTomo.Local == nil || s.Transforms == nil {
		return nil
	}
	aln := *s.AreTomo
	aln.RawSize = cmp.Or(aln.RawSize, [2]int{s.Header.NX, s.Header.NY})
	binning := s.binnedFrom(aln.RawSize) * float64(s.Bin)
	return func(view int, x, y float64) (dx, dy float64) {
		dx, dy = aln.LocalShift(view, x*binning, y*binning)
		return dx / binning, dy / binning
	}
}
