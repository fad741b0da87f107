package mrcio

import (
	"errors"
	"math"
	"regexp"
	"strings"
)

// tableColumns is CTFFIND4's count of columns: the view, two defoci, the azimuth, the phase shift, the score and the resolution.
const tableColumns = 7

// isDefocusTable reports whether the rows are those of CTFFIND4 or AreTomo3, and not IMOD's. IMOD's rows start with two view numbers
// and an angle. The others start with a view number and two defoci, which are large in Å, and in any unit are close to each other.
func isDefocusTable(rows []tableRow) bool {
	if first, err := rows[0].numbers(6); err == nil && first[1] == 0 && first[5] == 3 {
		return false
	}
	like := 0
	for _, row := range rows {
		v, err := row.numbers(3)
		if err == nil && v[2] > 360 {
			return true
		}
		if err == nil && len(row.fields) >= tableColumns && v[1] != v[0] && math.Abs(v[1]-v[2]) <= v[1]/2 {
			like++
		}
	}
	return 2*like > len(rows)
}

func (f *DefocusFile) readTable(rows []tableRow) error {
	if err := checkRowLengths(rows); err != nil {
		return err
	}
	f.sections = len(rows)
	seen := make([]bool, len(rows)+1)
	for _, row := range rows {
		if len(row.fields) < tableColumns {
			_, err := row.numbers(tableColumns)
			return err
		}
		v, err := row.numbers(5)
		if err != nil {
			return err
		}
		view := asSection(v[0])
		if view < 1 || view > len(rows) || seen[view] {
			return row.errorf("%g is not a new view's number; the %d rows must be numbered from 1, and none left out", v[0], len(rows))
		}
		seen[view] = true
		if v[1] == 0 && v[2] == 0 { // AreTomo3 has no estimate for a dark view.
			continue
		}
		parsed := DefocusRow{First: view, Last: view}
		parsed.Defocus = Defocus{Mean: (v[1] + v[2]) / 2, Astigmatism: v[1] - v[2], Azimuth: v[3], PhaseShift: v[4] * 180 / math.Pi}
		if err := parsed.check(row.textLine, "Å"); err != nil {
			return err
		}
		// CTFFIND4 can write inf or nan for these, and the defocus stands without them.
		if score, err := row.value(5); err == nil {
			parsed.Score = &score
		}
		if resolution, err := row.value(6); err == nil {
			parsed.Resolution = max(0, resolution)
		}
		f.Rows = append(f.Rows, parsed)
	}
	if len(f.Rows) == 0 {
		return errors.New("it has no defocus but 0; measure the defocus again")
	}
	return nil
}

var commentPattern = regexp.MustCompile(
	`(?i)(acceleration voltage|spherical aberration|amplitude contrast|min\. def\.|max\. def\.)\s*:?\s*(\d+(?:[.,]\d+)?)`)

// readComments reads the optics and the range of the search from CTFFIND4's comments.
func (f *DefocusFile) readComments(lines []textLine) error {
	for _, line := range lines {
		for _, match := range commentPattern.FindAllStringSubmatch(line.comment, -1) {
			v, err := parseValues(line, match[2], 1)
			if err != nil {
				return err
			}
			switch strings.ToLower(match[1]) {
			case "acceleration voltage":
				f.Voltage = &v[0]
			case "spherical aberration":
				f.Cs = &v[0]
			case "amplitude contrast":
				f.AmplitudeContrast = &v[0]
			case "min. def.": // It writes "um" after both, but they are in Å.
				f.Searched[0] = v[0]
			default:
				f.Searched[1] = v[0]
			}
		}
	}
	return nil
}
