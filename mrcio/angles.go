package mrcio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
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
	// PriorDoses has the dose before each view, that of views which the list lacks included.
	// It is nil if only Order and Doses can tell.
	PriorDoses []float64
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
	rows, columns, err := findTiltColumns(lines)
	switch {
	case err != nil:
		return Tilts{}, err
	case len(rows) == 0:
		return Tilts{}, errors.New("the file is empty or holds no angles; it needs one tilt angle a line, in degrees")
	case len(rows) == 1:
		row := rows[0]
		for len(row.fields) > 1 && row.fields[len(row.fields)-1] == "" {
			row.fields = row.fields[:len(row.fields)-1]
		}
		angles, err := row.numbers(len(row.fields))
		return Tilts{Angles: angles}, err
	}
	angles, err := columnOf(rows, columns.angle)
	err = cmp.Or(err, checkRowLengths(rows))
	if err != nil {
		return Tilts{}, err
	}
	tilts := Tilts{Angles: angles}
	// The further columns are used only if they are whole.
	if places, err := columnOf(rows, columns.order); err == nil && isOrderWithGaps(places) {
		tilts.Order = ranks(places)
		if doses, err := columnOf(rows, columns.dose); err == nil && slices.Min(doses) > 0 {
			tilts.Doses, tilts.PriorDoses = doses, priorDoses(places, doses)
		}
	}
	return tilts, nil
}

// tiltColumns says which column holds what, from 0.
type tiltColumns struct{ angle, order, dose int }

var (
	angleTitle = regexp.MustCompile(`(?i)^\W*(tilts?|(tilt[ _-]?)?angles?|theta)([ _(\[]+(deg\w*)?[)\]]?)?\W*$`)
	orderTitle = regexp.MustCompile(`(?i)order|^acq`)
	doseTitle  = regexp.MustCompile(`(?i)^(exposure[ _]?)?dose\b`)
)

// findTiltColumns goes by a spreadsheet's title row. With none, the angles are in the first
// column that doesn't merely count the rows, and order and dose follow, as in AreTomo's list.
func findTiltColumns(lines []textLine) ([]tableRow, tiltColumns, error) {
	const mostTitles = 64
	for i, line := range lines[:min(len(lines), mostTitles)] {
		if len(withoutEmptyRows(lines[i:i+1])) > 0 && isRow(line) {
			break
		}
		for _, titles := range titleReadings(line) {
			angle := slices.IndexFunc(titles, angleTitle.MatchString)
			if angle < 0 || len(titles) < 2 {
				continue
			}
			rows, err := splitRows(withoutEmptyRows(lines[i+1:]))
			if err != nil || len(rows) < 2 || !slices.ContainsFunc(rows, func(row tableRow) bool { return len(row.fields) == len(titles) }) {
				continue
			}
			// A row of units may follow the titles.
			if !slices.ContainsFunc(rows[0].fields, isNumber) && !isRow(rows[0].textLine) {
				rows = rows[1:]
			}
			titled := func(title *regexp.Regexp) int {
				if column := slices.IndexFunc(titles, title.MatchString); column >= 0 {
					return column
				}
				return math.MaxInt
			}
			return rows, tiltColumns{angle, titled(orderTitle), titled(doseTitle)}, nil
		}
	}
	rows, err := parseTable(lines)
	if len(rows) > 0 && startsWithRowNumbers(rows) {
		return rows, tiltColumns{1, 2, 3}, err
	}
	return rows, tiltColumns{0, 1, 2}, err
}

// titleReadings splits a line, or a comment, in each way that titles may be parted. Spaces come
// last, since a title may hold them, and then "Tilt angle" is one title.
func titleReadings(line textLine) [][]string {
	text := line.padded
	if line.text == "" {
		text = line.comment
	}
	var readings [][]string
	for _, delimiter := range ";\t|," {
		readings = append(readings, splitCells(text, delimiter))
	}
	words := strings.Fields(spacedAngleTitle.ReplaceAllString(text, "angle"))
	if slices.ContainsFunc(words, plainWord.MatchString) {
		return readings
	}
	return append(readings, words)
}

var (
	spacedAngleTitle = regexp.MustCompile(`(?i)tilt +angles?( +\(\w*\))?`)
	// plainWord tells a sentence from a row of titles.
	plainWord = regexp.MustCompile(`(?i)^(of|the|for|in|from|and|refined|raw|nominal)$`)
)

// isOrderWithGaps tells places in an acquisition, of which a minority of the views may have been removed.
func isOrderWithGaps(places []float64) bool {
	sorted := slices.Compact(slices.Sorted(slices.Values(places)))
	return len(sorted) == len(places) && sorted[len(sorted)-1] < float64(2*len(places)) &&
		!slices.ContainsFunc(places, func(place float64) bool { return asSection(place) < 0 })
}

// priorDoses gives each removed view the mean dose. It returns nil if none was removed.
func priorDoses(places, doses []float64) []float64 {
	if isAcquisitionOrder(places) {
		return nil
	}
	first, usual := min(1, slices.Min(places)), floats.Sum(doses)/float64(len(doses))
	order, prior := make([]int, len(places)), make([]float64, len(places))
	floats.ArgsortStable(slices.Clone(places), order)
	listed := 0.0
	for rank, view := range order {
		prior[view] = listed + usual*(places[view]-first-float64(rank))
		listed += doses[view]
	}
	return prior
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
