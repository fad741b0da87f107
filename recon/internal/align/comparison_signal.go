package align

import (
	"math"
	"math/cmplx"
)

const (
	rings             = 24   // rings of frequency in a raw view; one more holds the coefficients beyond them
	lastRingFrequency = 0.48 // cycles a pixel, at the last ring's end
	lags              = 8    // how many of the next views each is compared with, for the profile
	mostSignal        = 0.9  // share of a view's variance; the rest allows for errors of the model
)

// byRing holds one value for each ring of frequency.
type byRing [rings + 1]float64

// crossSpectra holds the products of each view's whitened spectrum with those of the next views.
type crossSpectra struct {
	*comparison
	tangents []float64
	sums     [][lags][]ringSums // [view][lag-1][kx]
}

// ringSums holds sums over ky, for each ring of the view that lies midway between a pair.
type ringSums [rings + 1]struct {
	product complex64
	count   float32 // of coefficients, times the share of the grid that both views show
}

// findRings stores the ring of every coefficient of every view, which depends on the view's stretch.
func (c *comparison) findRings(model *tiltModel) {
	_, secants := stretches(model)
	c.spectra.Each(func(kx, ky int, _, _ []float32) {
		fx, fy := c.spectra.Frequencies(kx, ky)
		ringOf := c.ringsOf(kx, ky)
		for i, secant := range secants {
			ringOf[i] = uint8(min(rings, int(math.Sqrt(fx*fx*secant*secant+fy*fy)*(rings/lastRingFrequency))))
		}
	})
}

func (c *comparison) ringsOf(kx, ky int) []uint8 { return c.rings[(kx*c.height+ky)*c.count:][:c.count] }

// whitening returns the gains that would give each ring a variance of 1, if the view filled the grid.
func (c *comparison) whitening(cover coverage) []byRing {
	gains, counts := make([]byRing, c.count), make([]byRing, c.count)
	for kx := range c.columns() {
		for ky := range c.height {
			re, im := c.spectra.At(kx, ky)
			for i, ring := range c.ringsOf(kx, ky) {
				gains[i][ring] += float64(re[i]*re[i] + im[i]*im[i])
				counts[i][ring]++
			}
		}
	}
	for i := range gains {
		gains[i][rings] = 0
		for ring, power := range gains[i] {
			if power > 0 {
				gains[i][ring] = math.Sqrt(counts[i][ring] * cover.shared(i, i) * c.cellArea() / float64(c.area()) / power)
			}
		}
	}
	return gains
}

// applyGains multiplies each view's spectrum by its gain for each ring.
func (c *comparison) applyGains() {
	c.spectra.Each(func(kx, ky int, re, im []float32) {
		for i, ring := range c.ringsOf(kx, ky) {
			gain := float32(c.gains[i][ring])
			re[i], im[i] = gain*re[i], gain*im[i]
		}
	})
}

// newCrossSpectra returns the cross-spectra of the comparison's views, whose spectra must already be whitened.
func (c *comparison) newCrossSpectra(model *tiltModel, cover coverage) *crossSpectra {
	s := &crossSpectra{comparison: c, sums: make([][lags][]ringSums, c.count)}
	s.tangents, _ = stretches(model)
	shared := make([][lags]float32, c.count)
	for i := range s.sums {
		for lag := 1; lag <= lags && i+lag < c.count; lag++ {
			s.sums[i][lag-1] = make([]ringSums, c.columns())
			shared[i][lag-1] = float32(cover.shared(i, i+lag) * c.cellArea() / float64(c.area()))
		}
	}
	c.spectra.Each(func(kx, ky int, re, im []float32) {
		ringOf := c.ringsOf(kx, ky)
		for i := range re {
			for j := i + 1; j < min(i+lags+1, len(re)) && ringOf[i] < rings; j++ {
				sum := &s.sums[i][j-i-1][kx][ringOf[(i+j)/2]]
				sum.product += complex(re[j]*re[i]+im[j]*im[i], im[j]*re[i]-re[j]*im[i])
				sum.count += shared[i][j-i-1]
			}
		}
	})
	return s
}

// apart returns the distance in kz between the coefficients of a view and of a later one, in cycles a pixel of the stack.
func (s *crossSpectra) apart(view, lag, kx int) float64 {
	return float64(kx) / float64(s.width*s.binning) * (s.tangents[view+lag] - s.tangents[view])
}

// measureSignal returns, for each view and ring, the share of the variance that neighbours have in common.
// It is averaged over nearby views.
func (s *crossSpectra) measureSignal(expected coherence) []byRing {
	const near = 4
	agreed, possible := make([]byRing, s.count), make([]byRing, s.count)
	for i := range s.count - 1 {
		for kx := range s.columns() {
			p := expected.at(s.apart(i, 1, kx))
			for ring, sum := range &s.sums[i][0][kx] {
				agreed[i][ring] += real(complex128(sum.product) * cmplx.Conj(p))
				possible[i][ring] += float64(sum.count) * (real(p)*real(p) + imag(p)*imag(p))
			}
		}
	}
	shares := make([]byRing, s.count)
	for i := range shares {
		for ring := range rings {
			var sum, weight float64
			for j := max(0, i-near); j < min(s.count-1, i+near); j++ {
				nearness := 1 - math.Abs(float64(j-i)+0.5)/near
				sum += nearness * agreed[j][ring]
				weight += nearness * possible[j][ring]
			}
			if weight > 0 { // The estimate's own deviation is subtracted, so that a ring of noise gets no signal.
				shares[i][ring] = min(max(sum/weight-1/math.Sqrt(2*weight), 0), mostSignal)
			}
		}
	}
	return shares
}

// measureProfile returns the depth profile, blurred by a Gaussian of the given deviation.
// It is the inverse transform of the views' agreement at each distance in kz.
// Only products of different views enter, so noise and streaks add nothing.
func (s *crossSpectra) measureProfile(signal []byRing, blur float64) depthProfile {
	const ridge = 10 // the weight at which the agreement at a distance counts half
	reach := 0.75 * s.pixel() * max(s.span[0], s.span[1])
	step := 1 / (4 * reach)
	agreed := make([]complex128, int(0.5/blur/step)+2)
	weights := make([]float64, len(agreed))
	// Frost above the specimen is coarse, so detail with fewer cycles across the field than this counts for little.
	const coarse = 20
	var fine byRing
	for ring := range fine {
		power := math.Pow((float64(ring)+0.5)*lastRingFrequency/rings*max(s.span[0], s.span[1])/coarse, 6)
		fine[ring] = power / (1 + power)
	}
	for i := range s.sums {
		for lag := 1; lag <= lags && i+lag < s.count; lag++ {
			for kx := 1; kx < s.columns(); kx++ {
				place := s.apart(i, lag, kx) / step
				k := int(math.Round(place))
				if k < 0 || k >= len(agreed) {
					continue
				}
				for ring, sum := range &s.sums[i][lag-1][kx] {
					share := signal[i+lag/2][ring]
					weight := share * fine[ring]
					agreed[k] += complex(weight*float64(real(sum.product)), weight*float64(imag(sum.product)))
					weights[k] += weight * share * float64(sum.count)
				}
			}
		}
	}
	p := depthProfile{step: blur / 3}
	half := int(reach / p.step)
	p.first = -float64(half) * p.step
	p.values = make([]float64, 2*half+1)
	for k, sum := range agreed {
		kz := float64(k) * step
		gain := float64(min(k+1, 2)) * step * p.step * math.Exp(-2*math.Pi*math.Pi*kz*kz*blur*blur) / (weights[k] + ridge)
		turn := cmplx.Rect(1, 2*math.Pi*kz*p.step)
		term := sum * cmplx.Rect(gain, 2*math.Pi*kz*p.first)
		for z := range p.values {
			p.values[z] += real(term)
			term *= turn
		}
	}
	return p
}
