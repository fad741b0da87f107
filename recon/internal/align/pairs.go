package align

import (
	"math"
	"slices"
)

// Pair is the best match of two views, by a shift alone.
type Pair struct {
	First, Second int        // among the model's views
	Shift         [2]float64 // how much further on the slab the second one's content lies, in the stack's pixels
	Correlation   float64
	Significance  float64 // the peak, in deviations of the correlations at all shifts
}

// Correlator matches whole views with their neighbours, at one binning and at any shift.
type Correlator struct {
	frame
	images, spectra, products []float32
}

// NewCorrelator serves models with so many views, whatever their axis.
func (v *Views) NewCorrelator(level, views int) *Correlator {
	side := max(v.size[0], v.size[1])
	f := v.newFrame(v.levels[level], [2]float64{2 * side, 1.1 * side}, views) // A view at 60° covers twice its width.
	return &Correlator{*f, f.newImages(), f.newSpectra(), f.newSpectra()}
}

// Pairs matches each view with so many of the next ones.
func (c *Correlator) Pairs(model *Model, reach int) (pairs []Pair) {
	c.stretch(c.images, model)
	c.forward(c.spectra, c.images)
	energies := c.flatten(model)
	for lag := 1; lag <= reach && lag < c.count; lag++ {
		c.pool.For(c.columns(), func(_, kx int) {
			for ky := range c.height {
				re, im := c.coefficient(c.spectra, kx, ky)
				productRe, productIm := c.coefficient(c.products, kx, ky)
				for i := range c.count - lag {
					productRe[i], productIm[i] = re[i+lag]*re[i]+im[i+lag]*im[i], im[i+lag]*re[i]-re[i+lag]*im[i]
				}
				clear(productRe[c.count-lag:])
				clear(productIm[c.count-lag:])
			}
		})
		c.inverse(c.images, c.products)
		found := make([]Pair, c.count-lag)
		c.pool.For(len(found), func(_, i int) {
			x, y, height, deviation := c.imageOf(c.images, i).peak()
			found[i] = Pair{First: i, Second: i + lag, Shift: [2]float64{x * float64(c.binning), y * float64(c.binning)}}
			if deviation > 0 {
				found[i].Correlation, found[i].Significance = height/math.Sqrt(energies[i]*energies[i+lag]), height/deviation
			}
		})
		pairs = append(pairs, found...)
	}
	return pairs
}

// Likeness is how well neighbouring views match by a shift alone, once the model has stretched them.
func (c *Correlator) Likeness(model *Model) (sum float64) {
	for _, pair := range c.Pairs(model, 2) {
		sum += pair.Correlation
	}
	return sum
}

// SearchOffset sets the model's offset roughly, since the slab's slope changes how each view must be stretched.
// It returns the likeness there.
func (c *Correlator) SearchOffset(model *Model) float64 {
	const step, steps = 10, 3
	start, likeness := model.Shared[Offset], make([]float64, 2*steps+1)
	for i := range likeness {
		model.Shared[Offset] = start + float64(i-steps)*step
		likeness[i] = c.Likeness(model)
	}
	best, offset := slices.Index(likeness, slices.Max(likeness)), 0.0
	if best > 0 && best < 2*steps {
		offset, _ = Vertex(likeness[best-1], likeness[best], likeness[best+1])
	}
	model.Shared[Offset] = start + (float64(best-steps)+offset)*step
	return likeness[best]
}

// flatten takes the root of each amplitude, so that a straight edge counts for little, and fades out
// the finest detail. It returns each view's energy.
func (c *Correlator) flatten(model *Model) []float64 {
	const highest = 0.45 // cycles a pixel
	_, secants := stretches(model)
	energies := make([]float64, c.count)
	for kx := range c.columns() {
		for ky := range c.height {
			fx, fy := c.frequencies(kx, ky)
			re, im := c.coefficient(c.spectra, kx, ky)
			for i, secant := range secants {
				gain, power := unit(float32(1-(fx*fx*secant*secant+fy*fy)/(highest*highest))), re[i]*re[i]+im[i]*im[i]
				if gain > 0 && power > 0 {
					gain /= sqrt32(sqrt32(power))
				}
				re[i], im[i] = gain*re[i], gain*im[i]
				energies[i] += float64(gain * gain * power)
			}
		}
	}
	return energies
}

// peak finds the maximum of a circular correlation, to a fraction of a pixel.
func (m image) peak() (x, y, height, deviation float64) {
	best := 0
	for i, value := range m.pixels {
		deviation += float64(value) * float64(value)
		if value > m.pixels[best] {
			best = i
		}
	}
	column, row := best%m.width, best/m.width
	height = float64(m.pixels[best])
	refine := func(place, size int, value func(place int) float32) float64 {
		offset, rise := Vertex(float64(value((place+size-1)%size)), float64(value(place)), float64(value((place+1)%size)))
		height += rise
		if 2*place > size {
			place -= size
		}
		return float64(place) + offset
	}
	x = refine(column, m.width, func(i int) float32 { return m.row(row)[i] })
	y = refine(row, m.height, func(i int) float32 { return m.row(i)[column] })
	return x, y, height, math.Sqrt(deviation / float64(len(m.pixels)))
}

// Vertex is the top of the parabola through three values a step apart, from the middle one.
func Vertex(before, here, after float64) (offset, rise float64) {
	if curvature := before - 2*here + after; curvature < 0 {
		offset = (before - after) / (2 * curvature)
	}
	return offset, offset * (after - before) / 4
}
