package matching

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// The field is measured in square of cells.
const (
	cellsAcross = 12
	cells       = cellsAcross * cellsAcross
)

// Comparison matches a model's views with their predictions, at one binning.
type Comparison struct {
	frame
	Profile Profile

	images, predictions []float32
	spectra, predicted  []float32
	rings               []uint8 // [kx][ky][view]
	signal, gains       []byRing
	blocks              []block
	ties                ties
}

// NewComparison is ready once it is calibrated. It serves a model until that loses a view.
// The profile is a first guess, which may be empty.
func (v *Views) NewComparison(level int, model *Model, profile Profile) *Comparison {
	f := v.newFrame(v.levels[level], model.Field, len(model.Views))
	if profile.Values == nil {
		profile = evenProfile(model.Field[0] / 4)
	}
	return &Comparison{
		frame: *f, Profile: profile, images: f.newImages(), predictions: f.newImages(), spectra: f.newSpectra(), predicted: f.newSpectra(),
		rings: make([]uint8, f.columns()*f.height*f.count),
	}
}

// Calibrate measures the views' signal and the slab's profile, and moves the model's Depth to the middle of that.
func (c *Comparison) Calibrate(model *Model) {
	c.stretch(c.images, model)
	c.forward(c.spectra, c.images)
	c.findRings(model)
	cover := c.coverage(model)
	c.gains = c.whitening(cover)
	c.applyGains(c.gains)
	s, expected := c.newStatistics(model, cover), c.Profile.coherence()
	c.signal = s.signal(expected)
	for range 3 { // Each is measured by way of the other.
		c.Profile = s.profile(c.signal, max(expected.thickness/32, 0.75*float64(c.binning)))
		if model.IsRound {
			c.Profile.symmetrise()
		}
		expected = c.Profile.coherence()
		c.signal = s.signal(expected)
	}
	bottom, top := c.Profile.Faces()
	model.Depth += (bottom + top) / 2
	c.Profile.First -= (bottom + top) / 2
	for i := range c.gains {
		for ring, share := range c.signal[i] {
			// With this factor, the inverse transform keeps the energy.
			c.gains[i][ring] *= math.Sqrt(share) * 2 / math.Sqrt(float64(c.area()))
		}
	}
	c.newPredictor(model, c.signal, c.Profile.coherence())
}

// FinestSignal is the share of signal in the views' finest detail, from 0 to 1. With none, less binning adds nothing.
func (c *Comparison) FinestSignal() (share float64) {
	const last = rings / 6
	for _, view := range c.signal {
		for _, value := range view[rings-last : rings] {
			share += value / float64(last*c.count)
		}
	}
	return share
}

// coverage is how much of each cell a view shows, from 0 to 1.
type coverage [][cells]float64

// shared is how many cells two views both show.
func (c coverage) shared(i, j int) (count float64) {
	for cell, share := range &c[i] {
		count += share * c[j][cell]
	}
	return count
}

func (f *frame) cellArea() float64 { return f.span[0] * f.span[1] / cells }

// inCell is a place in a cell, given from 0 to 1, in the grid's pixels from its centre.
func (f *frame) inCell(cell int, across, down float64) (x, y float64) {
	return ((float64(cell%cellsAcross)+across)/cellsAcross - 0.5) * f.span[0], ((float64(cell/cellsAcross)+down)/cellsAcross - 0.5) * f.span[1]
}

func (f *frame) coverage(model *Model) coverage {
	const samples = 4
	cover, binning := make(coverage, f.count), float64(f.binning)
	f.pool.For(f.count, func(_, i int) {
		place := model.placement(&model.Views[i])
		for cell := range cells {
			for sample := range samples * samples {
				x, y := f.inCell(cell, (float64(sample%samples)+0.5)/samples, (float64(sample/samples)+0.5)/samples)
				rawX, rawY := place(x*binning, y*binning)
				cover[i][cell] += float64(f.window(0, x)*f.window(1, y)*f.openAt(model.Views[i].Index, rawX, rawY)) / (samples * samples)
			}
		}
	})
	return cover
}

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
	c.forward(c.spectra, c.images)
	c.applyGains(c.gains)
	c.predict()
	c.inverse(c.images, c.spectra)
	c.inverse(c.predictions, c.predicted)
	e := &Evidence{c.frame, c.ties, c.coverage(model), make([][cells][2]float64, c.count), make([][cells]float64, c.count)}
	c.pool.For(c.count, func(_, i int) {
		e.pulls[i], e.products[i] = c.correlateCells(c.imageOf(c.images, i), c.imageOf(c.predictions, i), 1)
	})
	return e
}

// cellEdge is the first pixel of a column of cells, for axis 0, or of a row.
func (f *frame) cellEdge(axis, cell int) int {
	size := [2]int{f.width, f.height}[axis]
	return min(max(int(math.Round((float64(cell)/cellsAcross-0.5)*f.span[axis]+float64(size-1)/2)), 0), size-1)
}

// correlateCells returns the product of a view and its prediction in each cell, and the product's slopes in the view's shift.
func (f *frame) correlateCells(view, prediction image, degree float32) (pulls [cells][2]float64, products [cells]float64) {
	for cell := range cells {
		left, right := f.cellEdge(0, cell%cellsAcross), f.cellEdge(0, cell%cellsAcross+1)
		top, bottom := f.cellEdge(1, cell/cellsAcross), f.cellEdge(1, cell/cellsAcross+1)
		var alongX, alongY, product float32
		for y := top; y < bottom; y++ {
			a, nextA := view.row(y), view.row(y+1)
			b, nextB := prediction.row(y), prediction.row(y+1)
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

// Centroid is the centre of mass of the detail that the views share, across the axis and in the stack's pixels.
func (e *Evidence) Centroid() float64 {
	moment := 0.0
	for i := range e.products {
		for cell, product := range &e.products[i] {
			x, _ := e.frame.inCell(cell, 0.5, 0.5)
			moment += x * product
		}
	}
	return moment / e.Support() * e.Binning()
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
