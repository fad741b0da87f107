package mrcio

import (
	"errors"
	"math"
	"slices"
)

// The flags in the first line of IMOD's version 3.
const (
	hasAstigmatism = 1 << iota
	azimuthInRadians
	hasPhaseShift
	phaseInRadians
	anglesNegated
	hasCutOn
)

// handIsUnknown is the mark that [WriteDefocus] puts in the fifth number of that line for an unknown hand. IMOD writes 0 there.
const handIsUnknown = 1

// readIMOD reads any of the three versions of IMOD's format. If named is set, the file has a name that AreTomo3 uses for this format.
func (f *DefocusFile) readIMOD(rows []tableRow, named bool) error {
	head := rows[0]
	flags, rows, err := f.readIMODVersion(rows)
	if err != nil {
		return err
	}
	for _, row := range rows {
		parsed, err := parseIMODRow(row, flags)
		if err != nil {
			return err
		}
		if parsed.Mean == 0 && parsed.PhaseShift == 0 { // AreTomo3 has no estimate for a dark view.
			continue
		}
		if err := parsed.check(row.textLine, "nm"); err != nil {
			return err
		}
		f.Rows = append(f.Rows, parsed)
	}
	if len(f.Rows) == 0 {
		return errors.New("it has no defocus but 0; measure the defocus again")
	}
	if f.IMODVersion == 3 && flags&^hasPhaseShift == hasAstigmatism && f.isAreTomos(head, named) {
		f.readAsAreTomos()
	}
	return f.checkAngleColumns(rows)
}

// readIMODVersion sets the version, and returns the flags and the rows without the version's mark.
func (f *DefocusFile) readIMODVersion(rows []tableRow) (flags int, rest []tableRow, err error) {
	f.IMODVersion = 1
	f.hand = 1
	first, _ := rows[0].numbers(6)
	if first == nil { // Version 1 has no sixth number.
		return 0, rows, nil
	}
	f.IMODVersion = asSection(first[5])
	switch f.IMODVersion {
	case 2:
		rows[0].fields = rows[0].fields[:5]
		return 0, rows, nil
	case 3:
		flags = asSection(first[0])
		if flags < 0 || flags >= 2*hasCutOn || first[1] != 0 || len(rows) == 1 {
			return 0, nil, rows[0].errorf("version 3 must start with \"flags 0 0. 0. 0. 3\", and have rows after that; copy the file again")
		}
		f.negated = flags&anglesNegated != 0
		if first[4] == handIsUnknown {
			f.hand = 0
		}
		return flags, rows[1:], nil
	}
	return 0, nil, rows[0].errorf("its sixth number, %g, is not version 2 or 3 of IMOD's file; the first line may be missing", first[5])
}

// isAreTomos reports whether AreTomo3 wrote the file. A file may be renamed or saved again, so two of three signs are enough:
// AreTomo3's name, its spelling of the first line, and the smaller defocus first in each row, which is the reverse of IMOD's order.
func (f *DefocusFile) isAreTomos(head tableRow, named bool) bool {
	isSpelled := head.fields[2] == "0.0"
	isSmallerFirst := slices.ContainsFunc(f.Rows, func(row DefocusRow) bool { return row.Astigmatism < 0 }) &&
		!slices.ContainsFunc(f.Rows, func(row DefocusRow) bool { return row.Astigmatism > 0 })
	return named && isSpelled || isSmallerFirst && (named || isSpelled)
}

// readAsAreTomos applies AreTomo3's conventions. Its hand is the opposite of IMOD's, and its azimuth is that of the greater defocus.
func (f *DefocusFile) readAsAreTomos() {
	f.FromAreTomo = true
	f.hand = -1
	for i := range f.Rows {
		f.Rows[i].Astigmatism = math.Abs(f.Rows[i].Astigmatism)
	}
}

// checkAngleColumns accepts a file without valid angles if it has a row for each view. With a phase plate, AreTomo3 writes a defocus in
// their place. A stack that was measured without angles has them all at 0.
func (f *DefocusFile) checkAngleColumns(rows []tableRow) error {
	isNoAngle := func(row DefocusRow) bool { return max(math.Abs(row.Angles[0]), math.Abs(row.Angles[1])) > 360 }
	hasOthers := slices.ContainsFunc(f.Rows, isNoAngle)
	areAllZero := len(rows) > 1 && !slices.ContainsFunc(f.Rows, func(row DefocusRow) bool { return row.Angles != [2]float64{} })
	areSingleViews := !slices.ContainsFunc(f.Rows, func(row DefocusRow) bool {
		return row.First != row.Last || row.First < 1 || row.First > len(rows)
	})
	switch {
	case areSingleViews && (hasOthers || areAllZero):
		f.sections = len(rows)
	case hasOthers:
		return errors.New("its third and fourth columns must be angles in degrees; check the columns")
	}
	return nil
}

func parseIMODRow(row tableRow, flags int) (parsed DefocusRow, err error) {
	columns := 5
	for flag, count := range map[int]int{hasAstigmatism: 2, hasPhaseShift: 1, hasCutOn: 1} {
		if flags&flag != 0 {
			columns += count
		}
	}
	v, err := row.numbers(columns)
	if err != nil {
		return parsed, err
	}
	if slices.ContainsFunc(row.fields[columns:], isNumber) {
		return parsed, row.errorf("it has more than the %d numbers that the first line calls for, so its columns can't be told", columns)
	}
	parsed = DefocusRow{Defocus: Defocus{Mean: 10 * v[4]}, First: asSection(v[0]), Last: asSection(v[1]), Angles: [2]float64{v[2], v[3]}}
	if parsed.First < 0 || parsed.Last < parsed.First {
		return parsed, row.errorf("a row must start with its first and last view, and their angles in degrees; check the columns")
	}
	if flags&anglesNegated != 0 {
		parsed.Angles = [2]float64{-v[3], -v[2]}
	}
	degrees := func(angle float64, radiansFlag int) float64 {
		if flags&radiansFlag != 0 {
			return angle * 180 / math.Pi
		}
		return angle
	}
	rest := v[5:]
	if flags&hasAstigmatism != 0 {
		if rest[0] != 0 { // IMOD writes 0 for a view whose astigmatism it didn't fit.
			parsed.Mean = 5 * (v[4] + rest[0])
			parsed.Astigmatism = 10 * (v[4] - rest[0])
			parsed.Azimuth = degrees(rest[1], azimuthInRadians)
		}
		rest = rest[2:]
	}
	if flags&hasPhaseShift != 0 {
		parsed.PhaseShift = degrees(rest[0], phaseInRadians)
		rest = rest[1:]
	}
	if flags&hasCutOn != 0 {
		parsed.CutOn = rest[0] / 10
	}
	return parsed, nil
}
