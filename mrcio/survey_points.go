package mrcio

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// PointSurvey is what a file of points holds, whatever tomogram they are for.
type PointSurvey struct {
	Points    int
	Tomograms []string // that a .star file names, sorted
}

// SurveyPoints counts the points of a file that [ReadPoints] takes.
func SurveyPoints(path string) (survey PointSurvey, err error) {
	raw, err := safefile.Read(path, maxPointFileBytes)
	if err != nil {
		return survey, err
	}
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case len(raw) == 0:
		err = errors.New("the file is empty; check that it is the right one")
	case extension == ".star":
		survey, err = surveyStar(raw)
	default:
		var sets []PointSet
		sets, _, err = parsePoints(raw, extension, PointSpace{})
		for _, set := range sets {
			survey.Points += len(set.Points)
		}
	}
	if err != nil {
		return survey, fmt.Errorf("%s: %w", path, err)
	}
	return survey, nil
}

// IsPointTable reports whether a text file can be read, and has a title line that names x, y and z.
func IsPointTable(path string) bool {
	raw, err := safefile.Read(path, maxPointFileBytes)
	if err != nil {
		return false
	}
	lines, err := splitLines(raw)
	return err == nil && slices.ContainsFunc(lines, isPositionTitle)
}

func surveyStar(raw []byte) (survey PointSurvey, err error) {
	tables, err := parseStarTables(raw)
	if err != nil {
		return survey, err
	}
	at := slices.IndexFunc(tables, func(t starTable) bool {
		return hasLabels(t.labels, centredLabels...) || hasLabels(t.labels, cornerLabels...)
	})
	if at < 0 {
		return survey, errors.New("it has no table of positions, and only a .star file of particles is read")
	}
	particles := tables[at]
	for i := range particles.rows {
		row := particles.row(i)
		if name := cmp.Or(row.cell(tomogramLabel), row.cell(micrographLabel)); name != "" {
			survey.Tomograms = append(survey.Tomograms, plainCell(name))
		}
	}
	slices.Sort(survey.Tomograms)
	return PointSurvey{len(particles.rows), slices.Compact(survey.Tomograms)}, nil
}
