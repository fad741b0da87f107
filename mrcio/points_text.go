package mrcio

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// formatPointList writes what IMOD's model2point -float would, with -object for several sets.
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

// parsePointList reads x, y and z in IMOD's model coordinates. They come last, after a contour's number
// and before that an object's, unless a title names the columns.
func parsePointList(raw []byte) (sets []PointSet, err error) {
	rows, lines, err := decodeTable(raw)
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
	columns, titled := titledColumns(lines, rows[0])
	leading := 0
	if !titled {
		filled := len(slices.DeleteFunc(slices.Clone(rows[0].fields), func(field string) bool { return field == "" }))
		leading = max(filled-3, 0)
		columns = [3]int{leading, leading + 1, leading + 2}
	}
	var last [2]float64
	for _, row := range rows {
		numbers, err := row.numbers(leading)
		if err != nil {
			return nil, err
		}
		for i, number := range numbers {
			if leading > len(last) || number != math.Floor(number) || number > last[i]+1 {
				return nil, row.errorf("it has more than x, y and z, and its first numbers don't count objects or contours; add a title line that names the columns x, y and z")
			}
			last[i] = number
		}
		var point [3]float64
		for axis, column := range columns {
			point[axis], err = row.value(column)
			if err != nil {
				return nil, err
			}
		}
		name := ""
		if leading == 2 {
			name = fmt.Sprint("object ", numbers[0])
		}
		sets = withPoint(sets, name, fromModel(point))
	}
	return sets, nil
}

// titledColumns finds x, y and z in a line above the first row, even a comment.
func titledColumns(lines []textLine, first tableRow) (columns [3]int, found bool) {
	for _, line := range lines {
		if line.number >= first.number {
			break
		}
		titles := splitFields(strings.ToLower(cmp.Or(line.text, line.comment)), false)
		untitled := len(slices.DeleteFunc(slices.Clone(first.fields), func(field string) bool { return field == "" })) - len(titles)
		for axis, names := range [3][]string{{"x", "axis-2"}, {"y", "axis-1"}, {"z", "axis-0"}} { // The latter are napari's.
			columns[axis] = slices.IndexFunc(titles, func(title string) bool { return slices.Contains(names, title) })
		}
		if slices.Min(columns[:]) >= 0 && (untitled == 0 || untitled == 1 && strings.IndexAny(line.padded, ",;\t") == 0) { // An index has no title.
			return [3]int{columns[0] + untitled, columns[1] + untitled, columns[2] + untitled}, true
		}
	}
	return columns, false
}
