package evidence

import (
	"fmt"
	"strings"
)

// CTF is the contrast transfer that a run corrected.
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

	// Layers is for how many depths the correction was made, if for more than one.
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

// String gives the correction as a line for the user.
func (c *CTF) String() string {
	text := fmt.Sprintf("The CTF at %.2f µm and %g kV, from %s, was %s", c.MedianNm/1000, c.Voltage, c.Source, strings.Join(c.Corrections, " and "))
	if c.Layers > 1 {
		text += fmt.Sprintf(", at %d depths", c.Layers)
	}
	return text
}
