package mrcio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// MaxDefocus is the greatest underfocus that is believed, in Å.
const MaxDefocus = 5e5

// Defocus is what differs from view to view in the contrast transfer.
type Defocus struct {
	Mean        float64 // Å at the view's centre; underfocus is positive
	Astigmatism float64 // Å: the defocus along the azimuth less that across it
	Azimuth     float64 // degrees from +x towards +y
	PhaseShift  float64 // degrees, of a phase plate
	CutOn       float64 // 1/Å, the frequency over which that shift sets in; 0 for at once
}

// DefocusRow is the defocus of a run of views.
type DefocusRow struct {
	Defocus
	First, Last int        // views, from 1
	Angles      [2]float64 // degrees, the lowest and the highest; only IMOD lists them
}

// DefocusFile is IMOD's .defocus file, or the table of CTFFIND4 or AreTomo3.
type DefocusFile struct {
	Rows        []DefocusRow // in the order of their views
	IMODVersion int          // 1 to 3, or 0 for a table
	// What CTFFIND4's comments say of the microscope, in kV, in mm and as a share; nil if they don't.
	Voltage, Cs, AmplitudeContrast *float64

	sections int // of a table, with those that have no estimate
}

// The flags in the first line of IMOD's version 3.
const (
	hasAstigmatism = 1 << iota
	azimuthInRadians
	hasPhaseShift
	phaseInRadians
	anglesNegated
	hasCutOn
)

// ReadDefocus reads any of the three programs' files, and tells them apart by their columns.
func ReadDefocus(path string) (*DefocusFile, error) { return readSidecar(path, parseDefocus) }

func parseDefocus(raw []byte) (*DefocusFile, error) {
	rows, lines, err := decodeTable(raw)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the file is empty or lists no defocus; give IMOD's .defocus, or the table of CTFFIND4 or AreTomo3")
	}
	// IMOD's third column is an angle, and the others' a defocus in Å.
	isTable := slices.ContainsFunc(rows, func(row tableRow) bool {
		third, err := row.value(2)
		return err == nil && third > 360
	})
	file := &DefocusFile{}
	if isTable {
		err = cmp.Or(file.readTable(rows), file.readMicroscope(lines))
	} else {
		err = file.readIMOD(rows)
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(file.Rows, func(a, b DefocusRow) int { return cmp.Compare(a.First+a.Last, b.First+b.Last) })
	return file, nil
}

func (f *DefocusFile) readTable(rows []tableRow) error {
	if err := checkRowLengths(rows); err != nil {
		return err
	}
	f.sections = len(rows)
	seen := make([]bool, len(rows)+1)
	for _, row := range rows {
		v, err := row.numbers(7)
		if err != nil {
			return err
		}
		view := asSection(v[0])
		if view < 1 || view > len(rows) || seen[view] {
			return row.errorf("%g is not a new view's number; the %d rows must be numbered from 1, and none left out", v[0], len(rows))
		}
		seen[view] = true
		if v[1] == 0 && v[2] == 0 { // AreTomo3 has no estimate for a dark view.
			continue
		}
		defocus := Defocus{Mean: (v[1] + v[2]) / 2, Astigmatism: v[1] - v[2], Azimuth: v[3], PhaseShift: v[4] * 180 / math.Pi}
		if err := defocus.check(row.textLine, "Å"); err != nil {
			return err
		}
		f.Rows = append(f.Rows, DefocusRow{Defocus: defocus, First: view, Last: view})
	}
	return nil
}

var microscopePattern = regexp.MustCompile(`(?i)(acceleration voltage|spherical aberration|amplitude contrast)\s*:\s*(\d+(?:[.,]\d+)?)`)

func (f *DefocusFile) readMicroscope(lines []textLine) error {
	for _, line := range lines {
		for _, match := range microscopePattern.FindAllStringSubmatch(line.comment, -1) {
			v, err := parseValues(line, match[2], 1)
			if err != nil {
				return err
			}
			switch strings.ToLower(match[1]) {
			case "acceleration voltage":
				f.Voltage = &v[0]
			case "spherical aberration":
				f.Cs = &v[0]
			default:
				f.AmplitudeContrast = &v[0]
			}
		}
	}
	return nil
}

func (f *DefocusFile) readIMOD(rows []tableRow) error {
	f.IMODVersion = 1
	flags := 0
	if first, err := rows[0].numbers(6); err == nil {
		f.IMODVersion = asSection(first[5])
		switch f.IMODVersion {
		case 2:
			rows[0].fields = rows[0].fields[:5]
		case 3:
			flags = asSection(first[0])
			if flags < 0 || flags >= 2*hasCutOn || first[1] != 0 || len(rows) == 1 {
				return rows[0].errorf("version 3 must start with \"flags 0 0. 0. 0. 3\", and have rows after that; copy the file again")
			}
			rows = rows[1:]
		default:
			return rows[0].errorf("its sixth number, %g, is not version 2 or 3 of IMOD's file; the first line may be missing", first[5])
		}
	}
	for _, row := range rows {
		parsed, err := parseIMODRow(row, flags)
		if err != nil {
			return err
		}
		f.Rows = append(f.Rows, parsed)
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
	parsed = DefocusRow{Defocus{Mean: 10 * v[4]}, asSection(v[0]), asSection(v[1]), [2]float64{v[2], v[3]}}
	if parsed.First < 0 || parsed.Last < parsed.First || max(math.Abs(v[2]), math.Abs(v[3])) > 360 {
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
			parsed.Mean, parsed.Astigmatism, parsed.Azimuth = 5*(v[4]+rest[0]), 10*(v[4]-rest[0]), degrees(rest[1], azimuthInRadians)
		}
		rest = rest[2:]
	}
	if flags&hasPhaseShift != 0 {
		parsed.PhaseShift, rest = degrees(rest[0], phaseInRadians), rest[1:]
	}
	if flags&hasCutOn != 0 {
		parsed.CutOn = rest[0] / 10
	}
	return parsed, parsed.check(row.textLine, "nm")
}

// check refuses what no microscope gives, such as a defocus in another unit than the file's.
func (d Defocus) check(line textLine, unit string) error {
	const least = 200 // Å; only a phase plate gives contrast nearer to focus
	switch {
	case !(d.Mean >= 0 && d.Mean <= MaxDefocus) || d.Mean < least && d.PhaseShift == 0:
		return line.errorf("a defocus of %.4g µm is out of range; this file must give it in %s, with underfocus positive", d.Mean/1e4, unit)
	case !(math.Abs(d.Astigmatism) <= 2*max(d.Mean, least) && math.Abs(d.Azimuth) <= 360 && math.Abs(d.PhaseShift) <= 360 && d.CutOn >= 0 && d.CutOn < 1):
		return line.errorf("its astigmatism, phase shift or cut-on is out of range; check the columns and their units")
	}
	return nil
}

// WriteDefocus writes IMOD's .defocus file, with a row for each view whose defocus isn't nil. The hand is -1
// if the defocus falls with u tan θ, which the file notes as angles to be negated.
func WriteDefocus(path string, defoci []*Defocus, angles []float64, hand int) error {
	if len(defoci) != len(angles) {
		return fmt.Errorf("%s: there are %d defoci for %d angles", path, len(defoci), len(angles))
	}
	return safefile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, formatDefocus(defoci, angles, hand))
		return err
	})
}

func formatDefocus(defoci []*Defocus, angles []float64, hand int) string {
	flags := 0
	for _, d := range defoci {
		if d == nil {
			continue
		}
		for flag, value := range map[int]float64{hasAstigmatism: d.Astigmatism, hasPhaseShift: d.PhaseShift, hasCutOn: d.CutOn} {
			if value != 0 {
				flags |= flag
			}
		}
	}
	if hand < 0 {
		flags |= anglesNegated
	}
	var text strings.Builder
	version := "\t2" // which more programs read than 3
	if flags != 0 {
		fmt.Fprintf(&text, "%d\t0\t0.\t0.\t0.\t3\n", flags)
		version = ""
	}
	for view, d := range defoci {
		if d == nil {
			continue
		}
		fmt.Fprintf(&text, "%d\t%[1]d\t%.2f\t%.2[2]f\t%.1f", view+1, angles[view], (d.Mean+d.Astigmatism/2)/10)
		if flags&hasAstigmatism != 0 {
			fmt.Fprintf(&text, "\t%.1f\t%.2f", (d.Mean-d.Astigmatism/2)/10, d.Azimuth)
		}
		if flags&hasPhaseShift != 0 {
			fmt.Fprintf(&text, "\t%.2f", d.PhaseShift)
		}
		if flags&hasCutOn != 0 {
			fmt.Fprintf(&text, "\t%.4f", 10*d.CutOn)
		}
		text.WriteString(version + "\n")
		version = ""
	}
	return text.String()
}
