package mrcio

import (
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
	// damagedNumber starts a row that mustn't pass for a title: a missing value, or digits and no word.
	damagedNumber = regexp.MustCompile(`(?i)^\W*(nan|inf|infinity|n/?a|null|none)\b|^\PL*\pN\PL*$`)
)

// tableRow is a line of a table of numbers, with decimal points whatever the file had.
type tableRow struct {
	textLine
	fields []string
}

// parseTable splits lines into fields, and passes over titles, comments and empty rows.
func parseTable(lines []textLine) ([]tableRow, error) {
	// Spreadsheets save an empty row as its separators alone.
	lines = slices.DeleteFunc(slices.Clone(lines), func(line textLine) bool { return len(splitFields(line.text, false)) == 0 })
	first := slices.IndexFunc(lines, isRow)
	if first < 0 {
		return nil, nil
	}
	lines = lines[first:]
	decimalCommas, err := hasDecimalCommas(lines)
	if err != nil {
		return nil, err
	}
	rows := make([]tableRow, len(lines))
	for i, line := range lines {
		if startsWithEmptyCell(line) && !startsWithEmptyCell(lines[len(lines)/2]) {
			return nil, line.errorf("its first value is missing; fill it in")
		}
		rows[i] = tableRow{line, splitFields(line.text, decimalCommas)}
	}
	return rows, nil
}

// numbers parses the first count fields.
func (r tableRow) numbers(count int) ([]float64, error) {
	values := make([]float64, count)
	for i, field := range r.fields[:min(count, len(r.fields))] {
		var ok bool
		if values[i], ok = parseNumber(field); !ok {
			return nil, r.errorf("%.40q is not a number; correct it, or start the line with # if it is a comment", field)
		}
	}
	if len(r.fields) < count {
		return nil, r.errorf("it has %d of the %d numbers that a row needs; the file is cut off or of another kind", len(r.fields), count)
	}
	return values, nil
}

// parseValues reads the numbers after a key. In them a comma is a separator if
// there are also points, and a decimal comma if not.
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

// isRow tells a line of numbers, even a damaged one, from a title.
func isRow(line textLine) bool {
	_, ok := parseNumber(splitFields(line.text, false)[0])
	return ok || damagedNumber.MatchString(line.text)
}

func startsWithEmptyCell(line textLine) bool { return line.text[0] == ',' || line.text[0] == ';' }

// startsWithRowNumbers tells a table whose first column only counts its rows, from 0 or 1.
func startsWithRowNumbers(rows []tableRow) bool {
	base, err := strconv.Atoi(rows[0].fields[0])
	if err != nil || base < 0 || base > 1 || len(rows) < 3 {
		return false
	}
	for i, row := range rows {
		if len(row.fields) < 2 || row.fields[0] != strconv.Itoa(base+i) {
			return false
		}
	}
	return true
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
				fractions, example = append(fractions, match[1]), line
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
	return false, example.errorf("%.40q could be a number with a decimal comma or two columns; save the file with decimal points", example.text)
}

// looksLikeDecimals finds what a column of integers wouldn't have: padding zeros, or only zeros and halves.
func looksLikeDecimals(fractions []string) bool {
	other := slices.ContainsFunc(fractions, func(digits string) bool { return digits != "0" && digits != "5" })
	return !other || slices.ContainsFunc(fractions, isPadded)
}

// countsViews tells whether the digits make a column of the order of acquisition.
func countsViews(fractions []string) bool {
	values := make([]float64, len(fractions))
	for i, digits := range fractions {
		values[i], _ = parseNumber(digits)
	}
	return !slices.ContainsFunc(fractions, isPadded) && isAcquisitionOrder(values)
}

func isPadded(digits string) bool { return len(digits) > 1 && digits[0] == '0' }
