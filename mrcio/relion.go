package mrcio

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// RelionTomogram is one tilt series of a RELION 5 project: its row in tomograms.star, and the rows of its own file.
// Paths are as written, and lead from the project's folder.
type RelionTomogram struct {
	Name              string
	Voltage           float64 // kV
	Cs                float64 // mm
	AmplitudeContrast float64
	PixelSize         float64 // Å
	Hand              int     // 1 if the defocus grows with a point's turned z, and -1 if it falls
	Size              [3]int  // unbinned pixels along x, y and z; 0 if no tomogram was made yet
	SeriesFile        string
	Stack             string // holds all views, unless each names its own image
	Deformed          bool   // frame alignment has fitted deformations, which this package doesn't read

	Reconstruction string  // empty for none
	Binning        float64 // of the reconstruction

	Views   []RelionView
	Aligned bool // If it isn't, the views' YTilt and ZRot are the nominal ones.
	HasCTF  bool
}

// RelionView is one view. A point c, in Å from the pixel at half of the tomogram's size rounded down, lands at
// Rz(ZRot) Ry(YTilt) Rx(XTilt) c + Shift from the pixel at half of the image's size rounded down.
type RelionView struct {
	Image, Even, Odd   string     // a file, or NUMBER@STACK; the halves are optional
	PreExposure        float64    // e/Å²
	Defocus            Defocus    // at the tomogram's centre
	XTilt, YTilt, ZRot float64    // degrees
	Shift              [2]float64 // Å
}

const (
	relionSeriesLabel   = "rlnTomoTiltSeriesStarFile"
	relionExposureLabel = "rlnMicrographPreExposure"
)

var (
	relionSizeLabels      = []string{"rlnTomoSizeX", "rlnTomoSizeY", "rlnTomoSizeZ"}
	relionAlignmentLabels = []string{"rlnTomoYTilt", "rlnTomoZRot", "rlnTomoXShiftAngst", "rlnTomoYShiftAngst"}
	relionNominalLabels   = []string{"rlnTomoNominalStageTiltAngle", "rlnTomoNominalTiltAxisAngle"}
	relionDefocusLabels   = []string{"rlnDefocusU", "rlnDefocusV", "rlnDefocusAngle"}
)

// starRow reads the cells of one row, and keeps the first error.
type starRow struct {
	labelled
	line tableRow
	err  error
}

func (t starTable) reader(index int) *starRow {
	return &starRow{labelled: t.row(index), line: t.rows[index]}
}

// within returns the number under a label, which must lie in a range.
func (r *starRow) within(label string, low, high float64) float64 {
	value, ok := parseNumber(r.cell(label))
	switch {
	case r.err != nil:
	case !hasLabels(r.labels, label):
		r.err = fmt.Errorf("it has no column _%s; give a file that RELION 5 wrote, or add the column", label)
	case !ok || value < low || value > high:
		r.err = r.line.errorf("its _%s is %.40q, and must be a number from %g to %g; correct it", label, r.cell(label), low, high)
	}
	return value
}

// optional is within for a column that may be absent, and is then 0.
func (r *starRow) optional(label string, low, high float64) float64 {
	if !hasLabels(r.labels, label) {
		return 0
	}
	return r.within(label, low, high)
}

// ReadRelionTomograms reads a tomograms.star, but not the series' own files.
func ReadRelionTomograms(path string) ([]RelionTomogram, error) {
	return readSidecar(path, parseRelionTomograms)
}

func parseRelionTomograms(raw []byte) ([]RelionTomogram, error) {
	tables, err := parseStarTables(raw)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(tables, func(t starTable) bool { return strings.EqualFold(t.block, "global") && t.rows != nil })
	switch {
	case at < 0:
		return nil, errors.New("it lists no tilt series in a block data_global; give the tomograms.star of a RELION 5 project")
	case !hasLabels(tables[at].labels, tomogramLabel, relionSeriesLabel):
		return nil, fmt.Errorf("it lacks _%s or _%s, as RELION 4's files do; have a job of RELION 5 write it again",
			tomogramLabel, relionSeriesLabel)
	}
	var tomograms []RelionTomogram
	for index := range tables[at].rows {
		row := tables[at].reader(index)
		t := RelionTomogram{
			Name:              row.cell(tomogramLabel),
			Voltage:           row.within("rlnVoltage", 10, 3000),
			Cs:                row.within("rlnSphericalAberration", 0, 20),
			AmplitudeContrast: row.within("rlnAmplitudeContrast", 0, 1),
			PixelSize:         row.within(seriesPixelLabel, 0.01, 1e4),
			Hand:              int(math.Round(row.within("rlnTomoHand", -1, 1))),
			SeriesFile:        row.cell(relionSeriesLabel),
			Stack:             row.cell("rlnTomoTiltSeriesName"),
			Deformed:          hasLabels(row.labels, "rlnTomoDeformationGridSizeX"),
			Reconstruction:    row.cell("rlnTomoReconstructedTomogram"),
			Binning:           row.optional("rlnTomoTomogramBinning", 0, maxSide),
		}
		for axis, label := range relionSizeLabels {
			t.Size[axis] = int(max(0, row.optional(label, -999, maxSide))) // RELION writes -999 for a size that it lacks.
		}
		if row.err != nil {
			return nil, row.err
		}
		tomograms = append(tomograms, t)
	}
	return tomograms, nil
}

// parseRelionViews reads a series' own file. It gives the name, the views, and what they have been through.
func parseRelionViews(raw []byte) (t RelionTomogram, err error) {
	tables, err := parseStarTables(raw)
	if err != nil {
		return t, err
	}
	at := slices.IndexFunc(tables, func(t starTable) bool { return hasLabels(t.labels, relionExposureLabel) && t.rows != nil })
	if at < 0 {
		return t, fmt.Errorf("it lists no views with _%s; give a tomograms.star of RELION 5, or one series' file", relionExposureLabel)
	}
	table := tables[at]
	hasAny := func(labels []string) bool {
		return slices.ContainsFunc(labels, func(label string) bool { return hasLabels(table.labels, label) })
	}
	t = RelionTomogram{Name: table.block, Aligned: hasAny(relionAlignmentLabels), HasCTF: hasAny(relionDefocusLabels)}
	if !t.Aligned && hasLabels(table.labels, "rlnTomoProjX") {
		return t, errors.New("its alignment is in RELION 4's matrices; have a job of RELION 5 write it again")
	}
	for index := range table.rows {
		view, err := t.parseView(table.reader(index))
		if err != nil {
			return t, err
		}
		t.Views = append(t.Views, view)
	}
	return t, nil
}

func (t RelionTomogram) parseView(row *starRow) (RelionView, error) {
	const mostDose, mostShift = 1e6, 1e6
	view := RelionView{
		Image:       row.cell(micrographLabel),
		Even:        row.cell("rlnMicrographNameEven"),
		Odd:         row.cell("rlnMicrographNameOdd"),
		PreExposure: row.within(relionExposureLabel, 0, mostDose),
	}
	angleLabels := relionNominalLabels
	if t.Aligned {
		angleLabels = relionAlignmentLabels
		view.XTilt = row.optional("rlnTomoXTilt", -90, 90)
		for axis := range view.Shift {
			view.Shift[axis] = row.within(relionAlignmentLabels[2+axis], -mostShift, mostShift)
		}
	}
	view.YTilt = row.within(angleLabels[0], -360, 360)
	view.ZRot = row.within(angleLabels[1], -720, 720)
	if t.HasCTF {
		along := row.within(relionDefocusLabels[0], -MaxDefocus, MaxDefocus)
		across := row.within(relionDefocusLabels[1], -MaxDefocus, MaxDefocus)
		view.Defocus = Defocus{
			Mean:        (along + across) / 2,
			Astigmatism: along - across,
			Azimuth:     row.within(relionDefocusLabels[2], -360, 360),
			PhaseShift:  row.optional("rlnPhaseShift", -360, 360),
		}
		return view, cmp.Or(row.err, view.Defocus.check(row.line.textLine, "Å"))
	}
	return view, row.err
}
