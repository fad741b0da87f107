package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
)

const tiltLabel = "Tilt (°)"

// byView returns one curve of a value against the tilt angle, without the views whose value is NaN. It returns nil if no view is left.
func byView(name string, side int, angles []float64, value func(view int) float64) []Curve {
	curve := Curve{Name: name, Side: side, Dots: true}
	for view, angle := range angles {
		if y := value(view); !math.IsNaN(y) {
			curve.Points = append(curve.Points, plotter.XY{X: angle, Y: y})
		}
	}
	if curve.Points == nil {
		return nil
	}
	slices.SortStableFunc(curve.Points, func(a, b plotter.XY) int { return cmp.Compare(a.X, b.X) })
	return []Curve{curve}
}

// Shifts charts how far the alignment moved each view that is in use.
func Shifts(series *recon.Series) Chart {
	chart := Chart{
		Slug: "shifts", Title: "Shift by view", XLabel: tiltLabel, YLabel: "Binned pixels", Empty: "The stack came aligned.", xStep: 15,
	}
	for axis, name := range []string{"Across the axis", "Along it"} {
		chart.Curves = append(chart.Curves, byView(name, axis, series.Angles[:len(series.Transforms)], func(view int) float64 {
			if slices.Contains(series.Excluded, view) {
				return math.NaN()
			}
			return series.Transforms[view].D[axis]
		})...)
	}
	return chart
}

// Residuals charts how far the patches or beads of each view lie from where the alignment predicts them.
func Residuals(series *recon.Series) Chart {
	chart := Chart{
		Slug: "residuals", Title: "Residual by view", XLabel: tiltLabel, YLabel: "Binned pixels", xStep: 15, yRange: [2]float64{0, 0.5},
		Empty: "Set the alignment to Refine or Fine, under Prepare, to measure these.",
	}
	if aligned := series.Alignment; aligned != nil {
		chart.Curves = byView("Root mean square", 1, series.Angles, func(view int) float64 {
			return cmp.Or(aligned.Views[view].Residual, math.NaN())
		})
	}
	return chart
}

// Rings charts the Thon rings, which may be nil, beside their fit.
func Rings(rings *evidence.Rings) Chart {
	chart := Chart{
		Slug: "rings", Title: "Thon rings of all views, at the median defocus", XLabel: "Frequency (1/nm)",
		YLabel: "Share of the background", Empty: "No rings have been measured.",
	}
	if rings == nil {
		return chart
	}
	chart.Curves = []Curve{{Name: "Measured"}, {Name: "Fitted", Side: 1}}
	for i, frequency := range rings.Frequencies {
		for curve, values := range [][]float64{rings.Measured, rings.Fitted} {
			chart.Curves[curve].Points = append(chart.Curves[curve].Points, plotter.XY{X: 10 * frequency, Y: values[i]})
		}
	}
	return chart
}

// Defocus charts each view's defocus, both as measured and as it is in use. Either may be nil.
func Defocus(angles []float64, measured *recon.CTFEstimate, inUse *evidence.CTF) Chart {
	chart := Chart{
		Slug: "defocus", Title: "Defocus by view", XLabel: tiltLabel, YLabel: "Underfocus (µm)",
		Empty: "No file or setting gives the defocus.", xStep: 15,
	}
	if measured != nil {
		chart.Curves = byView("Measured", 0, angles, func(view int) float64 {
			return cmp.Or(measured.Views[view].Defocus, &mrcio.Defocus{Mean: math.NaN()}).Mean / 1e4
		})
	}
	if inUse != nil && len(inUse.DefocusNm) == len(angles) {
		chart.Curves = append(chart.Curves, byView("In use", 1, angles, func(view int) float64 { return inUse.DefocusNm[view] / 1000 })...)
	}
	if chart.Curves != nil {
		const leastReach = 0.1 // µm, so that a steady defocus looks steady
		first := chart.Curves[0].Points[0].Y
		chart.yRange = [2]float64{first - leastReach, first + leastReach}
	}
	return chart
}
