package discover

// Guess overrules one of the guesses of [Open].
type Guess string

// An empty Guess means GuessAuto.
const (
	GuessAuto Guess = "auto"
	GuessYes  Guess = "yes"
	GuessNo   Guess = "no"
)

// Or returns the user's answer, or the guessed one if the user gave none.
func (g Guess) Or(guessed bool) bool { return g == GuessYes || guessed && g != GuessNo }

// Alignment is how a stack's views are brought into register.
type Alignment string

// An empty Alignment means AlignmentAuto.
const (
	AlignmentAuto   Alignment = "auto"
	AlignmentNone   Alignment = "none"   // the stack is aligned already
	AlignmentFile   Alignment = "file"   // apply the .xf or .aln, even to a stack that seems aligned
	AlignmentCoarse Alignment = "coarse" // correlate neighbouring views, even if there is a file
	AlignmentFine   Alignment = "fine"   // match each view against projections of the others, even if there is a file
	AlignmentRefine Alignment = "refine" // as auto, and then improve an alignment that was given
)

// isFromScratch reports whether the mode ignores any alignment file.
func (a Alignment) isFromScratch() bool { return a == AlignmentCoarse || a == AlignmentFine }

// Start returns the mode that chooses the first alignment. A refinement starts from that of AlignmentAuto.
func (a Alignment) Start() Alignment {
	if a == "" || a == AlignmentRefine {
		return AlignmentAuto
	}
	return a
}

// Positioning says whether the specimen's slopes, height and thickness are measured.
type Positioning string

// With an empty Positioning, they are measured only for a stack that Unwedge aligns.
const (
	PositionAuto Positioning = "auto"
	PositionOff  Positioning = "off"
)

// AngleUnit is the unit of a list of angles.
type AngleUnit string

// With an empty AngleUnit, angles are degrees, and implausible ones give [ErrRadians] or [ErrAngleRange].
const (
	Degrees AngleUnit = "degrees"
	Radians AngleUnit = "radians"
)

// Options overrules what [Open] would find or guess. The zero value of each field is its default.
type Options struct {
	AnglesPath    string `json:"anglesPath,omitempty"`    // a list of angles, an .mdoc or an .aln
	AlignmentPath string `json:"alignmentPath,omitempty"` // an .xf or an .aln
	MdocPath      string `json:"mdocPath,omitempty"`
	TiltComPath   string `json:"tiltComPath,omitempty"`
	// OddPath is a stack from the odd movie frames. The opened one is then from the even frames.
	OddPath string `json:"oddPath,omitempty"`

	GainPath    string `json:"gainPath,omitempty"` // the camera's gain reference, for movies
	DefectsPath string `json:"defectsPath,omitempty"`
	// SumsFolder is where the sums of movies are kept, in a folder for each series. It changes no result.
	// By default they go to the user's cache, which holds only those of the last few series.
	SumsFolder string `json:"-"`

	AngleUnit  AngleUnit   `json:"angleUnit,omitempty"`
	Alignment  Alignment   `json:"alignment,omitempty"`
	TiltAxis   *float64    `json:"tiltAxis,omitempty"` // degrees from y in the raw views, for an alignment that is found
	Position   Positioning `json:"position,omitempty"`
	TiltOffset *float64    `json:"tiltOffset,omitempty"` // degrees to add to each angle
	XAxisTilt  *float64    `json:"xAxisTilt,omitempty"`  // degrees
	ZShift     *float64    `json:"zShift,omitempty"`     // voxels from the tilt axis up to the volume's centre

	Bin       int     `json:"bin,omitempty"`       // default: 1, or 10 to 15 Å a pixel for a large stack from a microscope
	PixelSize float64 `json:"pixelSize,omitempty"` // Å, before binning

	Counts    Guess `json:"counts,omitempty"`    // take the logarithm and normalise each view
	HotPixels Guess `json:"hotPixels,omitempty"` // replace them
	DarkViews Guess `json:"darkViews,omitempty"` // leave them out

	DoseWeight  bool    `json:"doseWeight,omitempty"`
	DosePerView float64 `json:"dosePerView,omitempty"` // e/Å²; default: from the .mdoc or _TLT.txt

	DefocusPath       string   `json:"defocusPath,omitempty"` // IMOD's, CTFFIND4's or AreTomo3's file
	Defocus           float64  `json:"defocus,omitempty"`     // µm of underfocus, for all views
	PhaseShift        float64  `json:"phaseShift,omitempty"`  // degrees, with Defocus
	Voltage           float64  `json:"voltage,omitempty"`     // kV
	Cs                *float64 `json:"cs,omitempty"`          // mm
	AmplitudeContrast *float64 `json:"amplitudeContrast,omitempty"`
	CTFCorrected      Guess    `json:"ctfCorrected,omitempty"` // the input's phases were flipped already

	// Wedge is the missing wedge's full width, in degrees. [OpenTomograms] needs it or else AnglesPath.
	Wedge float64 `json:"wedge,omitempty"`

	// Insist takes the files and the options at their word, whatever the data show.
	Insist bool `json:"insist,omitempty"`
}

// WeightsByDose reports whether the views are weighted by their dose. Giving a dose turns the weighting on.
func (o Options) WeightsByDose() bool { return o.DoseWeight || o.DosePerView > 0 }
