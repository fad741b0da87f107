package main

import (
	"io"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/locate"
)

// describeText goes by the contents, since programs and people end many kinds of file in .txt.
// Tilt angles have both signs, and the positions in a list of points are positive.
func describeText(path string) (report, error) {
	if locate.IsDefocus(path) {
		return describeDefocus(path)
	}
	if mrcio.IsPointTable(path) {
		return describePoints(path)
	}
	isNegative := func(row mrcio.DefocusRow) bool { return row.Tilt() < 0 }
	defocus, defocusErr := mrcio.ReadDefocus(path)
	if defocusErr == nil && (defocus.IMODVersion != 1 || slices.ContainsFunc(defocus.Rows, isNegative)) {
		return describeDefocus(path)
	}
	angles, err := mrcio.ReadAngles(path)
	mayBeAngles := err == nil && !slices.ContainsFunc(angles, func(angle float64) bool { return math.Abs(angle) > 360 })
	if mayBeAngles && (slices.Min(angles) < 0 || locate.NamedAngles(path)) {
		return describeTilts(path)
	}
	if points, err := describePoints(path); err == nil {
		return points, nil
	}
	if err == nil && !mayBeAngles { // Its numbers are too large for angles, so it may be a damaged defocus file.
		return describeDefocus(path)
	}
	return describeTilts(path)
}

// pointsReport describes a file of points.
type pointsReport struct {
	Kind      string   `json:"kind"`
	Points    int      `json:"points"`
	Tomograms []string `json:"tomograms,omitempty"`
}

func describePoints(path string) (report, error) {
	survey, err := mrcio.SurveyPoints(path)
	return pointsReport{"points", survey.Points, survey.Tomograms}, err
}

func (r pointsReport) print(w io.Writer) {
	const mostNames = 6
	printField(w, "Kind", "%s", r.Kind)
	printField(w, "Points", "%d", r.Points)
	if r.Tomograms != nil {
		printField(w, "Tomograms", "%d: %q", len(r.Tomograms), r.Tomograms[:min(len(r.Tomograms), mostNames)])
	}
}
