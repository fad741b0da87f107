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

// UprightAxis is the most that a tilt axis may lie from y, in degrees, for the views to count as unturned.
const UprightAxis = 2

// GivenAlignment is what the files and the options say of a stack's alignment.
// At most one of Aligned, Transforms and TiltAxis is set.
type GivenAlignment struct {
	Aligned        bool              // the stack came aligned
	Transforms     []mrcio.Transform // from raw to aligned views, in the stack's pixels
	TransformsPath string
	TiltAxis       *float64 // degrees from y, for an alignment that may have to be found
	AxisPath       string   // empty if an option gave the axis
}

// chooseAlignment decides whether the stack is left as it is, aligned by a file, or aligned from scratch.
func chooseAlignment(s *Series, report *Report) (GivenAlignment, error) {
	stack := s.Files.Stack
	file := s.Files.Alignment()
	mode := s.alignmentMode()
	reason := whyAligned(&s.Metadata)
	switch {
	case mode == AlignmentAuto && locate.NamedPrealigned(stack):
		if file != "" {
			report.Warn(file, "not applied, since it fits the raw stack and not the prealigned one; open the raw stack")
		}
		return chooseTiltAxis(s, report)
	case s.Revision.Alignment == AlignmentNone:
		reason = "its views show that"
		report.Did("left the views as they are, since they are aligned already")
	case s.Revision.Alignment != "" && reason != "":
		report.Warn(stack, "it is taken as raw, as its views show, though it seems aligned (%s)", reason)
		reason = ""
	case mode == AlignmentAuto && reason != "":
		mode = AlignmentNone
	default:
		reason = ""
	}
	if reason != "" && file != "" {
		report.Warn(file, "not applied, since %s is already aligned (%s)", filepath.Base(stack), reason)
	}
	switch {
	case mode.isFromScratch(), mode == AlignmentAuto && file == "":
		return chooseTiltAxis(s, report)
	case mode == AlignmentFile && file == "":
		return GivenAlignment{}, fmt.Errorf("%s: no .xf or .aln lies beside it; name the alignment file", stack)
	case s.Options.TiltAxis != nil:
		report.Warn(stack, "the given tilt axis is not used, since the stack is aligned or has an alignment file; "+
			`to use it, set the alignment to "fine"`)
	}
	if mode == AlignmentNone {
		return GivenAlignment{Aligned: true}, nil
	}
	transforms, binning, err := readTransforms(&s.Metadata)
	report.Took(file, "the alignment")
	if binning != 1 {
		report.Took(file, "its shifts divided by %g to fit this stack's size", binning)
	}
	if refit := s.Revision.Refit; refit != (Refit{}) {
		report.Warn(file, "it was made for another copy of this stack, and is applied %s, as the views show", refit)
	}
	return GivenAlignment{Transforms: s.Revision.Refit.Apply(transforms), TransformsPath: file}, err
}

// whyAligned returns the sign in its files that the stack is aligned, or "" if there is none.
func whyAligned(m *Metadata) string {
	isFromNewstack := func(label string) bool {
		label = strings.ToLower(label)
		return strings.Contains(label, "newstack") && strings.Contains(label, "transformed")
	}
	rawSize := cmp.Or(cmp.Or(m.AreTomo, &mrcio.AreTomo{}).RawSize, cmp.Or(m.Mdoc, &mrcio.Mdoc{}).ImageSize)
	switch {
	case m.Movies != nil: // In a view's name, "aligned" speaks of its frames.
		return ""
	case m.Project != nil: // Its images are raw, whatever it is called.
	case locate.NamedAligned(m.Files.Stack):
		return "its name says so"
	case slices.ContainsFunc(m.Header.Labels, isFromNewstack):
		return "a label says that newstack transformed it"
	case m.TiltCom != nil && strings.EqualFold(m.TiltCom.Input, filepath.Base(m.Files.Stack)):
		return "tilt.com reconstructs from it"
	case m.lacksDarkViews():
		return "it lacks the views that AreTomo left out"
	case (rawSize[0]-rawSize[1])*(m.Header.NX-m.Header.NY) < 0:
		return "its width and height are the raw stack's, swapped"
	}
	return ""
}

// readTransforms returns the given alignment in the stack's pixels, and the binning of the stack since it was aligned.
func readTransforms(m *Metadata) (transforms []mrcio.Transform, binning float64, err error) {
	switch {
	case m.Project != nil && m.Files.Transforms == m.Project.Path:
		return m.Project.Transforms, 1, nil
	case m.AreTomo != nil:
		transforms = m.AreTomo.Transforms
		binning = m.binnedFrom(m.AreTomo.RawSize)
	default:
		transforms, err = mrcio.ReadTransforms(m.Files.Transforms)
		binning = m.binnedFrom(cmp.Or(m.TiltCom, &mrcio.TiltCom{}).FullImage)
	}
	if err != nil {
		return nil, 0, err
	}
	if len(transforms) != m.Header.NZ {
		return nil, 0, fmt.Errorf("%s: it has %d transforms for the %d views of %s; give the alignment of this stack",
			m.Files.Alignment(), len(transforms), m.Header.NZ, m.Files.Stack)
	}
	return tomo.ScaleShifts(transforms, 1/binning), binning, nil
}

// UnusedTransforms returns the alignment that lies beside a stack and isn't applied to it, or nil.
func (s *Series) UnusedTransforms() []mrcio.Transform {
	if locate.NamedPrealigned(s.Files.Stack) {
		return nil
	}
	transforms, _, _ := readTransforms(&s.Metadata) // A file that can't be read counts as absent.
	return transforms
}

// findTiltAxis returns the tilt axis, or nil, and the file that gives it. The path is empty if an option gives it.
func findTiltAxis(s *Series) (degrees *float64, path string) {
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

// chooseTiltAxis returns the axis from which an alignment from scratch starts, if one is known.
func chooseTiltAxis(s *Series, report *Report) (GivenAlignment, error) {
	axis, path := findTiltAxis(s)
	if axis == nil && s.Options.Alignment == AlignmentFine {
		// An alignment file that isn't applied still gives the hand.
		if transforms := s.UnusedTransforms(); transforms != nil {
			axis = new(math.Round(10*tomo.AxisOf(transforms)) / 10)
			path = s.Files.Alignment()
		}
	}
	if axis == nil && s.Options.Alignment == AlignmentCoarse {
		return GivenAlignment{}, fmt.Errorf("%s: %w, and a coarse alignment needs it", s.Files.Stack, ErrNoTiltAxis)
	}
	if s.Revision.AxisInHeader {
		report.Warn(s.Files.Mdoc, "its tilt axis is not used, since the views show that of the stack's header")
	}
	return GivenAlignment{TiltAxis: axis, AxisPath: path}, nil
}

func (s *Series) alignmentMode() Alignment {
	return cmp.Or(s.Revision.Alignment, s.Options.Alignment.Start())
}

// IsRaw reports whether the stack is to be aligned, or may have to be.
func (s *Series) IsRaw() bool {
	return s.Transforms != nil || s.TiltAxis != nil || s.alignmentMode().isFromScratch()
}

// NeedsAlignment reports whether an alignment must be found for the views, given whether they are counts.
func (s *Series) NeedsAlignment(areCounts bool) bool {
	if s.alignmentMode().isFromScratch() || s.Project != nil && s.TiltAxis != nil {
		return true
	}
	// A processed stack inherits the axis in its header, so that axis proves nothing unless the views are counts.
	isInHeader := s.AxisPath == s.Files.Stack && s.AxisPath != s.Files.Mdoc
	return s.TiltAxis != nil && (areCounts || s.AxisPath == "" || !isInHeader && math.Abs(*s.TiltAxis) > UprightAxis)
}

// Binned returns transforms of the stack with their shifts in binned pixels.
func (s *Series) Binned(transforms []mrcio.Transform) []mrcio.Transform {
	return tomo.ScaleShifts(transforms, 1/float64(s.Bin))
}

// LocalShift returns AreTomo's or Warp's local alignment in binned pixels, or nil if there is none or it isn't applied.
func (s *Series) LocalShift() func(view int, x, y float64) (dx, dy float64) {
	if s.AreTomo == nil || s.AreTomo.Local == nil || s.Transforms == nil {
		return projectLocalShift(s)
	}
	aln := *s.AreTomo
	aln.RawSize = cmp.Or(aln.RawSize, [2]int{s.Header.NX, s.Header.NY})
	binning := s.binnedFrom(aln.RawSize) * float64(s.Bin)
	return func(view int, x, y float64) (dx, dy float64) {
		dx, dy = aln.LocalShift(view, x*binning, y*binning)
		return dx / binning, dy / binning
	}
}
