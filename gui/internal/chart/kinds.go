package chart

import (
	"cmp"
	"math"

	"gonum.org/v1/plot/plotter"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// Power by angle is taken over a ring that avoids both the centre, where a
// sample spans many degrees, and the filters' fall-off.
const (
	innerFrequency, outerFrequency = 0.08, 0.3 // cycles a voxel
	angleStep                      = 3         // degrees
)

// Power charts each side's power against direction in the kx-kz plane.
func Power(shown [2]*session.Layer) Chart {
	chart := Chart{
		Slug: "power", Title: "Power by direction", XLabel: "Angle from kx (°)", YLabel: "Power (dB)",
		Empty: "Needs a volume.", xRange: [2]float64{-90, 90}, xStep: 30,
	}
	for side, layer := range shown {
		if layer == nil {
			continue
		}
		chart.Curves = append(chart.Curves, Curve{Name: layer.ID, Side: side, Points: powerByAngle(layer.Spectrum)})
		if layer.Measured != (render.TiltRange{}) {
			chart.Title = "Power by direction (measured range shaded)"
			chart.band = [2]float64{layer.Measured.Low, layer.Measured.High}
		}
	}
	return chart
}

// powerByAngle averages a spectrum's decibels along rays, interpolating linearly.
func powerByAngle(spectrum *mrcio.Volume) plotter.XYs {
	var points plotter.XYs
	side := float64(spectrum.NX)
	for degrees := -90.0; degrees <= 90; degrees += angleStep {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		var sum, count float64
		for radius := innerFrequency * side; radius <= outerFrequency*side; radius += 0.5 {
			kx, dx := math.Modf(side/2 + radius*cos)
			kz, dz := math.Modf(side/2 + radius*sin)
			at := func(across, up int) float64 { return float64(spectrum.At(int(kx)+across, int(kz)+up, 0)) }
			sum += (1-dz)*((1-dx)*at(0, 0)+dx*at(1, 0)) + dz*((1-dx)*at(0, 1)+dx*at(1, 1))
			count++
		}
		points = append(points, plotter.XY{X: degrees, Y: sum / count})
	}
	return points
}

// FSC charts a comparison's Fourier shell correlations.
func FSC(comparison session.Comparison) Chart {
	chart := Chart{
		Slug: "fsc", Title: "FSC between the sides: not gold standard", XLabel: "Frequency (cycles a voxel)", YLabel: "Correlation",
		Empty: "Needs two whole volumes of one size.", xRange: [2]float64{0, 0.5}, yRange: [2]float64{0, 1}, xStep: 0.1,
	}
	switch {
	case comparison.AgainstTruth && comparison.HasHalves:
		chart.Title = "FSC with the truth (halves: not gold standard)"
	case comparison.AgainstTruth:
		chart.Title = "FSC with the truth"
	case comparison.HasHalves:
		chart.Title = "FSC of halves that share a network: not gold standard"
	}
	unit := cmp.Or(comparison.VoxelSize, 1)
	if comparison.VoxelSize > 0 {
		chart.XLabel = "Resolution (Å)"
		chart.reciprocal = true
		chart.xRange[1] = 0.5 / unit
		chart.xStep = 0.1 / unit
	}
	if comparison.Cropped {
		chart.XLabel += ", central part"
	}
	for _, fsc := range comparison.Curves {
		curve := Curve{Name: fsc.Name, Side: fsc.Side, Dashed: fsc.Dashed}
		for _, shell := range fsc.Shells {
			if shell.Frequency > 0 {
				curve.Points = append(curve.Points, plotter.XY{X: shell.Frequency / unit, Y: shell.Correlation})
			}
		}
		if len(curve.Points) > 0 {
			chart.Curves = append(chart.Curves, curve)
		}
	}
	return chart
}

// Loss charts the training and validation loss by epoch.
func Loss(epochs []recon.Epoch) Chart {
	chart := Chart{Slug: "loss", Title: "Loss by epoch", XLabel: "Epoch", YLabel: "Loss", Empty: "Needs a trained epoch.", relative: true}
	if len(epochs) == 0 {
		return chart
	}
	total := float64(max(epochs[len(epochs)-1].Total, 2))
	chart.xRange = [2]float64{1, total}
	chart.xStep = math.Ceil(total / 8)
	chart.yRange = [2]float64{0.9, 1}
	chart.Curves = []Curve{{Name: "Training"}, {Name: "Validation", Side: 1}}
	for _, epoch := range epochs {
		for i, loss := range [2]float64{epoch.TrainingLoss, epoch.ValidationLoss} {
			chart.Curves[i].Points = append(chart.Curves[i].Points, plotter.XY{X: float64(epoch.Number), Y: loss})
		}
	}
	return chart
}

// Profile charts each side's values along the ruler. It reads the volumes.
func Profile(profile viewer.Profile) Chart {
	chart := Chart{
		Slug: "profile", Title: "Profile along the ruler", XLabel: "Distance (pixels)", YLabel: "Value", Empty: "Drag in a slice.",
	}
	for side, source := range profile.Sources {
		if source.Volume == nil {
			continue
		}
		length := profile.Length
		values := profile.Values(side)
		curve := Curve{Name: profile.IDs[side], Side: side}
		if source.Grid.Calibrated {
			length /= 10
			chart.XLabel = "Distance (nm)"
		}
		for i, value := range values {
			if !math.IsNaN(float64(value)) {
				curve.Points = append(curve.Points, plotter.XY{X: length * float64(i) / float64(max(len(values)-1, 1)), Y: float64(value)})
			}
		}
		if len(curve.Points) > 0 {
			chart.Curves = append(chart.Curves, curve)
		}
	}
	return chart
}
