package recon

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/reconcile"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/setting"
)

// Settings says how to reconstruct. [Table] describes each field, whose zero value is its default. It can be stored as JSON.
type Settings struct {
	Method      Method   `json:"method,omitempty"`
	Filter      Filter   `json:"filter,omitempty"`
	Preset      Preset   `json:"preset,omitempty"`
	Thickness   int      `json:"thickness,omitempty"`
	FlipAngles  bool     `json:"flipAngles,omitempty"`
	Exclude     []int    `json:"exclude,omitempty"` // counted from 0
	Region      Region   `json:"region,omitzero"`
	HoldOut     bool     `json:"holdOut,omitempty"`
	Origin      Origin   `json:"origin,omitempty"`
	Seed        uint64   `json:"seed,omitempty"`
	Strength    *float64 `json:"strength,omitempty"`
	EraseGold   bool     `json:"eraseGold,omitempty"`
	FromScratch bool     `json:"fromScratch,omitempty"`

	CTF            CTFMode  `json:"ctf,omitempty"`
	DeconvStrength *float64 `json:"deconvStrength,omitempty"`
	DeconvFalloff  *float64 `json:"deconvFalloff,omitempty"`
	DeconvHighPass float64  `json:"deconvHighPass,omitempty"`

	Threads int    `json:"threads,omitempty"`
	Memory  int64  `json:"memory,omitempty"` // bytes
	Device  string `json:"device,omitempty"`

	Recipe       Recipe  `json:"recipe,omitempty"`
	Network      Network `json:"network,omitempty"`
	Channels     int     `json:"channels,omitempty"`
	Depth        int     `json:"depth,omitempty"`
	Patch        int     `json:"patch,omitempty"`
	Batch        int     `json:"batch,omitempty"`
	Steps        int     `json:"steps,omitempty"`
	LearningRate float64 `json:"learningRate,omitempty"`
}

// DefaultStrength is the strength of the volume that best predicts unseen views.
const DefaultStrength = reconcile.BestStrength

const maxThreads = 1024

// These are the window's names for the choices that it doesn't simply capitalise.
var (
	methodLabels = map[string]string{"ddw": "DeepDeWedge", "wbp": "WBP", "sirt": "SIRT"}
	filterLabels = map[string]string{"imod": "IMOD", "sirt-like": "SIRT-like"}
	ctfLabels    = map[string]string{
		"auto": "DeepDeWedge corrects it", "off": "Not corrected", "flip": "Flip the WBP's phases too",
		"deconv-warp": "Deconvolve, as Warp", "deconv-isonet": "Deconvolve, as IsoNet",
	}
)

// Table lists every choice that a user has, bound to the fields of the given options and settings. Either may be nil.
// The flags, the window's labels, validation, commands, the rule for what is current and the manual's reference all come from it.
func Table(o *OpenOptions, s *Settings) setting.Table {
	o = cmp.Or(o, new(OpenOptions))
	s = cmp.Or(s, new(Settings))
	const (
		series, output, network, training = setting.Series, setting.Output, setting.Network, setting.Training
		header, volume, all               = setting.ReachHeader, setting.ReachVolume, setting.ReachTraining
		beside                            = "beside the stack"
		fromTiltCom                       = "from tilt.com or positioning"
	)
	guess := func(field *Guess) setting.Value { return setting.Choice(field, GuessAuto, GuessYes, GuessNo) }
	return setting.Table{
		{Name: "method", Group: "Result", Value: setting.Choice(&s.Method, Methods()...).Labelled(methodLabels), Default: "ddw",
			Needs: series | output, Outdates: all, Help: "DeepDeWedge, weighted back-projection or SIRT"},
		{Name: "filter", Group: "Result", Value: setting.Choice(&s.Filter, Filters()...).Labelled(filterLabels), Default: "imod",
			Needs: series | setting.WBP, Outdates: all, Help: "the WBP's filter; DeepDeWedge ignores it"},
		{Name: "strength", Group: "Result", Value: setting.Optional(&s.Strength, 0, 1), Default: fmt.Sprint(DefaultStrength),
			Needs: network | output, Outdates: volume,
			Help: "how much to denoise: 0 keeps the measured data, and 1 is the network's own estimate"},
		{Name: "erase-gold", Label: "Erase gold beads", Group: "Result", Value: setting.Switch(&s.EraseGold), Needs: series, Outdates: all,
			Help: "erase gold beads and their streaks, from the WBP too"},
		{Name: "hold-out", Label: "Test on held-out views", Group: "Result", Value: setting.Switch(&s.HoldOut), Needs: series | output,
			Outdates: all, Help: "set a few views aside, and report how well they are predicted"},

		{Name: "thickness", Group: "Geometry", Value: setting.Whole(&s.Thickness, 1, tomo.MaxSide), Unit: "voxels", Needs: series,
			Outdates: all, Unset: "from tilt.com or positioning, or else the stack's width up to 300",
			Help: "the size in z, after binning"},
		{Name: "z-shift", Group: "Geometry", Value: setting.Optional(&o.ZShift, -tomo.MaxSide, tomo.MaxSide), Unit: "voxels", Needs: series,
			Outdates: all, Unset: fromTiltCom, Help: "the height of the volume's centre above the tilt axis"},
		{Name: "tilt-offset", Group: "Geometry", Value: setting.Optional(&o.TiltOffset, -360, 360), Unit: "degrees", Needs: series,
			Outdates: all, Unset: fromTiltCom, Help: "added to every tilt angle"},
		{Name: "x-axis-tilt", Label: "X-axis tilt", Group: "Geometry",
			Value: setting.Optional(&o.XAxisTilt, -tomo.MaxXAxisTilt, tomo.MaxXAxisTilt), Unit: "degrees", Needs: series, Outdates: all,
			Unset: "minus tilt.com's XAXISTILT, or from positioning", Help: "the specimen's tilt about x"},
		{Name: "flip-angles", Label: "Flip the angles", Group: "Geometry", Value: setting.Switch(&s.FlipAngles), Needs: series,
			Outdates: all, Help: "negate the angles, which mirrors the volume in z"},
		{Name: "exclude", Label: "Excluded views", Group: "Geometry", Value: setting.Views(&s.Exclude), Needs: series, Outdates: all,
			Unset: "none", Help: "the views to leave out"},
		{Name: "region", Group: "Geometry", Value: regionValue(&s.Region), Outdates: all,
			Unset: "the whole field", Help: "reconstruct part of the field, in binned voxels from 0"},
		{Name: "origin", Group: "Geometry", Value: setting.Choice(&s.Origin, Origins()...), Default: "stack", Needs: series | output,
			Outdates: header, Help: "the convention for the header's origin"},

		{Name: "preset", Group: "Training", Value: setting.Choice(&s.Preset, Presets()...), Default: "standard", Needs: network,
			Outdates: all, Help: "how much time to spend on the network"},
		{Name: "steps", Group: "Training", Value: setting.Whole(&s.Steps, 1, 100_000_000), Needs: training, Outdates: all,
			Unset: "by the preset", Help: "the training steps"},
		{Name: "from-scratch", Group: "Training", Value: setting.Switch(&s.FromScratch), Needs: training, Outdates: all,
			Help: "train from random weights, without the pretrained network"},
		{Name: "seed", Group: "Training", Value: setting.Seed(&s.Seed), Needs: training, Outdates: all,
			Unset: "0", Help: "the random seed; it makes runs repeatable on one machine"},

		{Name: "recipe", Group: "Network", Value: setting.Choice(&s.Recipe, RecipeUnwedge, RecipePaper), Default: "unwedge",
			Needs: training, Outdates: all, Help: "Unwedge's method, or the published one"},
		{Name: "network", Group: "Network", Value: setting.Choice(&s.Network, NetworkLight, NetworkPaper), Needs: training, Outdates: all,
			Unset: "by the recipe", Help: "the network's architecture"},
		{Name: "channels", Group: "Network", Value: setting.Whole(&s.Channels, 1, 512), Needs: training, Outdates: all,
			Unset: "by the network", Help: "the channels at full resolution"},
		{Name: "depth", Group: "Network", Value: setting.Whole(&s.Depth, 1, 5), Needs: training, Outdates: all,
			Unset: "by the network", Help: "how often the resolution is halved"},
		{Name: "patch", Group: "Network", Value: setting.Whole(&s.Patch, ddw.MinPatch, ddw.MaxPatch), Unit: "voxels", Needs: network,
			Outdates: all, Unset: "by the recipe or the model",
			Help: "the side of a training cube; for a ddw checkpoint, its subtomo_size unless 96"},
		{Name: "batch-size", Group: "Network", Value: setting.Whole(&s.Batch, 1, ddw.MaxBatch), Needs: training, Outdates: all,
			Unset: "by the recipe", Help: "the cubes per step"},
		{Name: "learning-rate", Group: "Network", Value: setting.Positive(&s.LearningRate, 1), Needs: training, Outdates: all,
			Unset: "by the recipe", Help: "the optimiser's rate"},

		{Name: "wedge", Label: "Missing wedge", Group: "Input", Value: setting.Positive(&o.Wedge, 179), Unit: "degrees",
			Needs: setting.Tomograms, Outdates: all, Unset: "from the angles or the model",
			Help: "the full width of input tomograms' missing wedge: 60 for ±60° tilts"},
		{Name: "angles", Label: "Tilt angles", Group: "Input", Value: setting.File(&o.AnglesPath), Outdates: all, Unset: beside,
			Help: "the tilt angles: a list, an .mdoc or an .aln"},
		{Name: "angle-unit", Label: "Unit of angles", Group: "Input", Value: setting.Choice(&o.AngleUnit, Degrees, Radians), Outdates: all,
			Unset: "degrees, if plausible", Help: "the unit of the angles"},
		{Name: "odd", Label: "Odd frames", Group: "Input", Value: setting.File(&o.OddPath), Needs: series, Outdates: all, Unset: "none",
			Help: "the stack of odd frames, if the main one has the even frames"},
		{Name: "gain", Label: "Gain reference", Group: "Input", Value: setting.File(&o.GainPath), Needs: series, Outdates: all,
			Unset: "found beside the movies", Help: "the camera's gain reference, in any orientation: MRC, .gain or DM4"},
		{Name: "defects", Group: "Input", Value: setting.File(&o.DefectsPath), Needs: series, Outdates: all,
			Unset: "found beside the movies", Help: "SerialEM's list of the camera's defects"},
		{Name: "mdoc", Group: "Input", Value: setting.File(&o.MdocPath), Needs: series, Outdates: all,
			Unset: beside, Help: "the .mdoc, for pixel size, tilt axis and doses"},
		{Name: "tilt-com", Label: "tilt.com", Group: "Input", Value: setting.File(&o.TiltComPath), Needs: series, Outdates: all,
			Unset: beside, Help: "IMOD's tilt.com, for thickness, offsets and excluded views"},
		{Name: "pixel-size", Group: "Input", Value: setting.Positive(&o.PixelSize, 1e6), Unit: "Å", Outdates: header,
			Unset: "from the header or the .mdoc", Help: "the pixel size before binning"},
		{Name: "insist", Label: "Open anyway", Group: "Input", Value: setting.Switch(&o.Insist), Outdates: all,
			Help: "trust files and settings even where the data contradict them"},

		{Name: "bin", Label: "Binning", Group: "Preparation", Value: setting.Whole(&o.Bin, 1, tomo.MaxBin), Needs: series, Outdates: all,
			Unset: "1, or 10 to 15 Å a pixel for a raw stack over 512 pixels", Help: "the binning of the views"},
		{Name: "counts", Group: "Preparation", Value: guess(&o.Counts), Default: "auto", Needs: series, Outdates: all,
			Help: "treat views as detector counts: take logarithms and normalise"},
		{Name: "hot-pixels", Group: "Preparation", Value: guess(&o.HotPixels), Default: "auto", Needs: series, Outdates: all,
			Help: "replace hot and dead pixels"},
		{Name: "dark-views", Group: "Preparation", Value: guess(&o.DarkViews), Default: "auto", Needs: series, Outdates: all,
			Help: "leave out dark views"},
		{Name: "dose-weight", Label: "Dose weighting", Group: "Preparation", Value: setting.Switch(&o.DoseWeight), Needs: series,
			Outdates: all, Help: "weight views by accumulated dose"},
		{Name: "dose", Label: "Dose a view", Group: "Preparation", Value: setting.Positive(&o.DosePerView, 1e3), Unit: "e/Å²",
			Needs: series, Outdates: all, Unset: "from the .mdoc or _TLT.txt", Help: "the dose per view; implies dose weighting"},

		{Name: "align", Label: "Alignment", Group: "Alignment", Value: setting.Choice(&o.Alignment,
			AlignmentAuto, AlignmentNone, AlignmentFile, AlignmentFine, AlignmentRefine, AlignmentCoarse), Default: "auto", Needs: series,
			Outdates: all, Help: "how to align; for a raw stack, auto applies the .xf or .aln, or else aligns finely"},
		{Name: "align-file", Label: "Alignment file", Group: "Alignment", Value: setting.File(&o.AlignmentPath), Needs: series,
			Outdates: all, Unset: beside, Help: "the .xf or .aln"},
		{Name: "tilt-axis", Group: "Alignment", Value: setting.Optional(&o.TiltAxis, -360, 360), Unit: "degrees", Needs: series,
			Outdates: all, Unset: "from the .mdoc or the views", Help: "the axis's angle from y, without an alignment file"},
		{Name: "position", Label: "Positioning", Group: "Alignment", Value: setting.Choice(&o.Position, PositionAuto, PositionOff),
			Needs: series, Outdates: all, Unset: "auto if Unwedge aligns",
			Help: "find the specimen's thickness, centre and slopes, unless they are given"},

		{Name: "ctf", Label: "CTF", Group: "CTF", Value: setting.Choice(&s.CTF, CTFModes()...).Labelled(ctfLabels), Default: "auto",
			Outdates: all, Help: "auto corrects a known CTF in DeepDeWedge; the last three correct the WBP too"},
		{Name: "defocus-file", Group: "CTF", Value: setting.File(&o.DefocusPath), Needs: series, Outdates: all,
			Unset: beside, Help: "IMOD's .defocus, or the table of CTFFIND4 or AreTomo3"},
		{Name: "defocus", Group: "CTF", Value: setting.Positive(&o.Defocus, mrcio.MaxDefocus/1e4), Unit: "µm", Outdates: all,
			Unset: "from a file, the Thon rings or the .mdoc", Help: "the underfocus of all views, or of a tomogram"},
		{Name: "phase-shift", Group: "CTF", Value: setting.Positive(&o.PhaseShift, 180), Unit: "degrees", Outdates: all,
			Unset: "none", Help: "the phase plate's shift, with a given defocus"},
		{Name: "voltage", Group: "CTF", Value: setting.Positive(&o.Voltage, 3000), Unit: "kV", Outdates: all,
			Unset: "from the files, or 300", Help: "the microscope's voltage"},
		{Name: "cs", Group: "CTF", Value: setting.Optional(&o.Cs, 0, 20), Unit: "mm", Outdates: all,
			Unset: "from CTFFIND4's table, or 2.7", Help: "the spherical aberration"},
		{Name: "amplitude-contrast", Group: "CTF", Value: setting.Optional(&o.AmplitudeContrast, 0, 1), Outdates: all,
			Unset: "from CTFFIND4's table, or 0.07", Help: "the fraction of amplitude contrast"},
		{Name: "ctf-corrected", Label: "Corrected already", Group: "CTF", Value: guess(&o.CTFCorrected), Default: "auto", Outdates: all,
			Help: "whether the input is phase-flipped already"},
		{Name: "deconv-strength", Label: "Deconv. strength", Group: "CTF", Value: setting.Optional(&s.DeconvStrength, 0, 5),
			Needs: output | setting.WBP, Outdates: all, Unset: "1", Help: "Warp's strength, or IsoNet's deconvstrength"},
		{Name: "deconv-falloff", Label: "Deconv. fall-off", Group: "CTF", Value: setting.Optional(&s.DeconvFalloff, 0, 10),
			Needs: output | setting.WBP, Outdates: all, Unset: "1", Help: "Warp's fall-off, or IsoNet's snrfalloff"},
		{Name: "deconv-highpass", Label: "Deconv. high-pass", Group: "CTF", Value: setting.Positive(&s.DeconvHighPass, 1e5),
			Needs: output | setting.WBP, Outdates: all, Unset: "300 for Warp, 0.02 for IsoNet",
			Help: "Warp's high-pass in Å, or IsoNet's highpassnyquist"},

		{Name: "threads", Group: "Machine", Value: setting.Whole(&s.Threads, 1, maxThreads),
			Unset: "all cores, or the Slurm job's", Help: "the number of threads"},
		{Name: "memory", Group: "Machine", Value: setting.Bytes(&s.Memory),
			Unset: "the machine's", Help: "the cap on memory"},
		{Name: "device", Group: "Machine", Value: deviceValue(&s.Device), Default: "cpu",
			Help: "where the network runs: cpu, or xla:cuda in XLA builds"},
	}
}

// Check reports the first option or setting that no input could make valid.
func Check(options OpenOptions, settings Settings) error {
	if err := Table(&options, &settings).Check(); err != nil {
		return err
	}
	return settings.choices().Check()
}

// Check reports the first setting that no input could make valid.
func (s Settings) Check() error { return Check(OpenOptions{}, s) }

// Method is a way to reconstruct.
type Method string

// These are the methods of reconstruction.
const (
	MethodDeepDeWedge Method = "ddw"
	MethodWBP         Method = "wbp"
	MethodSIRT        Method = "sirt" // stopped where it best predicts views that it hasn't seen
)

// Methods lists the methods, the default first.
func Methods() []Method { return []Method{MethodDeepDeWedge, MethodWBP, MethodSIRT} }

// Filter is the radial weighting of a WBP.
type Filter string

// These are the filters of a WBP.
const (
	FilterRamp     Filter = "ramp"      // exact, and the noisiest
	FilterIMOD     Filter = "imod"      // a ramp to 0.35 cycles a pixel, then a Gaussian fall-off
	FilterHamming  Filter = "hamming"   // a ramp under a Hamming window
	FilterSIRTLike Filter = "sirt-like" // the contrast of some iterations of SIRT
)

// Filters lists the filters.
func Filters() []Filter { return []Filter{FilterRamp, FilterIMOD, FilterHamming, FilterSIRTLike} }

// Preset is how long DeepDeWedge trains.
type Preset string

// These are the presets, quickest first.
const (
	PresetInstant  Preset = "instant" // the pretrained network, with no training
	PresetQuick    Preset = "quick"
	PresetStandard Preset = "standard"
	PresetBest     Preset = "best"
)

// Presets lists the presets, quickest first.
func Presets() []Preset { return []Preset{PresetInstant, PresetQuick, PresetStandard, PresetBest} }

// Origin is the convention for the origin in a tomogram's header.
type Origin string

// These are the conventions for the origin.
const (
	OriginStack Origin = "stack" // a feature keeps its place at any binning, region and shift
	OriginIMOD  Origin = "imod"  // as IMOD's tilt and trimvol -rx write it
)

// Origins lists the origins, the default first.
func Origins() []Origin { return []Origin{OriginStack, OriginIMOD} }

// Region is a part of the volume in x and y, in voxels counted from 0. A Width or
// Height of 0 reaches to the volume's end.
type Region struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

func regionValue(field *Region) setting.Value {
	parse := func(text string) (r Region, err error) {
		if _, err := fmt.Sscanf(text+"\n", "%d,%d,%d,%d\n", &r.X, &r.Y, &r.Width, &r.Height); err != nil {
			return r, fmt.Errorf("%q is not a region", text)
		}
		return r, nil
	}
	format := func(r Region) string {
		if r == (Region{}) {
			return ""
		}
		return fmt.Sprintf("%d,%d,%d,%d", r.X, r.Y, r.Width, r.Height)
	}
	return setting.Of(field, "X,Y,WIDTH,HEIGHT", "X,Y,WIDTH,HEIGHT, as in 100,200,256,256", parse, format, func(r Region) error {
		if min(r.X, r.Y, r.Width, r.Height) < 0 {
			return errors.New("it has a negative start or size")
		}
		return nil
	})
}

func deviceValue(field *string) setting.Value {
	return setting.Of(field, "DEVICE", "", func(text string) (string, error) { return text, nil }, strings.Clone, engine.CheckDevice)
}

// Recipe is a way to train and apply a network.
type Recipe string

// These are the recipes.
const (
	RecipeUnwedge Recipe = "unwedge"
	// RecipePaper is the method as published: free rotations, a wedge weight of 2,
	// averaged halves and no corrections.
	RecipePaper Recipe = "paper"
)

// Network is a family of networks.
type Network string

// Each family of networks is the default of one recipe.
const (
	NetworkLight Network = "light"
	NetworkPaper Network = "paper"
)
