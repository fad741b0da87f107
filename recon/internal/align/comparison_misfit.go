package align

import (
	"math"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// A view's misfit is measured in a square array of patches, each of which is a square of cells.
const (
	patchesAcross = 3
	patches       = patchesAcross * patchesAcross
	patchSide     = cellsAcross / patchesAcross
)

// misfits returns, for each view, the root mean square of the shifts that remain between its patches and its prediction.
func (c *comparison) misfits(model *tiltModel) []float64 {
	measured := c.measure(model)
	misfits := make([]float64, c.count)
	c.pool.For(c.count, func(_, i int) {
		_, cos := model.foreshortening(&model.views[i])
		misfits[i] = math.Hypot(measured.nearMisfit(i, cos), c.farMisfit(i, cos)) * c.pixel()
	})
	return misfits
}

// nearMisfit returns the part of a view's misfit that the pulls show, which is shifts up to the width of a feature, in the
// grid's pixels. The noise of the single patches is subtracted, and the uncertainty of the whole view's shift is added. The
// view is stretched by 1 / cos.
func (m *measurement) nearMisfit(view int, cos float64) float64 {
	square := 0.0
	for axis, scale := range [2]float64{cos, 1} {
		var pulls, stiffnesses [patches]float64
		for cell := range cells {
			patch := cell/cellsAcross/patchSide*patchesAcross + cell%cellsAcross/patchSide
			pulls[patch] += m.pulls[view][cell][axis]
			stiffnesses[patch] += m.stiffness(view, cell, axis)
		}
		total := floats.Sum(stiffnesses[:])
		sum := 0.0
		for patch, stiffness := range stiffnesses {
			if stiffness > total/100 {
				sum += pulls[patch]*pulls[patch]/stiffness - 1 // Noise alone adds 1 for each patch.
			}
		}
		square += scale * scale * (max(sum, 0) + 1) / max(total, math.SmallestNonzeroFloat32)
	}
	return math.Sqrt(square)
}

// farMisfit returns the part of a view's misfit from patches that match clearly better at a distant shift, which their pulls
// can't show. It is in the grid's pixels.
func (c *comparison) farMisfit(i int, cos float64) float64 {
	const side = 160 // pixels; the views are binned to about this side for the search
	// Unless the specimen is an even slab, a steep view's patches show other matter than those of its neighbours.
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

// bestShift returns the shift in whole pixels that best moves a patch of a view onto its prediction, and their product at
// that shift. The shift is 0 unless it is clearly better than none.
func bestShift(view, prediction imageops.Image, patch int) (x, y, height float64) {
	const reach, clearly = 6, 3 // in pixels, and in deviations of the product
	edges := func(place, size int) (from, to int) {
		return reach + place*(size-2*reach)/patchesAcross, reach + (place+1)*(size-2*reach)/patchesAcross
	}
	left, right := edges(patch%patchesAcross, view.Width)
	top, bottom := edges(patch/patchesAcross, view.Height)
	products := imageops.NewImage(2*reach+1, 2*reach+1)
	best := 0
	middle := len(products.Pixels) / 2
	for at := range products.Pixels {
		dx, dy := at%products.Width-reach, at/products.Width-reach
		for row := top; row < bottom; row++ {
			products.Pixels[at] += blas32.Implementation().Sdot(right-left, view.Row(row)[left:], 1, prediction.Row(row + dy)[left+dx:], 1)
		}
		if products.Pixels[at] > products.Pixels[best] {
			best = at
		}
	}
	peak := products.Pixels[best]
	inPlace := products.Pixels[middle]
	deviation := robustDeviation(products.Pixels)
	if peak < leastSignificance*deviation || peak-inPlace < clearly*deviation {
		return 0, 0, float64(max(inPlace, 0))
	}
	return float64(best%products.Width - reach), float64(best/products.Width - reach), float64(peak)
}
