package recon

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/movie"
	"github.com/unwedge/unwedge/recon/internal/prepare"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/model"
)

// These types of the internal packages are part of opening a series.
type (
	// OpenOptions overrules what [Open] and [Prepare] would find or guess.
	OpenOptions = discover.Options
	// Guess overrules one of their guesses.
	Guess = discover.Guess
	// Alignment is how a stack's views are brought into register.
	Alignment = discover.Alignment
	// Positioning says whether the specimen's slopes, height and thickness are measured.
	Positioning = discover.Positioning
	// AngleUnit is the unit of a list of angles.
	AngleUnit = discover.AngleUnit
	// Views are a series' views, loaded but not yet aligned.
	Views = prepare.Views
	// Report tells the user how an input was read and prepared.
	Report = discover.Report
	// Source is a file that an input came from.
	Source = discover.Source
	// DDWConfig is the config.yaml of the Python tool ddw.
	DDWConfig = model.DDWConfig
	// DDWPair holds the paths of two half-set tomograms, and of their mask.
	DDWPair = model.DDWPair
)

// These are the choices of [OpenOptions].
const (
	GuessAuto = discover.GuessAuto
	GuessYes  = discover.GuessYes
	GuessNo   = discover.GuessNo

	AlignmentAuto   = discover.AlignmentAuto
	AlignmentNone   = discover.AlignmentNone
	AlignmentFile   = discover.AlignmentFile
	AlignmentCoarse = discover.AlignmentCoarse
	AlignmentFine   = discover.AlignmentFine
	AlignmentRefine = discover.AlignmentRefine

	PositionAuto = discover.PositionAuto
	PositionOff  = discover.PositionOff

	Degrees = discover.Degrees
	Radians = discover.Radians
)

// Each of these errors of opening can be overcome by the option that is named beside it. Test with [errors.Is].
var (
	ErrNoAngles      = discover.ErrNoAngles      // AnglesPath
	ErrAngleCount    = discover.ErrAngleCount    // AnglesPath
	ErrAngleConflict = discover.ErrAngleConflict // AnglesPath
	ErrRadians       = discover.ErrRadians       // AngleUnit
	ErrAngleRange    = discover.ErrAngleRange    // TiltOffset or AngleUnit
	ErrNoTiltAxis    = discover.ErrNoTiltAxis    // TiltAxis
	ErrNoDose        = discover.ErrNoDose        // DosePerView
	ErrNoGain        = movie.ErrNoGain           // GainPath or Insist
	ErrNoWedge       = discover.ErrNoWedge       // Wedge or AnglesPath
	ErrPixelSize     = discover.ErrPixelSize     // PixelSize
	ErrContradicted  = discover.ErrContradicted  // Insist
)

// Series is a tilt series that is ready to reconstruct: aligned, with its tilt
// axis along y, and with values that are sums along rays.
type Series struct {
	Views  *mrcio.Volume // [view][y][x], in the stack's order
	Angles []float64     // degrees, one a view
	// FrameHalves are the views from even and from odd movie frames, if there are
	// such stacks. Views is then their mean.
	FrameHalves [2]*mrcio.Volume

	// StackPath is the file that stands for the series: for movies, their .mdoc.
	StackPath, AnglesPath string // empty for a series made in memory
	Inputs                Inputs // the files and options that it was read from; empty for a series made in memory
	Report

	// Raw describes the files, with the geometry that preparation found. It is nil for a series made in memory.
	Raw *RawSeries
	// Transforms took the raw views to these, in binned pixels. They are nil for a stack that came aligned.
	Transforms []mrcio.Transform
	// Movies is nil unless the views were summed from frames.
	Movies *evidence.Movies
	// Alignment and Position are nil unless [Prepare] found them.
	Alignment *evidence.Alignment
	Position  *evidence.Position

	// Excluded lists the views, counted from 0, that no job uses: dark ones, and
	// those that a sidecar leaves out.
	Excluded []int
	// FromCounts says that the views were detector counts. The specimen is then
	// a slab wider than the field, and each view's offset is arbitrary.
	FromCounts bool
	Thickness  int     // voxels, if a sidecar gives it or the specimen was measured
	ZShift     float64 // voxels from the tilt axis up to the volume's centre
	XAxisTilt  float64 // degrees
	// CTF is nil unless a file or an option gives it. Without it, a job that needs it looks for Thon rings in Raw.
	CTF *CTF

	frame tomo.Frame
	local prepare.LocalShift // the local alignment that went with Transforms, or nil

	repair   func(rawView *mrcio.Volume)
	sketched bool // The views have sizes but no data.
}

// newSeries takes over views that an alignment has been applied to.
func newSeries(views *Views, inputs Inputs, applied registration, frame tomo.Frame) *Series {
	raw := *views.Raw
	raw.Geometry = views.Geometry
	inputs.Bin = raw.Bin
	transfer := raw.Imaging.Transfer
	if transfer != nil {
		transfer = transfer.Clone()
		transfer.Turn(applied.transforms)
	}
	return &Series{
		Views: views.Stack(), Angles: raw.Angles, FrameHalves: views.FrameHalves(), FromCounts: views.FromCounts, CTF: transfer,
		repair:    views.Repair,
		StackPath: raw.Files.Stack, AnglesPath: raw.AnglesPath, Inputs: inputs, Report: views.Report, Raw: &RawSeries{&raw, inputs},
		Transforms: applied.transforms, local: applied.local, Alignment: applied.evidence,
		Excluded: raw.Excluded, Thickness: raw.Thickness, ZShift: raw.ZShift, XAxisTilt: raw.XAxisTilt, frame: frame,
	}
}

func (s *Series) field() tomo.Field {
	return cmp.Or(s.frame.Field, tomo.Field{Width: s.Views.NX, Height: s.Views.NY})
}

// FieldSize returns the tomogram's width and height: the views', unless tilt.com gives others.
func (s *Series) FieldSize() (width, height int) { return s.field().Width, s.field().Height }

// InputPaths returns the files that no output may overwrite.
func (s *Series) InputPaths() []string {
	if s.Raw == nil {
		return nil
	}
	return s.Raw.InputPaths()
}

// DefaultThickness returns the thickness that the sidecars give or that was measured, or else the views' width up to 300.
func (s *Series) DefaultThickness() int {
	return cmp.Or(s.Thickness, usualThickness(s.Views.NX))
}

// Tomograms is a pair of half-set tomograms, or a single tomogram. The tilt axis
// is y, and the beam runs along z.
type Tomograms struct {
	Even, Odd *mrcio.Volume // Odd is nil for a single tomogram
	// WedgeLow and WedgeHigh are the ends of the measured range of tilts, in
	// degrees: -60 and 60 for a missing wedge of 60°.
	WedgeLow, WedgeHigh float64
	CTF                 *CTF   // with one defocus; nil if unknown
	CTFCorrected        string // the sign that their phases were flipped, if there is one
	Deconvolved         bool   // their amplitudes were restored too

	EvenPath, OddPath string
	Inputs            Inputs // the files and options that they were read from; empty for tomograms made in memory
	Report
}

// check returns the reason why a series, which may have been made in memory, can't be reconstructed.
func (s *Series) check() error {
	if s == nil || s.Views == nil {
		return errors.New("there is no tilt series to reconstruct; open one first")
	}
	views := s.Views
	if err := tomo.CheckStackSize(views.NX, views.NY, views.NZ); err != nil {
		return err
	}
	switch {
	case !s.sketched && len(views.Data) != views.NX*views.NY*views.NZ:
		return fmt.Errorf("%d samples don't make %d views of %d x %d", len(views.Data), views.NZ, views.NX, views.NY)
	case len(s.Angles) != views.NZ:
		return fmt.Errorf("%w: %d angles for %d views", ErrAngleCount, len(s.Angles), views.NZ)
	case slices.ContainsFunc(s.Excluded, func(view int) bool { return view < 0 || view >= views.NZ }):
		return fmt.Errorf("the excluded views %v aren't all among the %d views", s.Excluded, views.NZ)
	case s.Thickness < 0 || s.Thickness > tomo.MaxSide:
		return fmt.Errorf("a thickness of %d is out of range; give 1 to %d voxels", s.Thickness, tomo.MaxSide)
	case !isFinite(s.ZShift) || !isFinite(s.XAxisTilt):
		return errors.New("the z shift and the X-axis tilt must be finite numbers")
	case !imageops.IsFinite(views):
		return errors.New("the views hold NaN or infinite pixels; replace them")
	}
	for _, half := range s.FrameHalves {
		fits := half != nil && half.NX == views.NX && half.NY == views.NY && len(half.Data) == len(views.Data)
		if !fits && s.FrameHalves != [2]*mrcio.Volume{} {
			return errors.New("the frame halves must both have the size of the views")
		}
	}
	return tomo.CheckAngles(s.Angles)
}

func isFinite(value float64) bool { return value-value == 0 }
