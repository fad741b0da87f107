package align

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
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

	images, predictions *mrcio.Volume
	spectra, predicted  *fft.Spectra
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
	c.spectra.Forward(c.images)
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
