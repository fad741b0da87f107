package align

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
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
	images            *mrcio.Volume
	spectra, products *fft.Spectra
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
	c.spectra.Forward(c.images)
	energies := c.flatten(model)
	for lag := 1; lag <= reach && lag < c.count; lag++ {
		var apart [][2]int
		for i := range c.count - lag {
			apart = append(apart, [2]int{i, i + lag})
		}
		c.products.Correlate(c.images, c.spectra, c.spectra, apart)
		found := make([]Pair, c.count-lag)
		c.pool.For(len(found), func(_, i int) {
			correlation := imageops.ViewOf(c.images, i)
			x, y, height := correlation.Peak()
			deviation := rootMeanSquareOf(correlation)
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
		offset, _ = imageops.Vertex(likeness[best-1], likeness[best], likeness[best+1])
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
			fx, fy := c.spectra.Frequencies(kx, ky)
			re, im := c.spectra.At(kx, ky)
			for i, secant := range secants {
				gain, power := imageops.Unit(float32(1-(fx*fx*secant*secant+fy*fy)/(highest*highest))), re[i]*re[i]+im[i]*im[i]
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
