package chart

import (
	"fmt"

	"gonum.org/v1/plot/plotter"

	"github.com/unwedge/unwedge/recon"
)

const noMovies = "The series didn't come as movies."

// Drifts charts how far the specimen moved during each view's movie.
func Drifts(series *recon.Series) Chart {
	chart := Chart{Slug: "drifts", Title: "Drift by view", XLabel: tiltLabel, Empty: noMovies, xStep: 15, yRange: [2]float64{0, 1}}
	if movies := series.Movies; movies != nil {
		chart.YLabel = fmt.Sprintf("Drift (%s)", movies.Unit)
		chart.Curves = byView("From end to end", 1, series.Angles, movies.Drift)
	}
	return chart
}

// DriftPath charts the specimen's place in each frame of one view's movie.
func DriftPath(series *recon.Series, view int) Chart {
	chart := Chart{Slug: "drift_path", Title: fmt.Sprintf("Path in view %d", view+1), Empty: noMovies}
	movies := series.Movies
	if movies == nil || view >= len(movies.Paths) {
		return chart
	}
	if len(movies.Paths[view]) == 0 {
		chart.Empty = "This view's movie couldn't be used."
		return chart
	}
	var points plotter.XYs
	for _, place := range movies.Paths[view] {
		points = append(points, plotter.XY{X: place[0], Y: place[1]})
	}
	chart.Curves = []Curve{{Name: "Frames", Side: 1, Dots: true, Points: points}, {Name: "The first", Dots: true, Points: points[:1]}}
	chart.XLabel, chart.YLabel = fmt.Sprintf("x (%s)", movies.Unit), fmt.Sprintf("y (%s)", movies.Unit)
	// Both axes have the same reach, and a still specimen looks still.
	const leastReach = 2
	reach := max(leastReach, 0.75*movies.Drift(view))
	chart.xRange, chart.yRange = [2]float64{-reach, reach}, [2]float64{-reach, reach}
	return chart
}
