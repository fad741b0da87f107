package mrcio

import (
	"math"
	"slices"
	"strconv"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// relionVersion precedes each block of a file of RELION 5.
const relionVersion = "# version 50001\n\n"

func writeRelionTable(path string, table starTable) error {
	return safefile.WriteBytes(path, table.appendTo([]byte(relionVersion)))
}

// addRow adds a row of some texts followed by some numbers.
func (t *starTable) addRow(texts []string, numbers ...float64) {
	for _, number := range numbers {
		texts = append(texts, strconv.FormatFloat(number, 'f', 6, 64))
	}
	t.rows = append(t.rows, tableRow{fields: texts})
}

// WriteRelionTomograms saves a tomograms.star. Either all of the series have a reconstruction, or none has.
func WriteRelionTomograms(path string, tomograms []RelionTomogram) error {
	table := starTable{block: "global", labels: slices.Concat([]string{tomogramLabel, relionSeriesLabel}, relionSizeLabels)}
	areReconstructed := len(tomograms) > 0 && tomograms[0].Reconstruction != ""
	if areReconstructed {
		table.labels = append(table.labels, "rlnTomoReconstructedTomogram")
	}
	table.labels = append(table.labels, "rlnVoltage", "rlnSphericalAberration", "rlnAmplitudeContrast",
		"rlnMicrographOriginalPixelSize", seriesPixelLabel, "rlnTomoHand", "rlnTomoTomogramBinning")
	for _, t := range tomograms {
		texts := []string{t.Name, t.SeriesFile, strconv.Itoa(t.Size[0]), strconv.Itoa(t.Size[1]), strconv.Itoa(t.Size[2])}
		if areReconstructed {
			texts = append(texts, t.Reconstruction)
		}
		table.addRow(texts, t.Voltage, t.Cs, t.AmplitudeContrast, t.PixelSize, t.PixelSize, float64(t.Hand), t.Binning)
	}
	return writeRelionTable(path, table)
}

// WriteRelionSeries saves the file of one aligned series. With no CTF it lacks those columns, so that RELION asks for them.
func WriteRelionSeries(path string, t RelionTomogram) error {
	table := starTable{block: t.Name, labels: slices.Concat(
		[]string{micrographLabel, relionExposureLabel}, relionNominalLabels,
		[]string{"rlnCtfScalefactor", "rlnTomoXTilt"}, relionAlignmentLabels,
	)}
	if t.HasCTF {
		table.labels = slices.Concat(table.labels, relionDefocusLabels, []string{"rlnPhaseShift"})
	}
	for _, view := range t.Views {
		d := view.Defocus
		contrast := math.Abs(math.Cos(view.YTilt * radiansADegree)) // RELION weights a view so, for the thickness along its beam.
		numbers := []float64{
			view.PreExposure, view.YTilt, view.ZRot, contrast, view.XTilt, view.YTilt, view.ZRot, view.Shift[0], view.Shift[1],
		}
		if t.HasCTF {
			numbers = append(numbers, d.Mean+d.Astigmatism/2, d.Mean-d.Astigmatism/2, d.Azimuth, d.PhaseShift)
		}
		table.addRow([]string{view.Image}, numbers...)
	}
	return writeRelionTable(path, table)
}

// TomogramPoints are the points of one tomogram. The space's name is RELION's for it.
type TomogramPoints struct {
	Space PointSpace
	Sets  []PointSet
}

// HasPoints reports whether any set has a point.
func (t TomogramPoints) HasPoints() bool {
	return slices.ContainsFunc(t.Sets, func(set PointSet) bool { return len(set.Points) > 0 })
}

// carriedLabels still hold for a particle in a new project. Its optics group and its images don't, and its offsets
// are in its position.
var carriedLabels = slices.Concat(subtomogramLabels[:], angleLabels[:], priorLabels[:], []string{"rlnRandomSubset"})

// WriteRelionParticles saves the points of several tomograms as one particles.star, and returns their number.
// Sets of one name make one class. The file has no optics table, since RELION makes that from tomograms.star.
func WriteRelionParticles(path string, tomograms []TomogramPoints) (count int, err error) {
	var all, kinds []PointSet // the latter has one set of each name
	kindOf := func(set PointSet) int {
		return slices.IndexFunc(kinds, func(kind PointSet) bool { return kind.Name == set.Name })
	}
	for _, tomogram := range tomograms {
		for _, set := range tomogram.Sets {
			all = append(all, set)
			if kindOf(set) < 0 {
				kinds = append(kinds, set)
			}
		}
	}
	classes := classesOf(kinds)
	carried := slices.DeleteFunc(slices.Clone(carriedLabels), func(label string) bool {
		return !slices.ContainsFunc(all, func(set PointSet) bool { return set.firstCell(label) != "" })
	})
	table := starTable{block: "particles", labels: slices.Concat([]string{tomogramLabel}, centredLabels, []string{classLabel}, carried)}
	for _, tomogram := range tomograms {
		grid := starGrid{space: tomogram.Space}.of(labelled{})
		for _, set := range tomogram.Sets {
			for index, point := range set.Points {
				fields := append(appendTriple([]string{tomogram.Space.Name}, grid.toCentred(point), 3), classes[kindOf(set)])
				for _, label := range carried {
					fields = append(fields, carriedCell(set.rowOf(index), label, len(table.rows)))
				}
				table.addRow(fields)
			}
		}
	}
	return len(table.rows), writeRelionTable(path, table)
}

// carriedCell returns a particle's own value, or else one that RELION takes: no turn, and the half-sets in turn.
func carriedCell(row labelled, label string, particle int) string {
	switch cell := row.cell(label); {
	case label == "rlnRandomSubset" && row.number(label) == 0:
		return strconv.Itoa(1 + particle%2)
	case cell == "":
		return "0"
	default:
		return cell
	}
}
