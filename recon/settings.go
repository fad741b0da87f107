package recon

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Method is a way to reconstruct.
type Method string

// The methods.
const (
	MethodDeepDeWedge Method = "ddw"
	MethodWBP         Method = "wbp"
	MethodSIRT        Method = "sirt" // stopped where it best predicts views that it hasn't seen
)

// Filter is the radial weighting of a WBP.
type Filter string

// The filters.
const (
	FilterRamp     Filter = "ramp"      // exact, and the noisiest
	FilterIMOD     Filter = "imod"      // a ramp to 0.35 cycles a pixel, then a Gaussian fall-off
	FilterHamming  Filter = "hamming"   // a ramp under a Hamming window
	FilterSIRTLike Filter = "sirt-like" // the contrast of some iterations of SIRT
)

// Preset is how long DeepDeWedge trains.
type Preset string

// The presets.
const (
	PresetQuick    Preset = "quick"
	PresetStandard Preset = "standard"
	PresetBest     Preset = "best"
)

// Origin is the convention for the origin in a tomogram's header.
type Origin string

// The origins.
const (
	OriginStack Origin = "stack" // a feature keeps its place at any binning, region and shift
	OriginIMOD  Origin = "imod"  // as IMOD's tilt and trimvol -rx write it
)

// Origins lists the origins, the default first.
func Origins() []Origin { return []Origin{OriginStack, OriginIMOD} }

// Methods lists the methods, the default first.
func Methods() []Method { return []Method{MethodDeepDeWedge, MethodWBP, MethodSIRT} }

// Filters lists the filters.
func Filters() []Filter { return []Filter{FilterRamp, FilterIMOD, FilterHamming, FilterSIRTLike} }

// Presets lists the presets, quickest first.
func Presets() []Preset { return []Preset{PresetQuick, PresetStandard, PresetBest} }

// Settings says how to reconstruct. The zero value of each field is its default.
// It can be stored as JSON.
type Settings struct {
	Method     Method `json:"method,omitempty"`     // default: MethodDeepDeWedge
	Filter     Filter `json:"filter,omitempty"`     // default: FilterIMOD; it doesn't affect DeepDeWedge
	Preset     Preset `json:"preset,omitempty"`     // default: PresetStandard
	Thickness  int    `json:"thickness,omitempty"`  // voxels in z; default: [Series.DefaultThickness]
	FlipAngles bool   `json:"flipAngles,omitempty"` // negate the angles, which mirrors the volume in z
	Exclude    []int  `json:"exclude,omitempty"`    // views to leave out, counted from 0
	Region     Region `json:"region,omitzero"`      // default: the whole field of view
	HoldOut    bool   `json:"holdOut,omitempty"`    // keep a few views out of everything, to score the result
	Origin     Origin `json:"origin,omitempty"`     // default: OriginStack
	Seed       uint64 `json:"seed,omitempty"`
	// Strength, from 0 to 1, is how much of the noise DeepDeWedge removes where the data were measured.
	// It acts after training. The default is [DefaultStrength].
	Strength *float64 `json:"strength,omitempty"`

	Threads int    `json:"threads,omitempty"` // default: all cores; the result doesn't depend on it
	Memory  int64  `json:"memory,omitempty"`  // the most bytes to hold, garbage aside; default: what the machine has
	Device  Device `json:"device,omitempty"`  // default: DeviceCPU

	// The defaults of the rest follow from the recipe and the preset, or from the job's model.
	Recipe       Recipe  `json:"recipe,omitempty"`
	Network      Network `json:"network,omitempty"`
	Channels     int     `json:"channels,omitempty"` // at full resolution
	Depth        int     `json:"depth,omitempty"`    // how often the network halves the resolution
	Patch        int     `json:"patch,omitempty"`    // the side of a training cube
	Batch        int     `json:"batch,omitempty"`    // cubes in a step
	Steps        int     `json:"steps,omitempty"`
	LearningRate float64 `json:"learningRate,omitempty"`
}

// Region is a part of the volume in x and y, in voxels counted from 0. A Width or
// Height of 0 reaches to the volume's end.
type Region struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// DefaultStrength gives the volume that best predicts unseen views.
const DefaultStrength = 0.5

const maxThreads = 1024

// Check reports the first setting that no series could make valid.
func (s Settings) Check() error {
	switch {
	case s.Method != "" && !slices.Contains(Methods(), s.Method):
		return fmt.Errorf("there is no method %q; choose ddw, wbp or sirt", s.Method)
	case s.Filter != "" && !slices.Contains(Filters(), s.Filter):
		return fmt.Errorf("there is no filter %q; choose ramp, imod, hamming or sirt-like", s.Filter)
	case s.Preset != "" && !slices.Contains(Presets(), s.Preset):
		return fmt.Errorf("there is no preset %q; choose quick, standard or best", s.Preset)
	case s.Origin != "" && !slices.Contains(Origins(), s.Origin):
		return fmt.Errorf("there is no origin %q; choose stack or imod", s.Origin)
	case s.Thickness < 0 || s.Thickness > maxSide:
		return fmt.Errorf("a thickness of %d is out of range; give 1 to %d voxels", s.Thickness, maxSide)
	case min(s.Region.X, s.Region.Y, s.Region.Width, s.Region.Height) < 0:
		return errors.New("the region has a negative start or size; give voxels counted from 0")
	case s.Strength != nil && !(*s.Strength >= 0 && *s.Strength <= 1):
		return fmt.Errorf("a strength of %g is out of range; give 0 to 1", *s.Strength)
	case s.Threads < 0 || s.Threads > maxThreads:
		return fmt.Errorf("%d threads is out of range; give 1 to %d", s.Threads, maxThreads)
	case s.Memory < 0:
		return errors.New("the memory limit is negative; give a number of bytes")
	}
	return cmp.Or(s.Device.check(), s.checkTraining())
}
