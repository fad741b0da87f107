package align

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// gradients returns each strip's gradient of the sharpness with respect to [tiltModel.terms].
func (f *focus) gradients(model *tiltModel) (gradients [stripCount][]float64) {
	f.measure(model, true)
	equations := equations{model: model.unstretched()}
	for term := range viewTermCount {
		equations.viewTerms = append(equations.viewTerms, term)
	}
	for strip := range gradients {
		gradients[strip] = make([]float64, equations.size()+1)
	}
	// Turning all views mostly turns the specimen, which brings other matter into the volume without sharpening it.
	// So their motion across the axis counts only as far as no motion of the specimen explains it.
	shares := model.sidewaysShifts()
	turns := make([][stripCount]float64, f.count)
	f.pool.For(f.count, func(_, i int) {
		view, prediction := imageops.ViewOf(f.images, i), imageops.ViewOf(f.predictions, i)
		pulls, _ := f.correlateCells(view, prediction, 2)
		turns[i] = f.turnGradients(view, prediction, float32(shares[i]))
		for cell, motion := range equations.motions(&f.grid, i) {
			strip := cell / cellsAcross
			for axis, gradient := range pulls[cell] {
				floats.AddScaled(gradients[strip][i*viewTermCount:][:viewTermCount], 3*f.scale*gradient, motion[axis])
			}
		}
	})
	for _, turn := range turns {
		for strip, gradient := range turn {
			gradients[strip][equations.size()] += 3 * f.scale * gradient
		}
	}
	return gradients
}

// turnGradients returns each strip's gradient of the product of a view and its prediction, for a turn of the axis by one degree.
// It sums over pixels and not cells, since the small effect of the axis is a difference of large pulls.
func (f *focus) turnGradients(view, prediction imageops.Image, shareAcross float32) (gradients [stripCount]float64) {
	centreX, centreY := float32(f.width-1)/2, float32(f.height-1)/2
	for strip := range gradients {
		for y := f.cellEdge(1, strip); y < f.cellEdge(1, strip+1); y++ {
			a, nextA := view.Row(y), view.Row(y+1)
			b, nextB := prediction.Row(y), prediction.Row(y+1)
			var across, along float32
			for x := range f.width - 1 {
				across += pull(a[x], a[x+1], b[x], b[x+1], 2)
				along += pull(a[x], nextA[x], b[x], nextB[x], 2) * (float32(x) - centreX)
			}
			gradients[strip] += radians(float64(along - shareAcross*across*(float32(y)-centreY)))
		}
	}
	return gradients
}

// stiffness returns, for each view, the curvature of the sharpness with respect to that view's shift alone: across the axis,
// along it, and mixed. It describes the model whose predictions were computed last.
func (f *focus) stiffness() [][3]float64 {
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

// jumps returns, for each view, the shift at which it matches the volume clearly better than where it lies, or 0.
// Such a view was matched to the wrong one of two layers, and Newton's method can't bring it back.
func (f *focus) jumps(model *tiltModel) [][2]float64 {
	const leastJump, clearly = 1.5, 3 // in the grid's pixels, and in deviations of the correlation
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
		x, y, height, deviation := peakOf(correlation)
		gain := height - float64(correlation.Pixels[0])
		if math.Hypot(x, y) >= leastJump && height > leastSignificance*deviation && gain > clearly*deviation {
			jumps[i] = [2]float64{x * f.pixel(), y * f.pixel()}
		}
	}
	return jumps
}

// fineMatch returns how well the views' fine detail across the axis matches the volume, in skewness per square voxel.
// Unlike the sharpness, it doesn't need the sign of matter, which can't be found with a model that is far from right.
func (f *focus) fineMatch(model *tiltModel) float64 {
	f.measure(model, true)
	sum := 0.0
	for _, stiffness := range f.stiffness() {
		sum += stiffness[0]
	}
	return math.Abs(sum) * f.pixel() * f.pixel()
}
