package mrcio

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

const maxTextBytes = 4 << 20

// textLine is a line of a text file that isn't blank.
type textLine struct {
	number  int // from 1
	text    string
	comment string // the text after the # that starts a comment
	padded  string // text with the white space around it, in which a tab may stand for an empty cell
}

// typography replaces the characters that word processors and spreadsheets insert with the plain ones that were meant.
var typography = strings.NewReplacer(
	"\r\n", "\n", "\r", "\n",
	"\u2212", "-", "\u2010", "-", "\u2011", "-", "\u2012", "-", "\u2013", "-", "\u2014", "-",
	"\u00a0", " ", "\u2009", " ", "\u202f", " ",
	"\ufeff", "", "\u200b", "", "\x1a", "", "°", "",
)

func readSidecar[T any](path string, parse func(raw []byte) (T, error)) (T, error) {
	return readFile(path, maxTextBytes, parse)
}

// readFile parses a file of at most limit bytes, and puts its name before any error.
func readFile[T any](path string, limit int64, parse func(raw []byte) (T, error)) (T, error) {
	var none T
	raw, err := safefile.Read(path, limit)
	if err != nil {
		return none, err
	}
	parsed, err := parse(raw)
	if err != nil {
		return none, fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}

// errorf starts an error with the line's number.
func (l textLine) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s", l.number, fmt.Sprintf(format, args...))
}

// DecodeText turns the bytes of a text file into text, if it is UTF-8, or UTF-16 with a byte order mark.
func DecodeText(raw []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	decoded = bytes.TrimRight(decoded, "\x00")
	if err != nil || bytes.IndexByte(decoded, 0) >= 0 {
		return "", errors.New("this is not a text file, or it is UTF-16 with no byte order mark; " +
			"check that it is the right file, and save it as plain text in UTF-8")
	}
	return string(decoded), nil
}

// splitLines decodes text as people save it, and drops blank lines and Markdown's fences.
func splitLines(raw []byte) ([]textLine, error) {
	decoded, err := DecodeText(raw)
	if err != nil {
		return nil, err
	}
	var lines []textLine
	for i, text := range strings.Split(typography.Replace(decoded), "\n") {
		if strings.HasPrefix(text, `"#`) && !errorCell.MatchString(text[1:]) { // A spreadsheet quotes a comment with commas.
			text = strings.ReplaceAll(text, `"`, "")
		}
		text, comment := cutComment(text)
		line := textLine{number: i + 1, text: strings.TrimSpace(text), comment: strings.TrimSpace(comment), padded: text}
		if line.text+line.comment != "" && !strings.HasPrefix(line.text, "```") {
			lines = append(lines, line)
		}
	}
	return lines, nil
}

// errorCell matches the start of a cell that a spreadsheet saves for a failed formula, in several languages.
var errorCell = regexp.MustCompile(`^#(N/[AD]|NV|[¡¿]?\p{Lu}[\p{Lu}/0]+[!?])(["\t,;]|\s*$| +[-+.\d#])`)

// cutComment cuts a line at the first # that isn't part of a spreadsheet's cell.
func cutComment(line string) (text, comment string) {
	for at := range len(line) {
		isInCell := at > 0 && strings.IndexByte(`,;"#`, line[at-1]) >= 0 && !strings.HasPrefix(line[at:], "# ")
		if line[at] == '#' && !isInCell && !errorCell.MatchString(line[at:]) {
			return line[:at], line[at+1:]
		}
	}
	return line, ""
}
