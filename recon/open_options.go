package recon

import (
	"fmt"
	"math"
	"slices"
)

// Guess overrules one of the guesses of [Open].
type Guess string

// The answers. The empty one is GuessAuto.
const (
	GuessAuto Guess = "auto"
	GuessYes  Guess = "yes"
	GuessNo   Guess = "no"
)

// or settles the matter, given what Open would guess.
func (g Guess) or(guessed bool) bool { return g == GuessYes || guessed && g != GuessNo }

// Alignment is how a stack's views are brought into register.
type Alignment string

// The alignments. The empty one is AlignmentAuto.
const (
	AlignmentAuto   Alignment = "auto"
	AlignmentNone   Alignment = "none"   // the stack is aligned already
	AlignmentFile   Alignment = "file"   // apply the .xf or .aln, even to a stack that seems aligned
	AlignmentCoarse Alignment = "coarse" // correlate neighbouring views, even if there is a file
)

// AngleUnit is the unit of a list of angles.
type AngleUnit string

// The units. With none, angles are degrees, and [ErrRadians] and [ErrAngleRange] guard them.
const (
	Degrees AngleUnit = "degrees"
	Radians AngleUnit = "radians"
)

// OpenOptions overrules what [Open] would find or guess. The zero value of each
// field is its default. Those with a JSON name can be stored.
type OpenOptions struct {
	AnglesPath    string `json:"anglesPath,omitempty"`    // a list of angles, an .mdoc or an .aln
	AlignmentPath string `json:"alignmentPath,omitempty"` // an .xf or an .aln
	MdocPath      string `json:"mdocPath,omitempty"`
	TiltComPath   string `json:"tiltComPath,omitempty"`
	// OddPath is a stack from the odd movie frames. The opened one is then from the even frames.
	OddPath string `json:"oddPath,omitempty"`

	AngleUnit  AngleUnit `json:"angleUnit,omitempty"`
	Alignment  Alignment `json:"alignment,omitempty"`
	TiltAxis   *float64  `json:"tiltAxis,omitempty"`   // degrees from y in the raw views, for a coarse alignment
	TiltOffset *float64  `json:"tiltOffset,omitempty"` // degrees to add to each angle
	XAxisTilt  *float64  `json:"xAxisTilt,omitempty"`  // degrees
	ZShift     *float64  `json:"zShift,omitempty"`     // as in [Series]

	Bin       int     `json:"bin,omitempty"`       // default: 1, or 10 to 15 Å a pixel for a large stack from a microscope
	PixelSize float64 `json:"pixelSize,omitempty"` // Å, before binning

	Counts    Guess `json:"counts,omitempty"`    // take the logarithm and normalise each view
	HotPixels Guess `json:"hotPixels,omitempty"` // replace them
	DarkViews Guess `json:"darkViews,omitempty"` // leave them out

	DoseWeight  bool    `json:"doseWeight,omitempty"`
	DosePerView float64 `json:"dosePerView,omitempty"` // e/Å²; default: from the .mdoc or _TLT.txt

	// Insist takes the files and the options at their word, whatever the data show.
	Insist bool `json:"insist,omitempty"`

	For     *Purpose `json:"-"` // the work that will follow; optional
	Threads int      `json:"-"` // default: all cores
	// OnProgress hears of the share that is done, from 0 to 1. Calls come one at
	// a time, from any goroutine.
	OnProgress func(fraction float64) `json:"-"`
	// Interrupted is asked between views, from any goroutine, and its error ends
	// the work. A context's Err method fits.
	Interrupted func() error `json:"-"`
}

const maxBin = 64

// Check reports the first option that no stack could make valid.
func (o OpenOptions) Check() error {
	for _, guess := range []Guess{o.Counts, o.HotPixels, o.DarkViews} {
		if !slices.Contains([]Guess{"", GuessAuto, GuessYes, GuessNo}, guess) {
			return fmt.Errorf("%q is no answer about counts, hot pixels or dark views; choose auto, yes or no", guess)
		}
	}
	for _, number := range []struct {
		name      string
		value     *float64
		low, high float64
	}{
		{"a tilt axis", o.TiltAxis, -360, 360}, {"a tilt offset", o.TiltOffset, -360, 360},
		{"an X-axis tilt", o.XAxisTilt, -maxXAxisTilt, maxXAxisTilt}, {"a z shift", o.ZShift, -maxSide, maxSide},
		{"a pixel size", &o.PixelSize, 0, 1e6}, {"a dose", &o.DosePerView, 0, 1e3},
	} {
		if v := number.value; v != nil && (math.IsNaN(*v) || *v < number.low || *v > number.high) {
			return fmt.Errorf("%s of %g is out of range; give %g to %g", number.name, *v, number.low, number.high)
		}
	}
	switch {
	case !slices.Contains([]Alignment{"", AlignmentAuto, AlignmentNone, AlignmentFile, AlignmentCoarse}, o.Alignment):
		return fmt.Errorf("there is no alignment %q; choose auto, none, file or coarse", o.Alignment)
	case !slices.Contains([]AngleUnit{"", Degrees, Radians}, o.AngleUnit):
		return fmt.Errorf("there is no angle unit %q; choose degrees or radians", o.AngleUnit)
	case o.Bin < 0 || o.Bin > maxBin:
		return fmt.Errorf("a binning of %d is out of range; give 1 to %d", o.Bin, maxBin)
	}
	return Settings{Threads: o.Threads}.Check()
}
