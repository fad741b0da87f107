package recon

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/locate"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Errors of [Open] that a program can help its user past. Test with [errors.Is].
var (
	ErrNoAngles   = errors.New("no tilt angles were found")                   // set AnglesPath
	ErrAngleCount = errors.New("the count of angles doesn't match the stack") // set AnglesPath
	ErrRadians    = errors.New("the angles look like radians")                // set AngleUnit
	ErrAngleRange = errors.New("the angles go past 90°")                      // set TiltOffset or AngleUnit
	ErrNoTiltAxis = errors.New("the tilt axis is unknown")                    // set TiltAxis
	ErrNoDose     = errors.New("the dose is unknown")                         // set DosePerView

	ErrAngleConflict = errors.New("two sources of angles disagree") // set AnglesPath
	ErrPixelSize     = errors.New("the pixel size is in doubt")     // set PixelSize
	// ErrContradicted says that the data plainly don't fit a file or an option. Insist overrules it.
	ErrContradicted = errors.New("if you know better, insist")
)

// errLearnt ends an attempt at opening in which the views showed a better way. It never leaves [Open].
var errLearnt = errors.New("the series must be opened again")

// contradiction is the error for data that plainly don't fit what is said of them.
func contradiction(format string, args ...any) error {
	return fmt.Errorf("%s. Or, %w", fmt.Sprintf(format, args...), ErrContradicted)
}

// Open loads a tilt series from its stack, any of its sidecars or its folder, and prepares it. It tests
// the files against each other and against the views. A stack that shows no sign of being raw keeps its values.
func Open(path string, options OpenOptions) (*Series, error) {
	if err := Check(options, Settings{Threads: options.Threads}); err != nil {
		return nil, err
	}
	inputs := StampSeries(path, options, Inputs{})
	var last opening
	// Each thing is learnt once, so a sound series takes one attempt and others a few.
	for {
		o, err := newOpening(path, options)
		if err != nil {
			return nil, err
		}
		o.learnt = last.learnt
		err = o.plan()
		if err == nil && o.bin != last.bin {
			err = o.checkMemory(options.For)
		}
		if err == nil {
			err = o.prepareViews()
		}
		if errors.Is(err, errLearnt) && o.learnt != last.learnt {
			last = *o
			runtime.GC() // Or the next attempt's views would come on top of these.
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := o.series.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", o.files.Stack, err)
		}
		inputs.Bin = o.bin
		o.series.Inputs = inputs
		return o.series, nil
	}
}

// plan does all that needs no pixels, so that the text can refuse before the long work on the views.
func (o *opening) plan() error {
	reader, err := mrcio.Open(o.files.Stack)
	if err != nil {
		return err
	}
	_ = reader.Close() // It was only read.
	o.header = reader.Header
	if err := checkStackSize(o.header.NX, o.header.NY, o.header.NZ); err != nil {
		return fmt.Errorf("%s: %w", o.files.Stack, err)
	}
	o.series.Warnings = slices.Clone(o.header.Warnings)
	o.took(o.files.Stack, "%d views of %d x %d", o.header.NZ, o.header.NX, o.header.NY)
	for _, step := range []func() error{
		o.readSidecars, o.chooseAlignment, o.chooseAngles, o.chooseScale, o.chooseGeometry, o.chooseDoses,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// newOpening finds the files, and lets the options overrule them.
func newOpening(path string, options OpenOptions) (*opening, error) {
	files, err := locate.Find(path)
	if err != nil {
		return nil, err
	}
	if path != files.Stack && locate.KindOf(path) == locate.Angles {
		options.AnglesPath = cmp.Or(options.AnglesPath, path)
	}
	o := &opening{options: options, files: files, series: &Series{StackPath: files.Stack}}
	o.overruleFiles()
	return o, nil
}

// learnt is what the views showed in earlier attempts. It overrules the files, and never the options.
type learnt struct {
	wrapped      bool      // signed integers hold unsigned values
	borders      Guess     // whether to fill borders of zeros; empty until there are any
	outliers     bool      // counts have hot pixels that were kept
	badHalves    string    // why those beside a whole stack can't be used
	anglesPath   string    // has the angles in the stack's order
	sorted       bool      // the stack was sorted after its angles were listed
	alignment    Alignment // what the stack needs
	mending      mending   // of the alignment file
	axisInHeader bool      // is right, and the .mdoc's wrong
}

// opening is one attempt of Open: what it has read, and what it has decided.
type opening struct {
	options OpenOptions
	files   locate.Files
	header  mrcio.Header
	series  *Series
	learnt  learnt
	pool    *parallel.Pool

	// Sidecars; nil for those that are absent.
	mdoc    *mrcio.Mdoc
	areTomo *mrcio.AreTomo
	tiltCom *mrcio.TiltCom

	aligned    bool              // the stack came aligned
	transforms []mrcio.Transform // from a file, in the stack's pixels
	tiltAxis   *float64          // for a coarse alignment, if one may be needed
	axisPath   string            // where that came from; empty if it was given
	listed     []float64         // the angles before any offset
	pixelSize  float64           // Å before binning; 0 if unknown
	bin        int
	doses      []float64 // accumulated; nil for no dose weighting

	countOffset float64 // added to the values to make them counts
}

// took notes that something came from a file.
func (o *opening) took(path, format string, args ...any) {
	taken := fmt.Sprintf(format, args...)
	sources := o.series.Sources
	if i := slices.IndexFunc(sources, func(source Source) bool { return source.Path == path }); i >= 0 {
		sources[i].Taken += "; " + taken
		return
	}
	o.series.Sources = append(o.series.Sources, Source{path, taken})
}

func (o *opening) did(format string, args ...any) {
	o.series.Steps = append(o.series.Steps, fmt.Sprintf(format, args...))
}

func (o *opening) warn(path, format string, args ...any) {
	o.series.Warnings = append(o.series.Warnings, path+": "+fmt.Sprintf(format, args...))
}

func (o *opening) exclude(views []int) {
	o.series.Excluded = slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.series.Excluded, views))))
}

// viewNumbers names views as users count them, from 1.
func viewNumbers(views []int) string {
	numbers := make([]string, len(views))
	for i, view := range views {
		numbers[i] = fmt.Sprint(view + 1)
	}
	if len(views) == 1 {
		return "view " + numbers[0]
	}
	return "views " + strings.Join(numbers, ", ")
}
