package align

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// measurement holds the match of each view with its prediction, cell by cell, for one state of a model.
type measurement struct {
	grid  grid
	ties  ties
	cover coverage
	// A pull is the gradient of the log-likelihood with respect to a cell's shift. These are [view][cell][x or y].
	pulls    [][cells][2]float64
	products [][cells]float64 // the inner product of each view and its prediction, [view][cell]
}

// measure compares each view with its prediction, and leaves both in the comparison's images.
func (c *comparison) measure(model *tiltModel) *measurement {
	c.stretch(c.images, model)
	c.spectra.Forward(c.images)
	c.applyGains()
	c.predict()
	c.spectra.Inverse(c.images)
	c.predicted.Inverse(c.predictions)
	e := &measurement{c.grid, c.ties, c.coverage(model), make([][cells][2]float64, c.count), make([][cells]float64, c.count)}
	c.pool.For(c.count, func(_, i int) {
		e.pulls[i], e.products[i] = c.correlateCells(imageops.ViewOf(c.images, i), imageops.ViewOf(c.predictions, i), 1)
	})
	return e
}

// cellEdge returns the first pixel of a column of cells for axis 0, or of a row of cells for axis 1.
func (g *grid) cellEdge(axis, cell int) int {
	size := [2]int{g.width, g.height}[axis]
	return min(max(int(math.Round((float64(cell)/cellsAcross-0.5)*g.span[axis]+float64(size-1)/2)), 0), size-1)
}

// correlateCells returns, for each cell, the inner product of a view and its prediction, and the gradient of that product
// with respect to the view's shift. See [pull] for the degree.
func (g *grid) correlateCells(view, prediction imageops.Image, degree float32) (pulls [cells][2]float64, products [cells]float64) {
	for cell := range cells {
		left, right := g.cellEdge(0, cell%cellsAcross), g.cellEdge(0, cell%cellsAcross+1)
		top, bottom := g.cellEdge(1, cell/cellsAcross), g.cellEdge(1, cell/cellsAcross+1)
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

// pull returns the gradient of the product of a view a and its prediction b with respect to the view's shift, between two
// neighbouring pixels. The degree is 1 for a prediction that is linear in the specimen, and 2 for a quadratic one. Allowing
// for it keeps a well aligned feature from pulling, even where a cell's edge cuts the feature.
func pull(a, nextA, b, nextB, degree float32) float32 {
	return (nextA*b - a*nextB + (degree-1)*(1.0/3)*(nextA*nextB-a*b)) / 2
}

// support returns the sum of the products of all views with their predictions. A better model has more.
func (m *measurement) support() (sum float64) {
	for i := range m.products {
		sum += floats.Sum(m.products[i][:])
	}
	return sum
}

// filling returns the share of the field over which the views' common detail is spread, from 0 to 1.
func (m *measurement) filling() float64 {
	var sums [cells]float64
	for i := range m.products {
		floats.Add(sums[:], m.products[i][:])
	}
	return math.Pow(floats.Sum(sums[:]), 2) / floats.Dot(sums[:], sums[:]) / cells
}

// centroid returns the centre of mass of the views' common detail.
func (m *measurement) centroid() (x, y float64) {
	unit := m.grid.pixel() / m.support()
	for i := range m.products {
		for cell, product := range &m.products[i] {
			cellX, cellY := m.grid.inCell(cell, 0.5, 0.5)
			x += cellX * product * unit
			y += cellY * product * unit
		}
	}
	return x, y
}

// leastSignificance is the height, in deviations, above which a correlation peak is no chance match of two views of noise.
const leastSignificance = 6

// agreement returns a view's product with its prediction in two units: as a share of the product that the measured signal
// predicts, and in deviations of the product that noise would give.
func (m *measurement) agreement(view int) (share, significance float64) {
	expected := 0.0
	for other, tie := range m.ties.agreement[view*len(m.cover):][:len(m.cover)] {
		expected += tie * m.cover.shared(view, other) * m.grid.cellArea()
	}
	if !(expected > 0) {
		return 0, 0
	}
	product := floats.Sum(m.products[view][:])
	return product / expected, product / math.Sqrt(expected)
}

// stiffness returns the curvature of the log-likelihood with respect to the shift of one cell of one view.
func (m *measurement) stiffness(view, cell, axis int) (sum float64) {
	for other, tie := range m.ties.stiffness[axis][view*len(m.cover):][:len(m.cover)] {
		sum += tie * m.cover[other][cell]
	}
	return max(0, sum*m.cover[view][cell]*m.grid.cellArea())
}
