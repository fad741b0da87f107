package mrcio

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// maxSections limits the number of views in a sidecar.
const maxSections = 1 << 16

// AreTomo is an .aln file, with one entry for each section of the raw stack.
type AreTomo struct {
	RawSize    [2]int      // the width and height of the views that were aligned; 0 if not given
	Angles     []float64   // degrees
	Transforms []Transform // a dark view has the first row's rotation and no shift
	Dark       []int       // the sections, from 0, that AreTomo left out
	BetaOffset float64     // degrees; AreTomo uses it for the CTF, and doesn't turn its volume by it
	Thickness  float64     // of the specimen, in raw pixels; 0 if not given
	// Local holds the patches of each section, none for a dark one. It is nil if there is no local alignment.
	Local [][]PatchShift

	patches int // the value of NumPatches
}

// ReadAreTomo reads AreTomo's .aln file.
func ReadAreTomo(path string) (*AreTomo, error) {
	return readSidecar(path, parseAreTomo)
}

// darkFrame is a "# DarkFrame" line.
type darkFrame struct {
	index, section int // index counts from 0 in order of angle; section counts as the SEC column does
	angle          float64
}

func parseAreTomo(raw []byte) (*AreTomo, error) {
	lines, err := splitLines(raw)
	if err != nil {
		return nil, err
	}
	aln := &AreTomo{}
	var local []textLine // the local alignment, with its title line
	if end := slices.IndexFunc(lines, func(line textLine) bool {
		return strings.HasPrefix(strings.ToLower(strings.Join(strings.Fields(line.comment), "")), "localalignment")
	}); end >= 0 {
		lines, local = lines[:end], lines[end:]
	}
	count, darks, err := aln.readComments(lines)
	if err != nil {
		return nil, err
	}
	rows, err := parseTable(lines)
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, errors.New("the file is empty or holds no alignment; it needs AreTomo's table, SEC to TILT")
	case count > 0 && count != len(rows)+len(darks):
		return nil, fmt.Errorf("it has %d rows and %d dark frames, but RawSize speaks of %d views: "+
			"it is cut off or abridged; copy it again", len(rows), len(darks), count)
	}
	sections, err := aln.readRows(rows, darks)
	if err == nil && local != nil {
		err = aln.readLocal(local, sections)
	}
	return aln, err
}

// WithoutDark returns the alignment for a stack of so many views, from which the dark views were removed. If that count isn't the one
// without dark views, it returns the alignment unchanged.
func (a *AreTomo) WithoutDark(views int) *AreTomo {
	if views != len(a.Angles)-len(a.Dark) {
		return a
	}
	kept := *a
	kept.Angles, kept.Transforms, kept.Local, kept.Dark = nil, nil, nil, nil
	for view, angle := range a.Angles {
		if slices.Contains(a.Dark, view) {
			continue
		}
		kept.Angles = append(kept.Angles, angle)
		kept.Transforms = append(kept.Transforms, a.Transforms[view])
		if a.Local != nil {
			kept.Local = append(kept.Local, a.Local[view])
		}
	}
	return &kept
}

// readComments reads the values in the comments. It returns the count of views (0 if not given) and the dark frames.
func (a *AreTomo) readComments(lines []textLine) (count int, darks []darkFrame, err error) {
	valueCounts := map[string]int{"rawsize": 3, "darkframe": 3, "betaoffset": 1, "numpatches": 1, "thickness": 1}
	for _, line := range lines {
		key, text, _ := strings.Cut(line.comment, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		v, err := parseValues(line, text, valueCounts[key])
		if err != nil {
			return 0, nil, err
		}
		switch key {
		case "rawsize":
			if slices.Min(v) < 1 || slices.Max(v) > maxSide {
				return 0, nil, line.errorf("RawSize must be three positive sizes")
			}
			a.RawSize = [2]int{int(v[0]), int(v[1])}
			count = int(v[2])
		case "darkframe":
			darks = append(darks, darkFrame{asSection(v[0]), asSection(v[1]), v[2]})
		case "betaoffset":
			a.BetaOffset = v[0]
		case "numpatches":
			a.patches = asSection(v[0])
		case "thickness":
			a.Thickness = max(0, v[0])
		}
	}
	return count, darks, nil
}

// readRows reads the global table, and returns the section of each row.
func (a *AreTomo) readRows(rows []tableRow, darks []darkFrame) ([]int, error) {
	const sec, rot, tx, ty, tilt = 0, 1, 3, 4, 9
	values := make([][]float64, len(rows))
	numbers := make([]int, len(rows))
	for i, row := range rows {
		var err error
		values[i], err = row.numbers(tilt + 1)
		if err != nil {
			return nil, err
		}
		numbers[i] = asSection(values[i][sec])
	}
	sections, darkSections, ok := assignSections(numbers, darks)
	if !ok {
		return nil, errors.New("its SEC column and DarkFrame lines don't name each view once; copy it again from AreTomo's output")
	}
	a.Angles = make([]float64, len(rows)+len(darks))
	a.Transforms = make([]Transform, len(rows)+len(darks))
	for i, v := range values {
		t := AxisTransform(v[rot])
		t.D = [2]float64{-t.A[0][0]*v[tx] - t.A[0][1]*v[ty], -t.A[1][0]*v[tx] - t.A[1][1]*v[ty]}
		if err := t.check(rows[i].textLine); err != nil {
			return nil, err
		}
		a.Angles[sections[i]] = v[tilt]
		a.Transforms[sections[i]] = t
	}
	for i, section := range darkSections {
		a.Angles[section] = darks[i].angle
		a.Transforms[section] = AxisTransform(values[0][rot])
	}
	a.Dark = slices.Sorted(slices.Values(darkSections))
	return sections, nil
}

// asSection converts a value to a section's number. It returns -1 unless the value is a whole number within the limit.
func asSection(value float64) int {
	if value < 0 || value > maxSections || value != math.Trunc(value) {
		return -1
	}
	return int(value)
}

// assignSections finds the section, from 0, of each row and each dark frame. Versions of AreTomo count differently, so it takes the
// reading that names every section exactly once.
func assignSections(numbers []int, darks []darkFrame) (rows, dark []int, ok bool) {
	total := len(numbers) + len(darks)
	var byIndex, bySection []int
	for _, frame := range darks {
		byIndex = append(byIndex, frame.index)
		bySection = append(bySection, frame.section)
	}
	fromOne := minus(numbers, 1)
	// Some versions write 0 as every dark frame's section, so counting those sections from 0 is tried last.
	for _, reading := range [][2][]int{{fromOne, minus(bySection, 1)}, {numbers, byIndex}, {fromOne, byIndex}, {numbers, bySection}} {
		if namesEachOnce(slices.Concat(reading[0], reading[1])) {
			return reading[0], reading[1], true
		}
	}
	// The oldest versions count the rows after taking the dark frames out.
	rows = minus(numbers, slices.Min(numbers))
	if !namesEachOnce(rows) {
		return nil, nil, false
	}
	isDark := make(map[int]bool)
	for _, index := range byIndex {
		isDark[index] = true
	}
	var kept []int
	for section := range total {
		if !isDark[section] {
			kept = append(kept, section)
		}
	}
	for i, row := range rows {
		rows[i] = kept[row]
	}
	return rows, byIndex, namesEachOnce(slices.Concat(rows, byIndex))
}

func minus(values []int, base int) []int {
	shifted := make([]int, len(values))
	for i, value := range values {
		shifted[i] = value - base
	}
	return shifted
}

// namesEachOnce reports whether the values are 0 to n-1, in any order.
func namesEachOnce(values []int) bool {
	for i, value := range slices.Sorted(slices.Values(values)) {
		if value != i {
			return false
		}
	}
	return true
}
