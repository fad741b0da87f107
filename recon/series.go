package recon

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

const (
	maxSide             = 16384 // voxels along any axis of a volume
	maxViews            = 4096
	maxViewSamples      = 1 << 31 // of all prepared views: 8 GiB
	maxDefaultThickness = 300
)

// Series is a tilt series that is ready to reconstruct: aligned, with its tilt
// axis along y, and with values that are sums along rays.
type Series struct {
	Views  *mrcio.Volume // [view][y][x], in the stack's order
	Angles []float64     // degrees, one a view
	// FrameHalves are the views from even and from odd movie frames, if there are
	// such stacks. Views is then their mean.
	FrameHalves [2]*mrcio.Volume

	StackPath, AnglesPath string   // empty for a series made in memory
	Inputs                Inputs   // what it was read from; empty for a series made in memory
	Sources               []Source // every file that was used, the stack first
	Steps                 []string // what was done to the views, in order
	Warnings              []string // what was repaired or not applied

	// Excluded lists the views, counted from 0, that no job uses: dark ones, and
	// those that a sidecar leaves out.
	Excluded []int
	// FromCounts says that the views were detector counts. The specimen is then
	// a slab wider than the field, and each view's offset is arbitrary.
	FromCounts bool
	Thickness  int     // voxels, if a sidecar gives it
	ZShift     float64 // voxels from the tilt axis up to the volume's centre
	XAxisTilt  float64 // degrees

	found []string // sidecars, used or not

	corrections  projection.Corrections
	cropped      field      // of the tomogram; zero if it covers just the views
	toIMODOrigin [2]float64 // Å to add to the views' origin in x and y
}

// field is what a tomogram covers of an untilted view, in pixels from its first one.
type field struct {
	x                float64
	y, width, height int
}

func (s *Series) field() field {
	return cmp.Or(s.cropped, field{width: s.Views.NX, height: s.Views.NY})
}

// FieldSize is the tomogram's width and height: the views', unless tilt.com gives others.
func (s *Series) FieldSize() (width, height int) { return s.field().width, s.field().height }

// Source is a file that an input came from.
type Source struct {
	Path  string
	Taken string // what was taken from it, such as "41 tilt angles"
}

// String gives the source as a line for the user.
func (s Source) String() string { return s.Path + ": " + s.Taken }

// InputPaths lists the files that no output may overwrite.
func (s *Series) InputPaths() []string {
	paths := pathsOf(s.Sources)
	for _, path := range s.found {
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func pathsOf(sources []Source) []string {
	var paths []string
	for _, source := range sources {
		paths = append(paths, source.Path)
	}
	return paths
}

// DefaultThickness is the sidecars' thickness, or else the views' width up to 300.
func (s *Series) DefaultThickness() int {
	if s.Thickness > 0 {
		return s.Thickness
	}
	return min(s.Views.NX, maxDefaultThickness)
}

// check reports what would keep a series, perhaps made in memory, from being reconstructed.
func (s *Series) check() error {
	if s == nil || s.Views == nil {
		return errors.New("there is no tilt series to reconstruct; open one first")
	}
	views := s.Views
	if err := checkStackSize(views.NX, views.NY, views.NZ); err != nil {
		return err
	}
	switch {
	case len(views.Data) != views.NX*views.NY*views.NZ:
		return fmt.Errorf("%d samples don't make %d views of %d x %d", len(views.Data), views.NZ, views.NX, views.NY)
	case len(s.Angles) != views.NZ:
		return fmt.Errorf("%w: %d angles for %d views", ErrAngleCount, len(s.Angles), views.NZ)
	case slices.ContainsFunc(s.Excluded, func(view int) bool { return view < 0 || view >= views.NZ }):
		return fmt.Errorf("the excluded views %v aren't all among the %d views", s.Excluded, views.NZ)
	case s.Thickness < 0 || s.Thickness > maxSide:
		return fmt.Errorf("a thickness of %d is out of range; give 1 to %d voxels", s.Thickness, maxSide)
	case !isFinite(s.ZShift) || !isFinite(s.XAxisTilt):
		return errors.New("the z shift and the X-axis tilt must be finite numbers")
	case slices.ContainsFunc(views.Data, func(value float32) bool { return value-value != 0 }):
		return errors.New("the views hold NaN or infinite pixels; replace them")
	}
	for _, half := range s.FrameHalves {
		if s.FrameHalves != [2]*mrcio.Volume{} && (half == nil || half.NX != views.NX || half.NY != views.NY || len(half.Data) != len(views.Data)) {
			return errors.New("the frame halves must both have the size of the views")
		}
	}
	return checkAngles(s.Angles)
}

func checkStackSize(width, height, views int) error {
	switch {
	case views < 2:
		return errors.New("the stack holds a single view, and a tomogram needs views from several angles; give a tilt series")
	case views > maxViews:
		return fmt.Errorf("the stack has %d views, past the limit of %d; check that it is a tilt series", views, maxViews)
	case width < 2 || height < 1 || max(width, height) > maxSide:
		return fmt.Errorf("views of %d x %d pixels are out of range; their width must be 2 to %d, and their height no more", width, height, maxSide)
	}
	return nil
}

func checkAngles(angles []float64) error {
	if view := slices.IndexFunc(angles, func(angle float64) bool { return !(math.Abs(angle) <= 360) }); view >= 0 {
		return fmt.Errorf("view %d has an angle of %g, which is no tilt; give angles in degrees", view+1, angles[view])
	}
	if slices.Max(angles)-slices.Min(angles) < 1e-3 {
		return fmt.Errorf("all %d angles are equal (%g°), so the views say nothing of depth; give the true tilt angles", len(angles), angles[0])
	}
	return nil
}

func isFinite(value float64) bool { return value-value == 0 }
