package mrcio

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// PointTable describes the columns that a file of points has besides their positions. Nothing changes it once it is read.
type PointTable struct {
	Labels []string `json:"labels,omitempty"` // with no underscore before them

	// The rest is for a .star file.
	Tomogram string `json:"tomogram,omitempty"` // its rlnTomoName
	Others   string `json:"others,omitempty"`   // its other tables, such as the optics, as text
	// Cornered means that it has rlnCoordinateX, Y and Z. Fractions means that those run from 0 to 1.
	Cornered   bool   `json:"cornered,omitempty"`
	Fractions  bool   `json:"fractions,omitempty"`
	PixelLabel string `json:"pixelLabel,omitempty"` // the column with the coordinates' pixel size
}

// Row is a point's cells under its table's labels. No cell holds a control character.
type Row []string

// MarshalText puts tabs between the cells, so that a row takes one line of JSON.
func (r Row) MarshalText() ([]byte, error) { return []byte(strings.Join(r, "\t")), nil }

// UnmarshalText undoes [Row.MarshalText].
func (r *Row) UnmarshalText(text []byte) error {
	*r = strings.Split(string(text), "\t")
	return nil
}

// labelled is a row with its labels.
type labelled struct {
	labels []string
	cells  Row
}

// indexOf returns the index of a label in any letter case, or -1.
func indexOf(labels []string, label string) int {
	return slices.IndexFunc(labels, func(own string) bool { return strings.EqualFold(own, label) })
}

func hasLabels(labels []string, wanted ...string) bool {
	return !slices.ContainsFunc(wanted, func(label string) bool { return indexOf(labels, label) < 0 })
}

// cell returns the text under a label, or "" if it is missing.
func (l labelled) cell(label string) string {
	if at := indexOf(l.labels, label); at >= 0 && at < len(l.cells) {
		return l.cells[at]
	}
	return ""
}

// number returns the number under a label, or 0 if it is missing or isn't a number.
func (l labelled) number(label string) float64 {
	if value, ok := parseNumber(l.cell(label)); ok {
		return value
	}
	return 0
}

// rowOf returns the row of one of the set's points, which may be empty.
func (s PointSet) rowOf(point int) labelled {
	if s.Table == nil || point >= len(s.Rows) {
		return labelled{}
	}
	return labelled{s.Table.Labels, s.Rows[point]}
}

// tomogramLabels describe the whole tomogram, so a point that the user added takes the other points' values under them.
var tomogramLabels = slices.Concat(warpPixelLabels, []string{
	micrographLabel, opticsGroupLabel, magnificationLabel, "rlnVoltage", "rlnSphericalAberration", "rlnAmplitudeContrast",
})

// mergedTable is one table for several sets, with all of their columns.
type mergedTable struct {
	PointTable
	fillers Row // the values for a point that lacks a column
}

// mergeTables joins the sets' columns. It refuses sets with different optics tables, whose groups would be confused.
func mergeTables(sets []PointSet) (merged mergedTable, err error) {
	tabled := slices.DeleteFunc(slices.Clone(sets), func(set PointSet) bool { return set.Table == nil })
	for i, set := range tabled {
		own := set.Table
		if i == 0 {
			merged.Fractions, merged.PixelLabel = own.Fractions, own.PixelLabel
		}
		if merged.Others != "" && own.Others != "" && own.Others != merged.Others {
			return merged, fmt.Errorf("the set %q came with another optics table than the sets before it; export them one at a time",
				set.Name)
		}
		merged.Others = cmp.Or(merged.Others, own.Others)
		merged.Cornered = merged.Cornered || own.Cornered
		merged.Fractions = merged.Fractions && own.Fractions
		if own.PixelLabel != merged.PixelLabel {
			merged.PixelLabel = ""
		}
		for _, label := range own.Labels {
			if indexOf(merged.Labels, label) < 0 {
				merged.add(label, set.fillerOf(label))
			}
		}
	}
	return merged, nil
}

func (m *mergedTable) add(label, filler string) {
	m.Labels = append(m.Labels, label)
	m.fillers = append(m.fillers, filler)
}

// firstCell returns the set's first value under a label, or "".
func (s PointSet) firstCell(label string) string {
	for point := range s.Rows {
		if cell := s.rowOf(point).cell(label); cell != "" {
			return cell
		}
	}
	return ""
}

// fillerOf returns the value to write under one of the set's labels for a point that has none.
func (s PointSet) fillerOf(label string) string {
	switch cell := s.firstCell(label); {
	case cell != "" && indexOf(tomogramLabels, label) >= 0:
		return cell
	case cell == "" || isNumber(cell):
		return "0"
	}
	return "None"
}

// rowOf returns the cells of a set's point under all of the table's labels.
func (m mergedTable) rowOf(set PointSet, point int) labelled {
	own := set.rowOf(point)
	row := labelled{m.Labels, slices.Clone(m.fillers)}
	for column, cell := range own.cells[:min(len(own.cells), len(own.labels))] {
		row.cells[indexOf(m.Labels, own.labels[column])] = cell
	}
	return row
}

// otherColumns returns the labels that aren't left out, and a function that takes their cells from a whole row.
func otherColumns(labels []string, isLeftOut func(column int) bool) (others []string, cellsOf func(row []string) Row) {
	var columns []int
	for column, label := range labels {
		if !isLeftOut(column) && indexOf(others, label) < 0 {
			columns = append(columns, column)
			others = append(others, label)
		}
	}
	return others, func(row []string) (cells Row) {
		for _, column := range columns {
			cell := ""
			if column < len(row) {
				cell = row[column]
			}
			cells = append(cells, safefile.Printable(cell))
		}
		return cells
	}
}
