package mrcio

import (
	"cmp"
	"errors"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// PointSurvey summarises a file of points, without regard to any tomogram.
type PointSurvey struct {
	Points    int
	Tomograms []string // the names in a .star file, sorted
}

// SurveyPoints counts the points in any file that [ReadPoints] reads.
func SurveyPoints(path string) (PointSurvey, error) {
	return readFile(path, maxPointFileBytes, func(raw []byte) (survey PointSurvey, err error) {
		switch {
		case len(raw) == 0:
			return survey, errors.New("the file is empty; check that it is the right one")
		case extensionOf(path) == ".star":
			return surveyStar(raw)
		}
		sets, _, err := parsePoints(raw, extensionOf(path), PointSpace{})
		for _, set := range sets {
			survey.Points += len(set.Points)
		}
		return survey, err
	})
}

// IsPointTable reports whether a text file can be read, and has a title line that names x, y and z.
func IsPointTable(path string) bool {
	lines, err := readFile(path, maxPointFileBytes, splitLines)
	return err == nil && slices.ContainsFunc(lines, isPositionTitle)
}

func surveyStar(raw []byte) (survey PointSurvey, err error) {
	tables, err := parseStarTables(raw)
	if err != nil {
		return survey, err
	}
	at := slices.IndexFunc(tables, starTable.hasPositions)
	if at < 0 {
		return survey, errors.New("it has no table of positions, and only a .star file of particles is read")
	}
	particles := tables[at]
	for i := range particles.rows {
		row := particles.row(i)
		if name := cmp.Or(row.cell(tomogramLabel), row.cell(micrographLabel)); name != "" {
			survey.Tomograms = append(survey.Tomograms, safefile.Printable(name))
		}
	}
	slices.Sort(survey.Tomograms)
	return PointSurvey{len(particles.rows), slices.Compact(survey.Tomograms)}, nil
}
