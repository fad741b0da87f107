package mrcio

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// ReadAngles reads tilt angles in degrees, in stack order: one a line, or all on
// one line. Titles, comments and further columns are passed over.
func ReadAngles(path string) ([]float64, error) {
	tilts, err := ReadTilts(path)
	return tilts.Angles, err
}

// Tilts is a list of tilt angles, with what some lists add. Each slice is in stack order.
type Tilts struct {
	Angles []float64 // degrees
	Order  []int     // each view's place in the acquisition, from 0; nil if unknown
	Doses  []float64 // each view's own dose in e/Å²; nil if unknown
}

// ReadTilts is [ReadAngles] with the further columns of AreTomo's _TLT.txt:
// the order of acquisition and the dose.
func ReadTilts(path string) (Tilts, error) {
	return readSidecar(path, parseTilts)
}

func parseTilts(raw []byte) (Tilts, error) {
	lines, err := splitLines(raw)
	if err != nil {
		return Tilts{}, err
	}
	rows, err := parseTable(lines)
	if err != nil {
		return Tilts{}, err
	}
	if len(rows) == 0 {
		return Tilts{}, errors.New("the file is empty or holds no angles; it needs one tilt angle a line, in degrees")
	}
	if len(rows) == 1 {
		angles, err := rows[0].numbers(len(rows[0].fields))
		return Tilts{Angles: angles}, err
	}
	skipped := angleColumn(lines, rows)
	for i, row := range rows {
		rows[i].fields = row.fields[min(skipped, len(row.fields)):]
	}
	var tilts Tilts
	var places []float64
	for _, row := range rows {
		angle, err := row.numbers(1)
		if err != nil {
			return Tilts{}, err
		}
		tilts.Angles = append(tilts.Angles, angle[0])
		if values, err := row.numbers(2); err == nil {
			places = append(places, values[1])
		}
		if values, err := row.numbers(3); err == nil && values[2] > 0 {
			tilts.Doses = append(tilts.Doses, values[2])
		}
	}
	if len(places) == len(rows) && isAcquisitionOrder(places) {
		tilts.Order = ranks(places)
	}
	if tilts.Order == nil || len(tilts.Doses) != len(rows) {
		tilts.Doses = nil
	}
	return tilts, nil
}

var angleTitle = regexp.MustCompile(`(?i)^\W*(tilt|(tilt[ _]?)?angle)([ _(\[]+(deg\w*)?[)\]]?)?\W*$`)

// angleColumn is the one that a spreadsheet's title row names, or else the first
// that doesn't merely count the rows.
func angleColumn(lines []textLine, rows []tableRow) int {
	for _, line := range lines {
		if line.number >= rows[0].number {
			break
		}
		// Spaces can't part titles, since a title may hold them.
		titles := strings.FieldsFunc(line.text, func(r rune) bool { return strings.ContainsRune(",;\t", r) })
		if column := slices.IndexFunc(titles, angleTitle.MatchString); column >= 0 && len(titles) == len(rows[0].fields) {
			return column
		}
	}
	if startsWithRowNumbers(rows) {
		return 1
	}
	return 0
}

// isAcquisitionOrder tells whether the values are 0 to n-1 or 1 to n, in any order.
func isAcquisitionOrder(values []float64) bool {
	places := make([]int, len(values))
	for i, value := range values {
		places[i] = asSection(value)
	}
	return namesEachOnce(places) || namesEachOnce(minus(places, 1))
}

// ranks gives each key its place, from 0, in rising order.
func ranks(keys []float64) []int {
	sorted, places := make([]int, len(keys)), make([]int, len(keys))
	floats.ArgsortStable(slices.Clone(keys), sorted)
	for place, index := range sorted {
		places[index] = place
	}
	return places
}

// WriteAngles saves tilt angles in degrees, one a line, replacing path atomically.
func WriteAngles(path string, angles []float64) error {
	return safefile.Write(path, func(w io.Writer) error {
		for _, angle := range angles {
			if _, err := fmt.Fprintf(w, "%.4f\n", angle); err != nil {
				return err
			}
		}
		return nil
	})
}
