package mrcio

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// objectLabel is the column that tells the sets of a table apart.
const objectLabel = "object"

// formatPointList writes the text that IMOD's model2point -float would write, with -object if there are several sets.
func formatPointList(sets []PointSet) (text []byte) {
	for i, set := range sets {
		for _, point := range set.Points {
			if len(sets) > 1 {
				text = fmt.Appendf(text, "%d 1 ", i+1)
			}
			point = toModel(point)
			text = fmt.Appendf(text, "%.3f %.3f %.3f\n", point[0], point[1], point[2])
		}
	}
	return text
}

// formatPointTable writes x, y and z as [formatPointList] does, and then all other columns, under a line of titles.
func formatPointTable(sets []PointSet) ([]byte, error) {
	table, err := mergeTables(sets)
	if err != nil {
		return nil, err
	}
	if len(sets) > 1 {
		table.add(objectLabel, "")
	}
	rows := [][]string{slices.Concat([]string{"x", "y", "z"}, table.Labels)}
	for i, set := range sets {
		if len(sets) > 1 {
			table.fillers[len(table.fillers)-1] = strconv.Itoa(i + 1)
		}
		for index, point := range set.Points {
			rows = append(rows, append(appendTriple(nil, toModel(point), 3), table.rowOf(set, index).cells...))
		}
	}
	for _, row := range rows {
		for i, cell := range row {
			if !isNumber(cell) {
				row[i] = safefile.AsText(cell)
			}
		}
	}
	var text bytes.Buffer
	err = csv.NewWriter(&text).WriteAll(rows)
	return text.Bytes(), err
}

// parsePointList reads x, y and z in IMOD's model coordinates. Unless a title line names the columns, they are the last three, and may
// follow the numbers of an object and a contour.
func parsePointList(raw []byte) (sets []PointSet, err error) {
	rows, lines, err := decodePointTable(raw)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	if err := checkRowLengths(rows); err != nil {
		return nil, err
	}
	for _, line := range lines {
		fields := splitFields(line.text, false)
		if line.number < rows[0].number && len(fields) >= 3 && isNumber(fields[len(fields)-1]) && isNumber(fields[len(fields)-2]) {
			return nil, line.errorf("%.40q is not a number; correct it, or start the line with # if it is a title", fields[0])
		}
	}
	titles := titlesOf(lines, rows[0])
	if titles == nil {
		if titles, err = imodTitles(rows); err != nil {
			return nil, err
		}
	}
	columns := positionColumns(titles)
	points, err := triplesOf(rows, columns)
	if err != nil {
		return nil, err
	}
	if len(points) >= fewestInACorner && areFractions(points) {
		return nil, errors.New("its coordinates would all lie in the voxel at one corner; " +
			"if they are fractions, multiply them by the tomogram's size")
	}
	labels, cellsOf := otherColumns(titles, func(column int) bool {
		return slices.Contains(columns[:], column) || titles[column] == "" || strings.EqualFold(titles[column], objectLabel)
	})
	var table *PointTable
	if labels != nil {
		table = &PointTable{Labels: labels}
	}
	for i, point := range points {
		if !isNaparis(titles[columns[0]]) { // napari counts from the first voxel's centre.
			point = fromModel(point)
		}
		name := ""
		if object := (labelled{titles, rows[i].fields}).cell(objectLabel); object != "" {
			name = "object " + object
		}
		sets = withPoint(sets, name, point, table, cellsOf(rows[i].fields))
	}
	return sets, nil
}

// decodePointTable is [decodeTable], but under titles that name x, y and z any line with a digit is a row, even if it starts with a word.
func decodePointTable(raw []byte) ([]tableRow, []textLine, error) {
	rows, lines, err := decodeTable(raw)
	title := slices.IndexFunc(lines, isPositionTitle)
	if err != nil || title < 0 {
		return rows, lines, err
	}
	below := withoutEmptyRows(lines[title+1:])
	first := slices.IndexFunc(below, func(line textLine) bool { return strings.ContainsFunc(line.text, unicode.IsDigit) })
	if first >= 0 && (rows == nil || below[first].number < rows[0].number) {
		rows, err = splitRows(below[first:])
	}
	return rows, lines, err
}

// imodTitles returns titles for the columns that model2point writes. It refuses rows that model2point can't have written.
func imodTitles(rows []tableRow) ([]string, error) {
	titles := []string{objectLabel, contourLabel, "x", "y", "z"}
	leading := max(rows[0].filled()-3, 0)
	var last [2]float64
	for _, row := range rows {
		numbers, err := row.numbers(leading)
		if err != nil {
			return nil, err
		}
		for i, number := range numbers {
			if leading > len(last) || number != math.Floor(number) || number > last[i]+1 {
				return nil, row.errorf("it has more than x, y and z, and its first numbers don't count objects or contours; " +
					"add a title line that names the columns x, y and z")
			}
			last[i] = number
		}
	}
	return titles[len(last)-leading:], nil
}

// filled returns the number of the row's cells that aren't empty.
func (r tableRow) filled() int {
	return len(slices.DeleteFunc(slices.Clone(r.fields), func(field string) bool { return field == "" }))
}

func isNaparis(title string) bool { return strings.HasPrefix(title, "axis-") }

// positionColumns returns the columns of x, y and z among some titles, with -1 for one that is missing.
func positionColumns(titles []string) (columns [3]int) {
	for axis, names := range [3][]string{{"x", "axis-2"}, {"y", "axis-1"}, {"z", "axis-0"}} {
		columns[axis] = slices.IndexFunc(titles, func(title string) bool { return indexOf(names, title) >= 0 })
	}
	return columns
}

func namesPosition(titles []string) bool {
	columns := positionColumns(titles)
	return slices.Min(columns[:]) >= 0
}

func isPositionTitle(line textLine) bool {
	return namesPosition(splitFields(cmp.Or(line.text, line.comment), false))
}

// titlesOf finds a line above the first row, even a comment, that names x, y and z. It returns a title for each column, or nil.
func titlesOf(lines []textLine, first tableRow) []string {
	for _, line := range lines {
		if line.number >= first.number {
			break
		}
		text := cmp.Or(line.text, line.comment)
		words := splitFields(text, false)
		readings := [][]string{words}
		if at := strings.IndexAny(text, ";\t|,"); at >= 0 { // A cell's title may have spaces.
			cells := splitCells(text, rune(text[at]))
			readings = append(readings, slices.DeleteFunc(cells, func(cell string) bool { return cell == "" }))
		}
		for _, titles := range readings {
			if !namesPosition(titles) {
				continue
			}
			for i, title := range titles {
				titles[i] = safefile.Printable(title)
			}
			hasIndex := strings.IndexAny(line.padded, ",;\t") == 0 // A spreadsheet's index column has no title.
			switch {
			case len(titles) == first.filled()-1 && hasIndex:
				return append([]string{""}, titles...)
			case len(titles) == first.filled(), len(titles) == len(first.fields) && !hasIndex:
				return titles
			}
		}
	}
	return nil
}
