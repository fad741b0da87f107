package mrcio

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// ProjectSeries is a tilt series of a RELION or Warp project, in the terms of IMOD's files. Its tomogram is the one that the
// project's own program would make. Lists have an entry for each view, and lengths are in the images' pixels.
type ProjectSeries struct {
	Program string // "RELION" or "Warp"
	Path    string // of the series' own file
	List    string // RELION's tomograms.star

	// Header describes the images as one stack, with the project's pixel size and voltage.
	Header    Header
	Images    []Image
	Even, Odd []Image // from half of the frames each; nil if there are none
	Excluded  []int   // counted from 0

	Tilts
	TiltOffset float64 // degrees to add to the angles
	TiltAxis   float64 // degrees from y
	Thickness  float64 // 0 if unknown

	Transforms []Transform // nil if the project hasn't aligned the series
	XTilts     []float64   // degrees; nil likewise
	// LocalShift is nil, or returns how much further on a raw view holds the point (x, y). That point counts from
	// the view's centre, along its axes, with the global shift taken out.
	LocalShift func(view int, x, y float64) (dx, dy float64)

	Defoci            []Defocus // nil if the project hasn't measured them
	Hand              int       // as in [MatchedDefocus]
	Cs                float64   // mm
	AmplitudeContrast float64
}

// NamedProjectSeries reports whether a name ends as that of a series in a RELION or Warp project. [Open] reads such a series'
// images as one stack.
func NamedProjectSeries(path string) bool {
	return hasExtension(path, ".star") || hasExtension(path, ".xml")
}

// IsProject reports whether a file is a series of RELION or Warp, or RELION's list of series. A .star file of particles is none.
func IsProject(path string) bool {
	isWarps, _ := IsWarpSeries(path)
	return isWarps || IsRelionList(path) || hasExtension(path, ".star") && relionSeriesStart.MatchString(startOf(path))
}

// ReadProjectSeries reads Warp's .xml file of a series or RELION's .star file of one, and the headers of its images.
func ReadProjectSeries(path string) (*ProjectSeries, error) {
	if hasExtension(path, ".xml") {
		return readWarpProjectSeries(path)
	}
	return readRelionProjectSeries(path)
}

func openProjectSeries(path string) (*Reader, error) {
	series, err := ReadProjectSeries(path)
	if err != nil {
		return nil, err
	}
	return series.Open(series.Images), nil
}

// Files lists all that the series is read from, but for its own file.
func (s *ProjectSeries) Files() []string {
	files := []string{s.List}
	for _, image := range slices.Concat(s.Images, s.Even, s.Odd) {
		files = append(files, image.Path)
	}
	return slices.DeleteFunc(slices.Compact(files), func(path string) bool { return path == "" })
}

func (s *ProjectSeries) warn(format string, args ...any) {
	s.Header.Warnings = append(s.Header.Warnings, s.Path+": "+fmt.Sprintf(format, args...))
}

// setPriorDoses takes doses that are all equal for unknown, since both programs then write zeros.
func (s *ProjectSeries) setPriorDoses(doses []float64) {
	if slices.Max(doses) > slices.Min(doses) {
		s.PriorDoses = doses
		s.Order = ranks(doses)
	}
}

// turn rotates a point about x, then y and then z, each time right-handedly by some degrees.
func turn(point r3.Vec, aboutX, aboutY, aboutZ float64) r3.Vec {
	point = r3.Rotate(point, aboutX*radiansADegree, r3.Vec{X: 1})
	point = r3.Rotate(point, aboutY*radiansADegree, r3.Vec{Y: 1})
	return r3.Rotate(point, aboutZ*radiansADegree, r3.Vec{Z: 1})
}

// transformOnto returns the transform of a view that shows the tomogram's centre at (x, y) from its own, with its tilt axis
// at some degrees from y.
func transformOnto(degrees, x, y float64) Transform {
	t := AxisTransform(degrees)
	for row, weights := range t.A {
		t.D[row] = -weights[0]*x - weights[1]*y
	}
	return t
}
