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
	first := slices.IndexFunc(lines, startsWithNumber)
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

func startsWithNumber(line textLine) bool {
	_, ok := parseNumber(splitFields(line.text, false)[0])
	return ok
}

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
	case len(lines) == 1 || isAcquisitionOrder(fractions):
		return false, nil
	case looksLikeDecimals(fractions):
		return true, nil
	}
	return false, example.errorf("%.40q could be a number with a decimal comma or two columns; save the file with decimal points", example.text)
}

// looksLikeDecimals finds what a column of integers wouldn't have: padding zeros, or only zeros and halves.
func looksLikeDecimals(fractions []string) bool {
	padded := slices.ContainsFunc(fractions, func(digits string) bool { return len(digits) > 1 && digits[0] == '0' })
	other := slices.ContainsFunc(fractions, func(digits string) bool { return digits != "0" && digits != "5" })
	return padded || !other
}

// isAcquisitionOrder tells whether the values are 0 to n-1 or 1 to n, in any order.
func isAcquisitionOrder(values []string) bool {
	base := 1
	if slices.Contains(values, "0") {
		base = 0
	}
	seen := make(map[string]bool, len(values))
	for _, value := range values {
		seen[value] = true
	}
	for i := range values {
		if !seen[strconv.Itoa(base+i)] {
			return false
		}
	}
	return true
}
