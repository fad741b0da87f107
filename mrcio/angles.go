package mrcio

import (
	"cmp"
	"errors"
	"fmt"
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

// Tilts is a list of tilt angles, with the order and doses that some lists also give. Each slice is in stack order.
type Tilts struct {
	Angles []float64 // degrees
	Order  []int     // each view's place in the acquisition, from 0; nil if unknown
	Doses  []float64 // each view's own dose in e/Å²; nil if unknown
	// PriorDoses is the dose received before each view, including that of views which were removed from the list.
	// It is nil if it follows from Order and Doses.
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
	// The further columns are used only if every row has them.
	if places, err := columnOf(rows, columns.order); err == nil && isOrderWithGaps(places) {
		tilts.Order = ranks(places)
		if doses, err := columnOf(rows, columns.dose); err == nil && slices.Min(doses) > 0 {
			tilts.Doses = doses
			if !isAcquisitionOrder(places) {
				tilts.PriorDoses = priorDoses(places, doses, min(1, slices.Min(places)))
			}
		}
	}
	return tilts, nil
}

// tiltColumns holds the index of each column, from 0.
type tiltColumns struct{ angle, order, dose int }

var (
	angleTitle = regexp.MustCompile(`(?i)^\W*(tilts?|(tilt[ _-]?)?angles?|theta)([ _(\[]+(deg\w*)?[)\]]?)?\W*$`)
	orderTitle = regexp.MustCompile(`(?i)order|^acq`)
	doseTitle  = regexp.MustCompile(`(?i)^(exposure[ _]?)?dose\b`)
)

// findTiltColumns returns the rows of an angle list and the meaning of its columns. It uses a title row if there is one. Otherwise the
// angles are in the first column that doesn't just number the rows, and order and dose follow, as in AreTomo's list.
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
			fitsTitles := func(row tableRow) bool { return len(row.fields) == len(titles) }
			if err != nil || len(rows) < 2 || !slices.ContainsFunc(rows, fitsTitles) {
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

// titleReadings splits a line, or a comment, at each delimiter that titles may have. It tries spaces last, since a title may contain
// them, and even then keeps "Tilt angle" as one title.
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
	// plainWord matches words that occur in a sentence, but not in a row of titles.
	plainWord = regexp.MustCompile(`(?i)^(of|the|for|in|from|and|refined|raw|nominal)$`)
)

// isOrderWithGaps reports whether the values are places in an acquisition from which fewer than half of the views were removed.
func isOrderWithGaps(places []float64) bool {
	sorted := slices.Compact(slices.Sorted(slices.Values(places)))
	return len(sorted) == len(places) && sorted[len(sorted)-1] < float64(2*len(places)) &&
		!slices.ContainsFunc(places, func(place float64) bool { return asSection(place) < 0 })
}

// priorDoses returns the dose before each view, given its place in an acquisition that starts at the place first.
// A view that is missing from the places is taken to have had the mean dose.
func priorDoses(places, doses []float64, first float64) []float64 {
	usual := floats.Sum(doses) / float64(len(doses))
	order := make([]int, len(places))
	floats.ArgsortStable(slices.Clone(places), order)
	prior := make([]float64, len(places))
	listed := 0.0
	for rank, view := range order {
		prior[view] = listed + usual*(places[view]-first-float64(rank))
		listed += doses[view]
	}
	return prior
}

// isAcquisitionOrder reports whether the values are 0 to n-1 or 1 to n, in any order.
func isAcquisitionOrder(values []float64) bool {
	places := make([]int, len(values))
	for i, value := range values {
		places[i] = asSection(value)
	}
	return namesEachOnce(places) || namesEachOnce(minus(places, 1))
}

// ranks returns each key's place, from 0, in rising order.
func ranks(keys []float64) []int {
	sorted := make([]int, len(keys))
	places := make([]int, len(keys))
	floats.ArgsortStable(slices.Clone(keys), sorted)
	for place, index := range sorted {
		places[index] = place
	}
	return places
}

// WriteAngles saves tilt angles in degrees, one a line, replacing path atomically.
func WriteAngles(path string, angles []float64) error {
	var text []byte
	for _, angle := range angles {
		text = fmt.Appendf(text, "%.4f\n", angle)
	}
	return safefile.WriteBytes(path, text)
}
