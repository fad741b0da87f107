package evidence

import (
	"fmt"
	"strings"
)

// CTF describes the contrast transfer that a run corrected.
type CTF struct {
	Source      string   `json:"source"`      // of the defocus
	Corrections []string `json:"corrections"` // what was done with it

	// DefocusNm is the underfocus at each view's centre, in the stack's order. A tomogram has one.
	DefocusNm     []float64 `json:"defocusNm"`
	MedianNm      float64   `json:"medianNm"`
	AstigmatismNm float64   `json:"astigmatismNm,omitempty"`
	PhaseShift    float64   `json:"phaseShift,omitempty"` // degrees
	// Hand is 1 if the defocus rises with u tan θ, as IMOD has it, -1 if it falls, and 0 if that is unknown.
	Hand int `json:"hand"`
	// Slope is the verdict of the rings on the volume as it was written, so flipping the angles reverses it.
	Slope DefocusSlope `json:"slope,omitempty"`

	// Layers counts the depths for which the correction was made, if there was more than one.
	Layers int `json:"layers,omitempty"`

	Voltage           float64 `json:"voltageKv"`
	Cs                float64 `json:"csMm"`
	AmplitudeContrast float64 `json:"amplitudeContrast"`

	Rings *Rings `json:"rings,omitempty"` // if the run measured them
}

// Rings is the spectrum of all views, each stretched to the median defocus, as a share of its background.
type Rings struct {
	Frequencies []float64 `json:"frequencies"` // 1/Å
	Measured    []float64 `json:"measured"`
	Fitted      []float64 `json:"fitted"`
}

// String returns the correction as a line for the user.
func (c *CTF) String() string {
	text := fmt.Sprintf("The CTF at %.2f µm and %g kV, from %s, was %s",
		c.MedianNm/1000, c.Voltage, c.Source, strings.Join(c.Corrections, " and "))
	if c.Layers > 1 {
		text += fmt.Sprintf(", at %d depths", c.Layers)
	}
	return text
}

// DefocusSlope is the direction in which the defocus changes across the tilted views. It tells which face
// was towards the electron source, and so whether the angles and the tilt axis mirror the volume.
// It can't show a camera that mirrors its images.
type DefocusSlope string

// These are the verdicts on the slope.
const (
	SlopeUnmeasured DefocusSlope = ""         // the run fitted no rings
	SlopeUsual      DefocusSlope = "usual"    // z rises towards the source, as in IMOD's convention
	SlopeReversed   DefocusSlope = "reversed" // z rises away from the source
	SlopeUnclear    DefocusSlope = "unclear"  // the rings fit both about as well
)

// SlopeOf returns the verdict for a hand that the rings showed, and a volume that may be mirrored in z.
func SlopeOf(hand int, mirrored bool) DefocusSlope {
	switch {
	case hand == 0:
		return SlopeUnclear
	case (hand > 0) != mirrored:
		return SlopeUsual
	}
	return SlopeReversed
}

// IsClear reports whether the rings decided between the two slopes.
func (s DefocusSlope) IsClear() bool { return s == SlopeUsual || s == SlopeReversed }

// Verdict says what the slope proves and what it doesn't. It is empty if the slope wasn't measured.
func (s DefocusSlope) Verdict() string {
	const proof = "Only a structure of known hand can settle that, once for each microscope"
	switch s {
	case SlopeUsual:
		return "The defocus slopes the usual way, so the tomogram isn't mirrored, " +
			"unless the camera or its software mirrors the images. " + proof
	case SlopeReversed:
		return "The defocus slopes the reverse way, so the tomogram is mirrored, " +
			"unless the camera or its software mirrors the images too. " + proof + ". Flipping the angles gives the other hand"
	case SlopeUnclear:
		return "The rings don't show which way the defocus slopes, so they say nothing of the tomogram's hand"
	}
	return ""
}

// DefocusSlope returns the verdict of the run's rings.
func (e Evidence) DefocusSlope() DefocusSlope {
	if e.CTF == nil {
		return SlopeUnmeasured
	}
	return e.CTF.Slope
}
