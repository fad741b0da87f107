package mrcio

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// MaxPoints is the most points that are read for one tomogram.
const MaxPoints = 200_000

const maxPointFileBytes = 256 << 20

// PointSet is a set of positions in a tomogram, in voxels from the centre of its first voxel.
type PointSet struct {
	Name   string
	Points [][3]float64 // x, y, z
	Radius float64      // voxels; 0 if unknown

	// The rest is the other data in the points' file. Radii and Rows have an entry for each point, but may end early.
	Radii []float64   // voxels; 0 means the set's Radius
	Table *PointTable // nil for no other columns
	Rows  []Row       // nil for a point that didn't come from the file
}

// PointSpace describes the tomogram that points are measured in.
type PointSpace struct {
	Name      string // as its file has it, with no extension
	Alias     string // optional: the tomogram's name in a .star file, in place of Name
	Size      [3]int
	VoxelSize float64    // Å; 0 if unknown
	Origin    [3]float64 // as in [Volume]

	// RELION measures in the whole tomogram, before a region is cut from it or it is shifted.
	WholeSize   [3]int
	WholeCentre [3]float64 // in the voxels of this tomogram
	Bin         int        // 0 if unknown
}

// PointExtensions returns the endings of files of points: RELION's, IMOD's, plain text and CSV.
func PointExtensions() []string { return []string{".star", ".mod", ".txt", ".csv"} }

// HoldsColumns reports whether a file of points with this name holds their other columns too.
func HoldsColumns(path string) bool {
	return slices.Contains([]string{".star", ".csv"}, extensionOf(path))
}

// ReadPoints reads a .star or a .mod file, or else text. It also returns the space that the points are measured in.
// That is the given space, unless an IMOD model says that it was picked in another.
func ReadPoints(path string, space PointSpace) (sets []PointSet, picked PointSpace, err error) {
	picked = space
	sets, err = readFile(path, maxPointFileBytes, func(raw []byte) ([]PointSet, error) {
		sets, picked, err = parsePoints(raw, extensionOf(path), space)
		return sets, err
	})
	return sets, picked, err
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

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
		isWild := func(p [3]float64) bool { return !(math.Abs(p[0])+math.Abs(p[1])+math.Abs(p[2]) < 1e9) }
		if slices.ContainsFunc(set.Points, isWild) {
			return nil, space, errors.New("a point's position is not a number, or is far beyond any tomogram; correct it")
		}
	}
	switch {
	case count == 0:
		return nil, space, errors.New("it holds no points; check that it is the right file")
	case count > MaxPoints:
		return nil, space, tooManyPoints(count)
	}
	return sets, space, nil
}

func tooManyPoints(count int) error {
	return fmt.Errorf("it holds %d points, past the limit of %d; split it", count, MaxPoints)
}

// WritePoints writes a .star, a .mod or a .csv file, or else text, and replaces path atomically.
func WritePoints(path string, sets []PointSet, space PointSpace) (err error) {
	var contents []byte
	switch extensionOf(path) {
	case ".star":
		contents, err = formatStar(sets, space)
	case ".mod":
		contents = formatModel(sets, space)
	case ".csv":
		contents, err = formatPointTable(sets)
	default:
		contents = formatPointList(sets)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return safefile.WriteBytes(path, contents)
}

// withPoint adds a point and its row to the set with a name, and starts that set if needed. Past a limit, new names join the last set.
func withPoint(sets []PointSet, name string, point [3]float64, table *PointTable, row Row) []PointSet {
	const mostSets = 256
	at := slices.IndexFunc(sets, func(set PointSet) bool { return set.Name == name })
	if at < 0 && len(sets) < mostSets {
		sets = append(sets, PointSet{Name: name, Table: table})
	}
	if at < 0 {
		at = len(sets) - 1
	}
	sets[at].Points = append(sets[at].Points, point)
	if table != nil {
		sets[at].Rows = append(sets[at].Rows, row)
	}
	return sets
}

// triplesOf parses three columns of every row.
func triplesOf(rows []tableRow, columns [3]int) ([][3]float64, error) {
	triples := make([][3]float64, len(rows))
	for axis, column := range columns {
		values, err := columnOf(rows, column)
		if err != nil {
			return nil, err
		}
		for i, value := range values {
			triples[i][axis] = value
		}
	}
	return triples, nil
}

// fewestInACorner is the number of points that must crowd in one corner before that is taken for a wrong unit, and not for chance.
const fewestInACorner = 3

// areFractions reports whether all coordinates lie from about 0 to 1. Refinement can move a particle just past a tomogram's edge.
func areFractions(coordinates [][3]float64) bool {
	isOutside := func(point [3]float64) bool { return slices.Max(point[:]) > 1.1 || slices.Min(point[:]) < -0.1 }
	return !slices.ContainsFunc(coordinates, isOutside)
}
