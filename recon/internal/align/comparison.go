package align

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
)

// Local shifts are measured in a square array of cells that covers the field.
const (
	cellsAcross = 12
	cells       = cellsAcross * cellsAcross
)

// comparison matches each of a model's views with its prediction from the other views, at one binning.
//
// Stretched across the axis by 1 / cos θ, a view is the sum of the slab's layers, each moved by z tan θ. So its Fourier
// coefficient at (kx, ky) is the slab's at kz = kx tan θ, and the covariance of two views there is the transform of the
// slab's depth profile at kx (tan θ₁ - tan θ₂). Given that covariance and the noise, the best prediction of a view is one
// small matrix product for each coefficient. No volume is needed, and a view's own noise never enters its prediction. The
// same holds for a round specimen, with no stretch and with layers that turn with the beam.
type comparison struct {
	grid
	profile depthProfile

	images, predictions *mrcio.Volume
	spectra, predicted  *fft.Spectra
	rings               []uint8  // the ring of each coefficient, [kx][ky][view]
	signal              []byRing // the share of each view's variance that is signal
	gains               []byRing // whiten each view, and weigh it by the root of its signal
	blocks              []block
	ties                ties
}

// newComparison returns a comparison at a level of the pyramid, which must be calibrated before it measures.
// It is valid until the model loses a view. The profile is a first guess, and may be empty.
func (p *pyramid) newComparison(level int, model *tiltModel, profile depthProfile) *comparison {
	f := p.newGrid(p.levels[level], model.field, len(model.views))
	if profile.values == nil {
		profile = evenProfile(model.field[0] / 4)
	}
	return &comparison{
		grid: *f, profile: profile, images: f.newImages(), predictions: f.newImages(), spectra: f.newSpectra(), predicted: f.newSpectra(),
		rings: make([]uint8, f.columns()*f.height*f.count),
	}
}

// calibrate measures the views' signal and the slab's depth profile, and builds the predictor from them.
// It moves the model's depth to the middle of the profile.
func (c *comparison) calibrate(model *tiltModel) {
	c.stretch(c.images, model)
	c.spectra.Forward(c.images)
	c.findRings(model)
	cover := c.coverage(model)
	c.gains = c.whitening(cover)
	c.applyGains()
	s := c.newCrossSpectra(model, cover)
	expected := c.profile.coherence()
	c.signal = s.measureSignal(expected)
	for range 3 { // Measuring the profile needs the signal, and the reverse.
		c.profile = s.measureProfile(c.signal, max(expected.thickness/32, 0.75*c.pixel()))
		if model.isRound {
			c.profile.symmetrise()
		}
		expected = c.profile.coherence()
		c.signal = s.measureSignal(expected)
	}
	bottom, top := c.profile.faces()
	model.depth += (bottom + top) / 2
	c.profile.first -= (bottom + top) / 2
	for i := range c.gains {
		for ring, share := range c.signal[i] {
			// With this factor, the inverse transform keeps the energy.
			c.gains[i][ring] *= math.Sqrt(share) * 2 / math.Sqrt(float64(c.area()))
		}
	}
	c.newPredictor(model, c.profile.coherence())
}

// finestSignal returns the share of signal in the views' finest detail, from 0 to 1. Near 0, a finer binning adds nothing.
func (c *comparison) finestSignal() (share float64) {
	const last = rings / 6
	for _, view := range c.signal {
		for _, value := range view[rings-last : rings] {
			share += value / float64(last*c.count)
		}
	}
	return share
}

// coverage holds the share of each cell that each view shows, from 0 to 1.
type coverage [][cells]float64

// shared returns the area that two views both show, in cells.
func (c coverage) shared(i, j int) (count float64) {
	for cell, share := range &c[i] {
		count += share * c[j][cell]
	}
	return count
}

func (g *grid) cellArea() float64 { return g.span[0] * g.span[1] / cells }

// inCell returns a position in a cell, in the grid's pixels from its centre. Across and down run from 0 to 1 over the cell.
func (g *grid) inCell(cell int, across, down float64) (x, y float64) {
	x = ((float64(cell%cellsAcross)+across)/cellsAcross - 0.5) * g.span[0]
	y = ((float64(cell/cellsAcross)+down)/cellsAcross - 0.5) * g.span[1]
	return x, y
}

// coverage returns how much of each cell the model's views show, allowing for their edges and for occlusions.
func (g *grid) coverage(model *tiltModel) coverage {
	const samples = 4
	cover := make(coverage, g.count)
	binning := g.pixel()
	g.pool.For(g.count, func(_, i int) {
		place := model.placement(&model.views[i])
		for cell := range cells {
			for sample := range samples * samples {
				x, y := g.inCell(cell, (float64(sample%samples)+0.5)/samples, (float64(sample/samples)+0.5)/samples)
				rawX, rawY := place(x*binning, y*binning)
				cover[i][cell] += float64(g.window(0, x)*g.window(1, y)*g.openAt(model.views[i].index, rawX, rawY)) / (samples * samples)
			}
		}
	})
	return cover
}
