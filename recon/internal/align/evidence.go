package align

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// Evidence is what the predictions say of a model.
type Evidence struct {
	frame frame
	ties  ties
	cover coverage
	// pulls are the slopes of the log-likelihood in each cell's shift along x and y, [view][cell].
	pulls    [][cells][2]float64
	products [][cells]float64 // of each view and its prediction
}

// Measure compares each view with its prediction.
func (c *Comparison) Measure(model *Model) *Evidence {
	c.stretch(c.images, model)
	c.spectra.Forward(c.images)
	c.applyGains(c.gains)
	c.predict()
	c.spectra.Inverse(c.images)
	c.predicted.Inverse(c.predictions)
	e := &Evidence{c.frame, c.ties, c.coverage(model), make([][cells][2]float64, c.count), make([][cells]float64, c.count)}
	c.pool.For(c.count, func(_, i int) {
		e.pulls[i], e.products[i] = c.correlateCells(imageops.ViewOf(c.images, i), imageops.ViewOf(c.predictions, i), 1)
	})
	return e
}

// cellEdge is the first pixel of a column of cells, for axis 0, or of a row.
func (f *frame) cellEdge(axis, cell int) int {
	size := [2]int{f.width, f.height}[axis]
	return min(max(int(math.Round((float64(cell)/cellsAcross-0.5)*f.span[axis]+float64(size-1)/2)), 0), size-1)
}

// correlateCells returns the product of a view and its prediction in each cell, and the product's slopes in the view's shift.
func (f *frame) correlateCells(view, prediction imageops.Image, degree float32) (pulls [cells][2]float64, products [cells]float64) {
	for cell := range cells {
		left, right := f.cellEdge(0, cell%cellsAcross), f.cellEdge(0, cell%cellsAcross+1)
		top, bottom := f.cellEdge(1, cell/cellsAcross), f.cellEdge(1, cell/cellsAcross+1)
		var alongX, alongY, product float32
		for y := top; y < bottom; y++ {
			a, nextA := view.Row(y), view.Row(y+1)
			b, nextB := prediction.Row(y), prediction.Row(y+1)
			for x := left; x < right; x++ {
				alongX += pull(a[x], a[x+1], b[x], b[x+1], degree)
				alongY += pull(a[x], nextA[x], b[x], nextB[x], degree)
				product += a[x] * b[x]
			}
		}
		pulls[cell] = [2]float64{float64(alongX), float64(alongY)}
		products[cell] = float64(product)
	}
	return pulls, products
}

// pull is the slope of the product of a view a and its prediction b in the view's shift, between two pixels. The prediction is of
// degree 1 or 2 in the specimen. With that allowed for, a feature that is in place doesn't pull even where a cell's edge cuts it.
func pull(a, nextA, b, nextB, degree float32) float32 {
	return (nextA*b - a*nextB + (degree-1)*(1.0/3)*(nextA*nextB-a*b)) / 2
}

// Support grows with the information that the views hold of each other.
func (e *Evidence) Support() (sum float64) {
	for i := range e.products {
		sum += floats.Sum(e.products[i][:])
	}
	return sum
}

// Filling is the share of the field over which the detail that the views share is spread, from 0 to 1.
func (e *Evidence) Filling() float64 {
	var sums [cells]float64
	for i := range e.products {
		floats.Add(sums[:], e.products[i][:])
	}
	return math.Pow(floats.Sum(sums[:]), 2) / floats.Dot(sums[:], sums[:]) / cells
}

// Centroid is the centre of mass of the detail that the views share, in the stack's pixels.
func (e *Evidence) Centroid() (x, y float64) {
	unit := e.Binning() / e.Support()
	for i := range e.products {
		for cell, product := range &e.products[i] {
			cellX, cellY := e.frame.inCell(cell, 0.5, 0.5)
			x += cellX * product * unit
			y += cellY * product * unit
		}
	}
	return x, y
}

// Binning is that at which the views were compared.
func (e *Evidence) Binning() float64 { return float64(e.frame.binning) }

// LeastSignificance is more than the best of all shifts gives between views of noise.
const LeastSignificance = 6

// Agreement is a view's product with its prediction: as a share of what its neighbours lead
// one to expect, and in deviations of what noise would give.
func (e *Evidence) Agreement(view int) (share, significance float64) {
	expected := 0.0
	for other, tie := range e.ties.agreement[view*len(e.cover):][:len(e.cover)] {
		expected += tie * e.cover.shared(view, other) * e.frame.cellArea()
	}
	if !(expected > 0) {
		return 0, 0
	}
	product := floats.Sum(e.products[view][:])
	return product / expected, product / math.Sqrt(expected)
}

// stiffness is the curvature of the log-likelihood in the shift of one view's cell.
func (e *Evidence) stiffness(view, cell, axis int) (sum float64) {
	for other, tie := range e.ties.stiffness[axis][view*len(e.cover):][:len(e.cover)] {
		sum += tie * e.cover[other][cell]
	}
	return max(0, sum*e.cover[view][cell]*e.frame.cellArea())
}
