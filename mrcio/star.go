package mrcio

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

var (
	starWord = regexp.MustCompile(`"[^"]*"|'[^']*'|#.*|\S+`)
	// unquotedStarValue matches a value that can't be taken for a label, a comment or a formula.
	unquotedStarValue = regexp.MustCompile(`^[[:alnum:]\[./][^\s"'#]*$`)
	starKeyword       = regexp.MustCompile(`(?i)^(data_|loop_$)`)
	notInStarLabels   = regexp.MustCompile(`[^\w.-]`)
)

// starTable is one table of a .star file.
type starTable struct {
	block  string   // the name after data_
	labels []string // with no underscore before them
	rows   []tableRow
	isList bool // each line has a label and a value, and together they make one row
}

func (t starTable) row(index int) labelled { return labelled{t.labels, t.rows[index].fields} }

// parseStarTables reads all the tables of a .star file, and removes the quotes from their values.
func parseStarTables(raw []byte) (tables []starTable, err error) {
	text, err := DecodeText(raw)
	if err != nil {
		return nil, err
	}
	var block string
	var open *starTable
	start := func(table starTable) {
		tables = append(tables, table)
		open = &tables[len(tables)-1]
	}
	for i, line := range strings.Split(typography.Replace(text), "\n") {
		words := slices.DeleteFunc(starWord.FindAllString(line, -1), func(word string) bool { return word[0] == '#' })
		if len(words) == 0 {
			continue
		}
		first := words[0]
		row := tableRow{textLine{number: i + 1}, unquoted(words)}
		inLoop := open != nil && !open.isList
		switch {
		case strings.EqualFold(first, "loop_"):
			start(starTable{block: block})
		case starKeyword.MatchString(first) && len(words) == 1:
			block = first[len("data_"):]
			open = nil
		case first[0] == '_' && inLoop && open.rows == nil:
			open.labels = append(open.labels, first[1:])
		case first[0] == '_' && len(words) == 2:
			if open == nil || inLoop {
				start(starTable{block: block, rows: []tableRow{{textLine: row.textLine}}, isList: true})
			}
			open.labels = append(open.labels, first[1:])
			open.rows[0].fields = append(open.rows[0].fields, row.fields[1])
		case !inLoop || first[0] == '_':
			open = nil
		case len(words) != len(open.labels):
			return nil, row.errorf("it has %d values for %d columns; the file is cut off, or a name with spaces lacks its quotes",
				len(words), len(open.labels))
		default:
			open.rows = append(open.rows, row)
		}
	}
	return tables, nil
}

func unquoted(words []string) []string {
	values := slices.Clone(words)
	for i, word := range words {
		if last := len(word) - 1; last > 0 && word[0] == word[last] && (word[0] == '"' || word[0] == '\'') {
			values[i] = word[1:last]
		}
	}
	return values
}

// starValue puts a value in quotes unless it is read as one word of text without them.
func starValue(value string) string {
	if isNumber(value) || unquotedStarValue.MatchString(value) && !starKeyword.MatchString(value) {
		return value
	}
	return `"` + strings.ReplaceAll(safefile.Printable(value), `"`, "_") + `"`
}

// appendTo writes the table as a block of its own.
func (t starTable) appendTo(text []byte) []byte {
	text = fmt.Appendf(text, "data_%s\n\n", t.block)
	if !t.isList {
		text = append(text, "loop_\n"...)
	}
	for i, label := range t.labels {
		after := fmt.Sprint("#", i+1)
		if t.isList {
			after = starValue(t.rows[0].fields[i])
		}
		text = fmt.Appendf(text, "_%s %s\n", notInStarLabels.ReplaceAllString(label, "_"), after)
	}
	if t.isList {
		return text
	}
	for _, row := range t.rows {
		for _, value := range row.fields {
			text = append(append(text, starValue(value)...), ' ')
		}
		text[len(text)-1] = '\n'
	}
	return text
}
