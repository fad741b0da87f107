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

	// The rest is what the points' file held besides. Both lists follow Points, and may be shorter.
	Radii []float64   // voxels; 0 for the set's
	Table *PointTable // nil for no other columns
	Rows  []Row       // nil for a point that didn't come from the file
}

// PointSpace is the tomogram that points count in.
type PointSpace struct {
	Name      string // as its file has it, with no extension
	Alias     string // optional: what a .star file calls it, in place of Name
	Size      [3]int
	VoxelSize float64    // Å; 0 if unknown
	Origin    [3]float64 // as in [Volume]

	// RELION counts in the whole tomogram, with no region and no shift.
	WholeSize   [3]int
	WholeCentre [3]float64 // in this one's voxels
	Bin         int        // 0 if unknown
}

// PointExtensions end the names of point files: RELION's, IMOD's, text and a spreadsheet's.
func PointExtensions() []string { return []string{".star", ".mod", ".txt", ".csv"} }

// HoldsColumns reports whether a file of points with this name holds their other columns too.
func HoldsColumns(path string) bool {
	return slices.Contains([]string{".star", ".csv"}, strings.ToLower(filepath.Ext(path)))
}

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
	switch strings.ToLower(filepath.Ext(path)) {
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
	return safefile.Write(path, func(file io.Writer) error {
		_, err := file.Write(contents)
		return err
	})
}

// withPoint adds a point and its row to the set of a name, which it starts if there is none.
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

// fewestInACorner is how many points must crowd in one corner for that to show a wrong unit, and not chance.
const fewestInACorner = 3

// areFractions reports whether coordinates all lie from 0 to 1. A match can be refined to just past a tomogram's end.
func areFractions(coordinates [][3]float64) bool {
	return !slices.ContainsFunc(coordinates, func(point [3]float64) bool { return slices.Max(point[:]) > 1.1 || slices.Min(point[:]) < -0.1 })
}
