package align

import (
	"math"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// A view's misfit is measured in a square of patches, each a square of cells.
const (
	patchesAcross = 3
	patches       = patchesAcross * patchesAcross
	patchSide     = cellsAcross / patchesAcross
)

// Misfits returns for each view the root mean square of the shifts that remain between its patches and those of its
// prediction, in the stack's pixels.
func (c *Comparison) Misfits(model *Model) []float64 {
	evidence := c.Measure(model)
	misfits := make([]float64, c.count)
	c.pool.For(c.count, func(_, i int) {
		_, cos := model.Foreshortening(&model.Views[i])
		misfits[i] = math.Hypot(evidence.nearMisfit(i, cos), c.farMisfit(i, cos)) * float64(c.binning)
	})
	return misfits
}

// nearMisfit goes by the slopes of the match, which tell shifts up to the width of a feature. It has the noise
// of measuring the whole view's shift, and not that of the patches. The view is stretched by 1 / cos.
func (e *Evidence) nearMisfit(view int, cos float64) float64 {
	square := 0.0
	for axis, scale := range [2]float64{cos, 1} {
		var pulls, stiffnesses [patches]float64
		for cell := range cells {
			patch := cell/cellsAcross/patchSide*patchesAcross + cell%cellsAcross/patchSide
			pulls[patch] += e.pulls[view][cell][axis]
			stiffnesses[patch] += e.stiffness(view, cell, axis)
		}
		sum, total := 0.0, math.SmallestNonzeroFloat64
		for _, stiffness := range stiffnesses {
			total += stiffness
		}
		for patch, stiffness := range stiffnesses {
			if stiffness > total/100 {
				sum += pulls[patch]*pulls[patch]/stiffness - 1 // Noise gives each patch 1.
			}
		}
		square += scale * scale * (max(sum, 0) + 1) / max(total, math.SmallestNonzeroFloat32)
	}
	return math.Sqrt(square)
}

// farMisfit goes by the patches that match plainly better at another shift. Those have no slope to tell of it.
func (c *Comparison) farMisfit(i int, cos float64) float64 {
	const side = 160 // about which the views are searched at, in pixels
	// A steep view's patches lie over other heights than its neighbours' do, unless the specimen is an even slab.
	if cos < math.Sqrt(0.5) {
		return 0
	}
	factor := max(1, int(math.Round(float64(max(c.width, c.height))/side)))
	view, prediction := imageops.ViewOf(c.images, i).Binned(factor), imageops.ViewOf(c.predictions, i).Binned(factor)
	square, total := 0.0, math.SmallestNonzeroFloat64
	for patch := range patches {
		x, y, height := bestShift(view, prediction, patch)
		square += height * (cos*cos*x*x + y*y)
		total += height
	}
	return float64(factor) * math.Sqrt(square/total)
}

// bestShift returns the whole pixels by which a patch of a view is plainly best moved onto its prediction, and their product there.
func bestShift(view, prediction imageops.Image, patch int) (x, y, height float64) {
	const reach, plainly = 6, 3 // in pixels, and in deviations of the product
	edges := func(place, size int) (from, to int) {
		return reach + place*(size-2*reach)/patchesAcross, reach + (place+1)*(size-2*reach)/patchesAcross
	}
	left, right := edges(patch%patchesAcross, view.Width)
	top, bottom := edges(patch/patchesAcross, view.Height)
	products := imageops.NewImage(2*reach+1, 2*reach+1)
	best, middle := 0, len(products.Pixels)/2
	for at := range products.Pixels {
		dx, dy := at%products.Width-reach, at/products.Width-reach
		for row := top; row < bottom; row++ {
			products.Pixels[at] += blas32.Implementation().Sdot(right-left, view.Row(row)[left:], 1, prediction.Row(row + dy)[left+dx:], 1)
		}
		if products.Pixels[at] > products.Pixels[best] {
			best = at
		}
	}
	peak, inPlace, deviation := products.Pixels[best], products.Pixels[middle], robustDeviationOf(products)
	if peak < LeastSignificance*deviation || peak-inPlace < plainly*deviation {
		return 0, 0, float64(max(inPlace, 0))
	}
	return float64(best%products.Width - reach), float64(best/products.Width - reach), float64(peak)
}
