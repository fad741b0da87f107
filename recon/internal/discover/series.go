// Package discover reads what the files say of a tilt series or of tomograms: each view's
// angle, dose and transform, the scale, and where the tomogram lies. It reads no pixels.
package discover

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/locate"
)

// Series is a tilt series as its files describe it. Lists have an entry a view, in the stack's order.
type Series struct {
	Report
	Options  Options // with the files that they imply
	Revision Revision
	Files    locate.Files
	Header   mrcio.Header

	// Sidecars; nil for those that are absent.
	Mdoc    *mrcio.Mdoc
	AreTomo *mrcio.AreTomo
	TiltCom *mrcio.TiltCom

	Angles         []float64 // degrees
	AnglesPath     string
	TiltOffset     float64           // degrees that were added to the listed angles
	Transforms     []mrcio.Transform // raw to aligned, in the stack's pixels; nil if no file gives them
	TransformsPath string
	Doses          []float64 // e/Å² at the end of each view; nil for no dose weighting
	DosesPath      string
	TiltAxis       *float64 // degrees from y, if an alignment may have to be found
	AxisPath       string   // empty if the axis was given
	Aligned        bool     // the stack came aligned
	Realigned      bool     // the views get an alignment that was found here
	Excluded       []int    // views that no job uses, counted from 0

	PixelSize float64 // Å before binning; 0 if unknown
	Voltage   float64 // kV; 0 if unknown
	Bin       int
	Imaging   Imaging

	Thickness int     // voxels; 0 if no file gives it
	ZShift    float64 // voxels from the tilt axis up to the volume's centre
	XAxisTilt float64 // degrees
	// Frame and Origin wait for [Series.Place]. Origin + index x voxel size is the same place at every binning, in Å.
	Frame  tomo.Frame
	Origin [3]float64

	opened string
	given  Options
	listed []float64 // the angles before any offset
	found  []string  // sidecars, used or not; some are empty
}

// Open reads a series from its stack, any of its sidecars or its folder.
func Open(path string, options Options) (*Series, error) { return describe(path, options, Revision{}) }

func describe(path string, options Options, revision Revision) (*Series, error) {
	s, err := find(path, options)
	if err != nil {
		return nil, err
	}
	s.Revision = revision
	for _, step := range []func() error{
		s.readHeader, s.readSidecars, s.chooseAlignment, s.chooseAngles, s.chooseScale, s.chooseGeometry, s.chooseDoses,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	s.Voltage = cmp.Or(options.Voltage, cmp.Or(s.Mdoc, &mrcio.Mdoc{}).Voltage, s.Header.Voltage)
	if err := s.chooseDefocus(); err != nil {
		return nil, err
	}
	return s, nil
}

// find locates the files, and lets the options overrule them.
func find(path string, options Options) (*Series, error) {
	files, err := locate.Find(path)
	if err != nil {
		return nil, err
	}
	s := &Series{Options: options, Files: files, opened: path, given: options}
	if path != files.Stack && locate.KindOf(path) == locate.Angles {
		s.Options.AnglesPath = cmp.Or(options.AnglesPath, path)
	}
	s.overruleFiles()
	return s, nil
}

func (s *Series) readHeader() error {
	reader, err := mrcio.Open(s.Files.Stack)
	if err != nil {
		return err
	}
	s.Header, s.Warnings = reader.Header, slices.Clone(reader.Header.Warnings)
	if err := cmp.Or(reader.Close(), tomo.CheckStackSize(s.Header.NX, s.Header.NY, s.Header.NZ)); err != nil {
		return fmt.Errorf("%s: %w", s.Files.Stack, err)
	}
	s.Took(s.Files.Stack, "%d views of %d x %d", s.Header.NZ, s.Header.NX, s.Header.NY)
	return nil
}

// InputFiles lists all that [Open] would read, the stack first, and the odd half if the stack is the even one.
// A file that an option names is listed even if it is missing.
func InputFiles(path string, options Options) (paths []string, odd string, err error) {
	s, err := find(path, options)
	if err != nil {
		return nil, options.OddPath, err
	}
	_ = s.readSidecars() // The files of a series that can't be opened are known all the same.
	return s.InputPaths(), s.Options.OddPath, nil
}

// InputPaths lists the files that can bear on the series, used or not, the stack first.
func (s *Series) InputPaths() (paths []string) {
	for _, path := range slices.Concat([]string{s.Files.Stack, s.Files.Even, s.Files.Odd}, s.sidecarPaths(), s.correctionPaths(), s.found) {
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Clone returns a copy whose report and exclusions are its own.
func (s *Series) Clone() *Series {
	clone := *s
	clone.Report = Report{slices.Clone(s.Sources), slices.Clone(s.Steps), slices.Clone(s.Warnings)}
	return &clone
}

// Exclude leaves more views out.
func (s *Series) Exclude(views []int) {
	s.Excluded = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Excluded, views))))
}

// NotExcluded returns those of some views that are in use.
func (s *Series) NotExcluded(views []int) []int {
	return slices.DeleteFunc(slices.Clone(views), func(view int) bool { return slices.Contains(s.Excluded, view) })
}
