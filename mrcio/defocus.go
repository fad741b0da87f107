package mrcio

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
)

// MaxDefocus is the greatest underfocus that is accepted, in Å.
const MaxDefocus = 5e5

// Defocus holds the parameters of the CTF that differ from view to view.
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

	// The tables of CTFFIND4 and AreTomo3 also say how good each fit is.
	Score      *float64 // nil if unknown
	Resolution float64  // Å, up to which the rings were fitted; 0 if unknown
}

// Tilt returns the middle of the row's angles.
func (r DefocusRow) Tilt() float64 { return (r.Angles[0] + r.Angles[1]) / 2 }

// DefocusFile is IMOD's .defocus file, or the table of CTFFIND4 or AreTomo3.
type DefocusFile struct {
	Rows        []DefocusRow // in the order of their views
	IMODVersion int          // 1 to 3, or 0 for a table
	FromAreTomo bool         // it is in IMOD's format, but AreTomo3 wrote it
	// The optics in CTFFIND4's comments: Voltage in kV, Cs in mm, and AmplitudeContrast as a fraction; nil if not given.
	Voltage, Cs, AmplitudeContrast *float64
	// Searched is the least and the greatest defocus that CTFFIND4 tried, in Å; 0 if its comments don't say.
	Searched [2]float64

	sections int  // the count of views in a file without angles, including views with no estimate; otherwise 0
	hand     int  // as in [MatchedDefocus], at the rows' angles
	negated  bool // the rows' angles are those of the file negated, as its flag asks
}

// HasAngles reports whether the rows list their tilt angles.
func (f *DefocusFile) HasAngles() bool { return f.sections == 0 }

// Hand returns the hand, as in [MatchedDefocus], for the angles as the file lists them.
func (f *DefocusFile) Hand() int {
	if f.negated {
		return -f.hand
	}
	return f.hand
}

// ListedTilt returns the middle of a row's angles as the file lists them.
func (f *DefocusFile) ListedTilt(row DefocusRow) float64 {
	if f.negated {
		return -row.Tilt()
	}
	return row.Tilt()
}

// areTomoName matches the names of AreTomo3's files in IMOD's format: NAME_CTF_Imod.txt, and NAME_ctf.txt in the folder NAME_Imod.
var areTomoName = regexp.MustCompile(`(?i)_ctf(_imod)?\.txt$`)

// ReadDefocus reads any of the three programs' files, and tells them apart by their columns.
func ReadDefocus(path string) (*DefocusFile, error) {
	return readSidecar(path, func(raw []byte) (*DefocusFile, error) { return parseDefocus(raw, areTomoName.MatchString(path)) })
}

func parseDefocus(raw []byte, namedAsAreTomos bool) (*DefocusFile, error) {
	rows, lines, err := decodeTable(raw)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the file is empty or lists no defocus; give IMOD's .defocus, or the table of CTFFIND4 or AreTomo3")
	}
	file := &DefocusFile{}
	if isDefocusTable(rows) {
		err = cmp.Or(file.readTable(rows), file.readComments(lines))
	} else {
		err = file.readIMOD(rows, namedAsAreTomos)
	}
	if err != nil {
		return nil, cmp.Or(checkLastRow(raw, rows, namedAsAreTomos), err)
	}
	slices.SortStableFunc(file.Rows, func(a, b DefocusRow) int { return cmp.Compare(a.First+a.Last, b.First+b.Last) })
	return file, nil
}

// checkLastRow explains a file that was refused. It returns an error if the file is sound but for an unfinished last line.
func checkLastRow(raw []byte, rows []tableRow, namedAsAreTomos bool) error {
	end := bytes.LastIndexAny(raw, "\r\n")
	if end < 0 || end == len(raw)-1 {
		return nil
	}
	if earlier, _ := parseDefocus(raw[:end+1], namedAsAreTomos); earlier == nil {
		return nil
	}
	return rows[len(rows)-1].errorf("the file seems cut off in this row, which isn't like the others; copy it again, or correct the row")
}

// check refuses values that no microscope gives, as when a defocus is in the wrong unit.
func (d Defocus) check(line textLine, unit string) error {
	const least = 200 // Å; only a phase plate gives contrast nearer to focus
	switch {
	case !(d.Mean >= 0 && d.Mean <= MaxDefocus) || d.Mean < least && d.PhaseShift == 0:
		return line.errorf("a defocus of %.4g µm is out of range; this file must give it in %s, with underfocus positive", d.Mean/1e4, unit)
	case !(math.Abs(d.Astigmatism) <= 2*max(d.Mean, least) && math.Abs(d.Azimuth) <= 360 && math.Abs(d.PhaseShift) <= 360 &&
		d.CutOn >= 0 && d.CutOn < 1):
		return line.errorf("its astigmatism, phase shift or cut-on is out of range; check the columns and their units")
	}
	return nil
}
