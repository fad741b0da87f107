// Package movie turns a file for each view into stacks. It corrects a movie's frames for the camera's gain and
// defects, aligns them, and sums all of them, the even ones and the odd ones. Files of one image are only stacked.
//
// Images are [y][x], with the bottom row first. One movie is in memory at a time.
package movie

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

const (
	// maxFractions bounds the memory and the work for a movie. More frames than this are added up in runs before they are aligned.
	maxFractions = 12
	// No sensor has more pixels than this, so larger frames are in super-resolution. They are binned to the sensor's pixels.
	mostSensorPixels = 40_000_000
	// scratchPixels bounds the frames that are decoded at one time, to 1 GiB.
	scratchPixels = 1 << 28
)

// Source names the files of a series.
type Source struct {
	Name    string   // the file that stands for the series in messages
	Paths   []string // one for each view
	Frames  []int    // how many each should have; nil or 0 if unknown
	Gains   []string // the files that may be the gain reference, the likeliest first
	Defects string   // SerialEM's list; empty for none
	// NeedsGain says that the user named the gain reference, so one that can't be read is an error.
	NeedsGain bool
}

// Series is a source whose headers have been read.
type Series struct {
	Source
	// Header describes the stacks that [Series.Sum] writes.
	Header mrcio.Header
	// MostFrames is the length of the longest movie. It is 1 for files that are sums already.
	MostFrames int
	// Faults has an entry for each view: nil, or why its file can't be used.
	Faults []error

	frame           mrcio.Header // of a usual movie
	isEER           bool
	applied, needed mrcio.Orientation
	binning         int // from the frames to the sums
}

// shape is the same for all files of a sound series.
type shape struct {
	width, height int
	isMovie       bool
	needed        mrcio.Orientation
}

func (s shape) String() string {
	text := fmt.Sprintf("one image of %d x %d", s.width, s.height)
	if s.isMovie {
		text = fmt.Sprintf("frames of %d x %d", s.width, s.height)
	}
	if s.needed != 0 {
		text += " to be " + s.needed.String()
	}
	return text
}

// Inspect reads each file's header. A file that is missing, cut off or unlike the others becomes a fault of its view.
// The series is refused if most are.
func Inspect(source Source) (*Series, error) {
	s := &Series{Source: source, Faults: make([]error, len(source.Paths)), binning: 1}
	movies := make([]*mrcio.Movie, len(source.Paths))
	counts := map[shape]int{}
	var usual shape
	for view, path := range source.Paths {
		movies[view], s.Faults[view] = mrcio.OpenMovie(path)
		if s.Faults[view] != nil {
			continue
		}
		s.Faults[view] = movies[view].Close()
		own := shapeOf(movies[view])
		counts[own]++
		if counts[own] > counts[usual] {
			usual = own
		}
	}
	for view, path := range source.Paths {
		if first := slices.Index(source.Paths, path); s.Faults[view] == nil && first < view {
			s.Faults[view] = fmt.Errorf("%s: it is named for view %d too; correct the .mdoc", path, first+1)
		}
		if s.Faults[view] == nil && shapeOf(movies[view]) != usual {
			s.Faults[view] = fmt.Errorf("%s: it has %s, and most of the series' files have %s; check that it is the right file",
				path, shapeOf(movies[view]), usual)
		}
	}
	s.checkFrameCounts(movies)
	if err := checkFaults(s.Name, s.Faults); err != nil {
		return nil, err
	}
	s.describeSums(movies)
	return s, nil
}

func shapeOf(movie *mrcio.Movie) shape {
	_, needed := movie.Orientations()
	return shape{movie.Header.NX, movie.Header.NY, movie.Header.NZ > 1, needed}
}

// checkFrameCounts faults the movies whose length isn't the stated one. If that is most of them, they were regrouped or summed on purpose.
func (s *Series) checkFrameCounts(movies []*mrcio.Movie) {
	var unlike []int
	for view, stated := range s.Frames {
		if s.Faults[view] == nil && stated > 0 && movies[view].Header.NZ != stated {
			unlike = append(unlike, view)
		}
	}
	if 2*len(unlike) >= len(s.usable()) {
		return
	}
	for _, view := range unlike {
		s.Faults[view] = fmt.Errorf("%s: it has %d frames, and the .mdoc says %d, so it is cut off or another movie; copy it again",
			s.Paths[view], movies[view].Header.NZ, s.Frames[view])
	}
}

// checkFaults refuses a series in which no more than half of the views are usable.
func checkFaults(name string, faults []error) error {
	found := slices.DeleteFunc(slices.Clone(faults), func(fault error) bool { return fault == nil })
	if 2*len(found) < len(faults) {
		return nil
	}
	return fmt.Errorf("%s: the files of %d of its %d views can't be used. The first is %w", name, len(found), len(faults), cmp.Or(found...))
}

// usable lists the views with no fault.
func (s *Series) usable() (views []int) {
	for view, fault := range s.Faults {
		if fault == nil {
			views = append(views, view)
		}
	}
	return views
}

// The MRC modes of the stacks.
const (
	modeInt16   = 1
	modeFloat32 = 2
	modeUint16  = 6
)

// describeSums settles the stacks' size and type. Sums of frames are scaled to int16, and single images keep their values.
func (s *Series) describeSums(movies []*mrcio.Movie) {
	views := s.usable()
	first := movies[views[0]]
	s.frame = first.Header
	s.isEER = first.IsEER
	s.applied, s.needed = first.Orientations()
	mode := modeInt16
	if s.frame.Mode == modeUint16 {
		mode = modeUint16
	}
	for _, view := range views {
		header := movies[view].Header
		s.MostFrames = max(s.MostFrames, header.NZ)
		if !header.IsInteger() || header.Mode != s.frame.Mode || len(s.Gains) > 0 {
			mode = modeFloat32
		}
	}
	if s.HasFrames() {
		mode = modeInt16
		if s.frame.NX*s.frame.NY > mostSensorPixels {
			s.binning = 2
		}
	}
	s.Header = mrcio.Header{NZ: len(s.Paths), Mode: mode, IsStack: true, AxisOrder: [3]int{1, 2, 3}, Voltage: s.frame.Voltage}
	s.Header.NX, s.Header.NY = s.needed.Size(s.frame.NX/s.binning, s.frame.NY/s.binning)
	if size := s.frame.VoxelSize[0]; size != 1 { // Programs write 1 Å when they have no pixel size.
		size *= float64(s.binning)
		s.Header.VoxelSize = [3]float64{size, size, size}
	}
	if axis, ok := s.frame.TiltAxis(); ok {
		s.Header.Labels = []string{fmt.Sprintf("Tilt axis angle = %.2f", axis)}
	}
}

// HasFrames reports whether the files are movies, and so give halves.
func (s *Series) HasFrames() bool { return s.MostFrames > 1 }

// String describes the files for the user.
func (s *Series) String() string {
	if !s.HasFrames() {
		return fmt.Sprintf("%d images of %d x %d", len(s.Paths), s.frame.NX, s.frame.NY)
	}
	return fmt.Sprintf("%d movies of up to %d frames of %d x %d", len(s.Paths), s.MostFrames, s.frame.NX, s.frame.NY)
}

// workers is how many of some threads can each hold a frame.
func (s *Series) workers(threads int) int {
	return max(1, min(threads, maxFractions, scratchPixels/(s.frame.NX*s.frame.NY)))
}

// PeakBytes bounds the memory that [Series.Sum] takes on some threads.
func (s *Series) PeakBytes(threads int) int64 {
	// The gain as it was read and as it is used, the two pooled sums that test it, and a sum on its way to those.
	const calibrationFrames = 5
	const garbageFrames = 3 // that the decoders leave for each movie
	const sums = 3
	const trackerBytes = 128 << 20
	frameBytes := 4 * int64(s.frame.NX) * int64(s.frame.NY)
	sumBytes := 4 * int64(s.Header.NX) * int64(s.Header.NY)
	frames := calibrationFrames + garbageFrames + s.workers(threads)
	return frameBytes*int64(frames) + sumBytes*int64(min(s.MostFrames, maxFractions)+sums) + trackerBytes
}
