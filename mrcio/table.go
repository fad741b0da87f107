package mrcio

import (
	"encoding/csv"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var (
	numberPattern = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	// commaNumber is a number that may have a decimal comma; it captures the digits after it.
	commaNumber = regexp.MustCompile(`^[+-]?\d+(?:,(\d+))?(?:[eE][+-]?\d+)?$`)
	// damagedNumber matches a row that mustn't be taken for a title: it starts with a missing value, or has digits and no word.
	damagedNumber = regexp.MustCompile(`(?i)^\W*(nan|inf|infinity|n/?a|null|none)\b|^\PL*\pN\PL*$|^"?#`)
)

// tableRow is a line of a table of numbers, with decimal points whatever the file had.
type tableRow struct {
	textLine
	fields []string // an empty cell is ""
}

// decodeTable returns a file's rows, and also all its lines, which include the titles and comments.
func decodeTable(raw []byte) ([]tableRow, []textLine, error) {
	lines, err := splitLines(raw)
	if err != nil {
		return nil, nil, err
	}
	rows, err := parseTable(lines)
	return rows, lines, err
}

// parseTable splits lines into fields, and passes over titles, comments and empty rows.
func parseTable(lines []textLine) ([]tableRow, error) {
	lines = withoutEmptyRows(lines)
	first := slices.IndexFunc(lines, isRow)
	if first < 0 {
		return nil, nil
	}
	rows, err := splitRows(lines[first:])
	// A table that was pasted into a sheet's second column has an empty first one.
	for len(rows) > 0 && !slices.ContainsFunc(rows, func(row tableRow) bool { return len(row.fields) < 2 || row.fields[0] != "" }) {
		for i := range rows {
			rows[i].fields = rows[i].fields[1:]
		}
	}
	return rows, err
}

// withoutEmptyRows drops the lines without fields, including the rows of bare separators that spreadsheets save.
func withoutEmptyRows(lines []textLine) []textLine {
	return slices.DeleteFunc(slices.Clone(lines), func(line textLine) bool { return len(splitFields(line.text, false)) == 0 })
}

// splitRows splits lines into fields. If one delimiter divides all rows alike, empty cells keep their columns. Otherwise any run of
// separators divides two fields, and only [checkRowLengths] can notice a missing one.
func splitRows(lines []textLine) ([]tableRow, error) {
	for _, delimiter := range ";\t|" {
		if rows := splitDelimited(lines, delimiter); rows != nil {
			return rows, nil
		}
	}
	decimalCommas, err := hasDecimalCommas(lines)
	if err != nil {
		return nil, err
	}
	if rows := splitDelimited(lines, ','); rows != nil && (!decimalCommas || strings.Contains(lines[0].text, `"`)) {
		return rows, nil
	}
	rows := make([]tableRow, len(lines))
	for i, line := range lines {
		rows[i] = tableRow{line, splitFields(line.text, decimalCommas)}
	}
	return rows, nil
}

// splitDelimited splits lines at a delimiter. It returns nil unless all have the same number of cells, and some line fills two of them.
func splitDelimited(lines []textLine, delimiter rune) []tableRow {
	rows := make([]tableRow, len(lines))
	isFilled := false
	for i, line := range lines {
		cells := splitCells(line.padded, delimiter)
		if len(cells) < 2 || i > 0 && len(cells) != len(rows[0].fields) {
			return nil
		}
		for column, cell := range cells {
			words := splitFields(cell, true)
			if len(words) > 1 && isNumber(words[0]) && (column == 0 || isNumber(words[1])) && !isNumber(cell) {
				return nil // Spaces also divide the columns.
			}
			if commaNumber.MatchString(cell) {
				cells[column] = strings.Replace(cell, ",", ".", 1)
			}
		}
		rows[i] = tableRow{line, cells}
		isFilled = isFilled || len(slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })) > 1
	}
	if !isFilled {
		return nil
	}
	return rows
}

// splitCells reads a line as a spreadsheet saves it, and trims each cell.
func splitCells(text string, delimiter rune) []string {
	if !strings.ContainsRune(text, delimiter) {
		return []string{strings.Trim(text, ` "`)}
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = delimiter
	reader.LazyQuotes = true
	cells, _ := reader.Read() // With lazy quotes, a single line always parses.
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, isSeparator)
	}
	return cells
}

// checkRowLengths refuses a row that has lost or gained a number, since its others may be in the wrong columns.
func checkRowLengths(rows []tableRow) error {
	countNumbers := func(row tableRow) int {
		return len(slices.DeleteFunc(slices.Clone(row.fields), func(field string) bool { return !isNumber(field) }))
	}
	byCount := func(a, b tableRow) int { return countNumbers(a) - countNumbers(b) }
	usual := slices.SortedStableFunc(slices.Values(rows), byCount)[len(rows)/2]
	for _, row := range rows {
		if len(row.fields) != len(usual.fields) && countNumbers(row) != countNumbers(usual) {
			return row.errorf("it has %d numbers where line %d has %d, so its columns can't be told; give each row the same columns",
				countNumbers(row), usual.number, countNumbers(usual))
		}
	}
	return nil
}

// value parses the field in a column, counted from 0.
func (r tableRow) value(column int) (float64, error) {
	if column >= len(r.fields) || r.fields[column] == "" {
		return 0, r.errorf("the value in column %d is missing; fill it in", column+1)
	}
	value, ok := parseNumber(r.fields[column])
	if strings.ContainsRune(r.fields[column], unicode.ReplacementChar) {
		return 0, r.errorf("%.40q has a character that isn't UTF-8; save the file as UTF-8", r.fields[column])
	}
	if !ok {
		return 0, r.errorf("%.40q is not a number; correct it, or start the line with # if it is a comment", r.fields[column])
	}
	return value, nil
}

// numbers parses the first count fields.
func (r tableRow) numbers(count int) (values []float64, err error) {
	values = make([]float64, count)
	for column := range min(count, len(r.fields)) {
		values[column], err = r.value(column)
		if err != nil {
			return nil, err
		}
	}
	if len(r.fields) < count {
		return nil, r.errorf("it has %d of the %d numbers that a row needs; the file is cut off or of another kind", len(r.fields), count)
	}
	return values, nil
}

// parseRows reads a file whose rows each start with a count of numbers, after any row number, and converts each row.
// If the file has no rows, the error goes on with whatItNeeds.
func parseRows[T any](raw []byte, count int, whatItNeeds string, convert func([]float64, textLine) (T, error)) ([]T, error) {
	rows, _, err := decodeTable(raw)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the file is empty or holds no " + whatItNeeds)
	}
	skip := 0
	if len(rows[0].fields) > count && startsWithRowNumbers(rows) {
		skip = 1
	}
	converted := make([]T, len(rows))
	for i, row := range rows {
		values, err := row.numbers(skip + count)
		if err == nil {
			converted[i], err = convert(values[skip:], row.textLine)
		}
		if err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// columnOf parses a column of all rows.
func columnOf(rows []tableRow, column int) (values []float64, err error) {
	values = make([]float64, len(rows))
	for i, row := range rows {
		values[i], err = row.value(column)
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// parseValues reads the numbers after a key. A comma is a separator if the text also has points, and otherwise a decimal comma.
func parseValues(line textLine, text string, count int) ([]float64, error) {
	return tableRow{line, splitFields(text, !strings.Contains(text, "."))}.numbers(count)
}

func splitFields(text string, decimalCommas bool) []string {
	if decimalCommas {
		text = strings.ReplaceAll(text, ",", ".")
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || isSeparator(r) })
}

func isSeparator(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(`;|"'[]`, r)
}

func parseNumber(field string) (float64, bool) {
	value, err := strconv.ParseFloat(field, 64)
	return value, err == nil && numberPattern.MatchString(field) && !math.IsInf(value, 0)
}

func isNumber(field string) bool {
	_, ok := parseNumber(field)
	return ok
}

// isRow reports whether a line is a row of numbers, even a damaged one, and not a title.
func isRow(line textLine) bool {
	return isNumber(splitFields(line.text, false)[0]) || damagedNumber.MatchString(line.text)
}

// startsWithRowNumbers reports whether a table's first column only numbers its rows, from 0 or 1. A few numbers may be missing or
// wrong.
func startsWithRowNumbers(rows []tableRow) bool {
	counting, wide := 0, 0
	for i, row := range rows {
		number, err := strconv.Atoi(row.fields[0])
		if err == nil && (i == 0 && number >= 0 && number <= 1 || i > 0 && number > 0 && rows[i-1].fields[0] == strconv.Itoa(number-1)) {
			counting++
		}
		if len(row.fields) > 1 {
			wide++
		}
	}
	startsLow := slices.Contains([]string{"0", "1", "2", "3", ""}, rows[0].fields[0])
	return len(rows) >= 3 && startsLow && 4*counting > 3*len(rows) && 2*wide > len(rows)
}

// hasDecimalCommas decides whether "-59,5" is one number or two columns.
func hasDecimalCommas(lines []textLine) (bool, error) {
	var fractions []string
	var example textLine
	otherSeparators := false
	for _, line := range lines {
		fields := strings.FieldsFunc(line.text, isSeparator)
		otherSeparators = otherSeparators || len(fields) > 1 || strings.HasPrefix(line.text, `"`)
		for i, field := range fields {
			match := commaNumber.FindStringSubmatch(field)
			switch {
			case match != nil && match[1] != "":
				fractions = append(fractions, match[1])
				example = line
			case match == nil && (i == 0 || len(lines) == 1) && strings.ContainsAny(field, ",."):
				return false, nil
			}
		}
	}
	switch {
	case len(fractions) == 0:
		return false, nil
	case otherSeparators || len(fractions) < len(lines):
		return true, nil
	case len(lines) == 1 || countsViews(fractions):
		return false, nil
	case looksLikeDecimals(fractions):
		return true, nil
	}
	return false, example.errorf("%.40q could be a number with a decimal comma or two columns; save the file with decimal points",
		example.text)
}

// looksLikeDecimals reports whether the digits after the commas are unlike a column of integers: some have leading zeros, or all are 0
// or 5.
func looksLikeDecimals(fractions []string) bool {
	other := slices.ContainsFunc(fractions, func(digits string) bool { return digits != "0" && digits != "5" })
	return !other || slices.ContainsFunc(fractions, isPadded)
}

// countsViews reports whether the digits after the commas are a column with the order of acquisition.
func countsViews(fractions []string) bool {
	values := make([]float64, len(fractions))
	for i, digits := range fractions {
		values[i], _ = parseNumber(digits)
	}
	return !slices.ContainsFunc(fractions, isPadded) && isAcquisitionOrder(values)
}

func isPadded(digits string) bool { return len(digits) > 1 && digits[0] == '0' }
