package mrcio

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// MaxPoints is the most that are read for one tomogram.
const MaxPoints = 200_000

const maxPointFileBytes = 256 << 20

// PointSet is positions in a tomogram, in voxels from the centre of its first one.
type PointSet struct {
	Name   string
	Points [][3]float64 // x, y, z
	Radius float64      // voxels; 0 if unknown
}

// PointSpace is the tomogram that points count in.
type PointSpace struct {
	Name      string // for RELION
	Size      [3]int
	VoxelSize float64    // Å; 0 if unknown
	Origin    [3]float64 // as in [Volume]

	// RELION counts in the whole tomogram, with no region and no shift.
	WholeSize   [3]int
	WholeCentre [3]float64 // in this one's voxels
	Bin         int        // 0 if unknown
}

// PointExtensions end the names of point files: RELION's, IMOD's and text.
func PointExtensions() []string { return []string{".star", ".mod", ".txt"} }

// ReadPoints reads a .star or a .mod file, or else text. The points count in the space that it
// returns. That is the given one, unless a model says that it was picked in another.
func ReadPoints(path string, space PointSpace) ([]PointSet, PointSpace, error) {
	raw, err := safefile.Read(path, maxPointFileBytes)
	if err != nil {
		return nil, space, err
	}
	sets, space, err := parsePoints(raw, strings.ToLower(filepath.Ext(path)), space)
	if err != nil {
		return nil, space, fmt.Errorf("%s: %w", path, err)
	}
	return sets, space, nil
}

func parsePoints(raw []byte, extension string, space PointSpace) (sets []PointSet, _ PointSpace, err error) {
	switch extension {
	case ".star":
		sets, err = parseStar(raw, space)
	case ".mod":
		sets, space, err = parseModel(raw, space)
	default:
		sets, err = parsePointList(raw)
	}
	if err != nil {
		return nil, space, err
	}
	sets = slices.DeleteFunc(sets, func(set PointSet) bool { return len(set.Points) == 0 })
	count := 0
	for _, set := range sets {
		count += len(set.Points)
		if slices.ContainsFunc(set.Points, func(p [3]float64) bool { return !(math.Abs(p[0])+math.Abs(p[1])+math.Abs(p[2]) < 1e9) }) {
			return nil, space, errors.New("a point's position is not a number, or is far beyond any tomogram; correct it")
		}
	}
	switch {
	case count == 0:
		return nil, space, errors.New("it holds no points; check that it is the right file")
	case count > MaxPoints:
		return nil, space, fmt.Errorf("it holds %d points, past the limit of %d; split it", count, MaxPoints)
	}
	return sets, space, nil
}

// WritePoints writes a .star or a .mod file, or else text, and replaces path atomically.
func WritePoints(path string, sets []PointSet, space PointSpace) error {
	var contents []byte
	switch strings.ToLower(filepath.Ext(path)) {
	case ".star":
		contents = formatStar(sets, space)
	case ".mod":
		contents = formatModel(sets, space)
	default:
		contents = formatPointList(sets)
	}
	return safefile.Write(path, func(file io.Writer) error {
		_, err := file.Write(contents)
		return err
	})
}

// withPoint adds a point to the set of a name, which it starts if there is none.
func withPoint(sets []PointSet, name string, point [3]float64) []PointSet {
	const mostSets = 256
	at := slices.IndexFunc(sets, func(set PointSet) bool { return set.Name == name })
	if at < 0 && len(sets) < mostSets {
		return append(sets, PointSet{Name: name, Points: [][3]float64{point}})
	} else if at < 0 {
		at = len(sets) - 1
	}
	sets[at].Points = append(sets[at].Points, point)
	return sets
}
