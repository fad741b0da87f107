package align

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// Terms returns the terms that a [Focus] can fit, in the order of its slopes: those of each view, and then the axis.
func (m *Model) Terms() (terms []*float64) {
	for i := range m.Views {
		for term := range ViewTerms {
			terms = append(terms, &m.Views[i].Terms[term])
		}
	}
	return append(terms, &m.Shared[AxisTerm])
}

// Slopes returns each strip's slope of the sharpness in the model's [Model.Terms].
func (f *Focus) Slopes(model *Model) (slopes [Strips][]float64) {
	f.measure(model, true)
	equations := Equations{model: model.unstretched()}
	for term := range ViewTerms {
		equations.viewTerms = append(equations.viewTerms, term)
	}
	for strip := range slopes {
		slopes[strip] = make([]float64, equations.size()+1)
	}
	// Turning all views mostly turns the specimen, which brings other matter into the volume and is no gain in focus.
	// So of their turn across the axis, only that share counts for the axis which no motion of the specimen gives.
	shares := model.SidewaysShifts()
	turns := make([][Strips]float64, f.count)
	f.pool.For(f.count, func(_, i int) {
		view, prediction := imageops.ViewOf(f.images, i), imageops.ViewOf(f.predictions, i)
		pulls, _ := f.correlateCells(view, prediction, 2)
		turns[i] = f.turnSlopes(view, prediction, float32(shares[i]))
		for cell, motion := range equations.motions(&f.frame, i) {
			strip := cell / cellsAcross
			for axis, slope := range pulls[cell] {
				floats.AddScaled(slopes[strip][i*ViewTerms:][:ViewTerms], 3*f.scale*slope, motion[axis])
			}
		}
	})
	for _, turn := range turns {
		for strip, slope := range turn {
			slopes[strip][equations.size()] += 3 * f.scale * slope
		}
	}
	return slopes
}

// turnSlopes returns each strip's slope of the product of a view and its prediction, for a degree of the axis.
// Cells are too coarse for this, since the little that the axis changes is the difference of large pulls.
func (f *Focus) turnSlopes(view, prediction imageops.Image, shareAcross float32) (slopes [Strips]float64) {
	centreX, centreY := float32(f.width-1)/2, float32(f.height-1)/2
	for strip := range slopes {
		for y := f.cellEdge(1, strip); y < f.cellEdge(1, strip+1); y++ {
			a, nextA := view.Row(y), view.Row(y+1)
			b, nextB := prediction.Row(y), prediction.Row(y+1)
			var across, along float32
			for x := range f.width - 1 {
				across += pull(a[x], a[x+1], b[x], b[x+1], 2)
				along += pull(a[x], nextA[x], b[x], nextB[x], 2) * (float32(x) - centreX)
			}
			slopes[strip] += radians(float64(along - shareAcross*across*(float32(y)-centreY)))
		}
	}
	return slopes
}

// Stiffness returns how fast the slopes change with the shift of one view alone, in the stack's pixels: across
// the axis, along it, and from the one to the other. It describes the model of the last call to Slopes or Jumps.
func (f *Focus) Stiffness() [][3]float64 {
	stiffnesses := make([][3]float64, f.count)
	f.pool.For(f.count, func(_, i int) {
		a, b := imageops.ViewOf(f.images, i).Pixels, imageops.ViewOf(f.predictions, i).Pixels
		var across, along, mixed float32
		for at := f.width; at < len(a)-f.width; at++ {
			ax, ay := a[at+1]-a[at-1], a[at+f.width]-a[at-f.width]
			bx, by := b[at+1]-b[at-1], b[at+f.width]-b[at-f.width]
			across += ax * bx
			along += ay * by
			mixed += (ax*by + ay*bx) / 2
		}
		stiffnesses[i] = [3]float64{float64(across), float64(along), float64(mixed)}
		floats.Scale(3*f.scale/4/float64(f.binning*f.binning), stiffnesses[i][:])
	})
	return stiffnesses
}

// Jumps returns for each view the shift at which it matches the volume plainly better than where it lies, or none.
// Newton's method can't find those. They come of a view that was matched to the wrong one of two layers.
func (f *Focus) Jumps(model *Model) [][2]float64 {
	const leastJump, plainly = 1.5, 3 // in the grid's pixels, and in deviations of the correlation
	f.measure(model, true)
	f.spectra.Forward(f.images)
	f.predicted.Forward(f.predictions)
	same := make([][2]int, f.count)
	for i := range same {
		same[i] = [2]int{i, i}
	}
	correlations := f.newImages()
	f.spectra.Correlate(correlations, f.predicted, f.spectra, same)
	imageops.Rescale(correlations, math.Copysign(1, f.scale), 0)
	jumps := make([][2]float64, f.count)
	for i := range jumps {
		correlation := imageops.ViewOf(correlations, i)
		x, y, height := correlation.Peak()
		deviation := rootMeanSquareOf(correlation)
		gain := height - float64(correlation.Pixels[0])
		if math.Hypot(x, y) >= leastJump && height > LeastSignificance*deviation && gain > plainly*deviation {
			jumps[i] = [2]float64{x * f.Binning(), y * f.Binning()}
		}
	}
	return jumps
}

// Crispness is how well the views' fine detail across the axis matches the volume, in skewness a square voxel.
// It needs no sign of matter, which a model that is far from right can't tell.
func (f *Focus) Crispness(model *Model) float64 {
	f.measure(model, true)
	sum := 0.0
	for _, stiffness := range f.Stiffness() {
		sum += stiffness[0]
	}
	return math.Abs(sum) * f.Binning() * f.Binning()
}
