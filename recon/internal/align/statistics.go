package align

import (
	"math"
	"math/cmplx"
)

const (
	rings      = 24   // of frequency in a raw view; one more holds what lies beyond
	highest    = 0.48 // cycles a pixel, at the last ring's end
	lags       = 8    // how many of the next views each is compared with, for the profile
	mostSignal = 0.9  // of a view's variance; the rest allows for what the model lacks
)

type byRing [rings + 1]float64

// statistics are the products of the views' spectra, once each ring has a variance of 1.
type statistics struct {
	*Comparison
	tangents []float64
	sums     [][lags][]ringSums // [view][lag-1][kx], by the ring of the view midway
}

type ringSums [rings + 1]struct {
	product complex64
	count   float32 // of coefficients, times the share that the two views have in common
}

// findRings notes the ring of each view's every coefficient.
func (c *Comparison) findRings(model *Model) {
	_, secants := stretches(model)
	c.pool.For(c.columns(), func(_, kx int) {
		for ky := range c.height {
			fx, fy := c.spectra.Frequencies(kx, ky)
			of := c.ringsOf(kx, ky)
			for i, secant := range secants {
				of[i] = uint8(min(rings, int(math.Sqrt(fx*fx*secant*secant+fy*fy)*(rings/highest))))
			}
		}
	})
}

func (c *Comparison) ringsOf(kx, ky int) []uint8 { return c.rings[(kx*c.height+ky)*c.count:][:c.count] }

// whitening gives the gains that would leave each ring a variance of 1, were the view to fill the grid.
func (c *Comparison) whitening(cover coverage) []byRing {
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

func (c *Comparison) applyGains(gains []byRing) {
	c.pool.For(c.columns(), func(_, kx int) {
		for ky := range c.height {
			re, im := c.spectra.At(kx, ky)
			for i, ring := range c.ringsOf(kx, ky) {
				gain := float32(gains[i][ring])
				re[i], im[i] = gain*re[i], gain*im[i]
			}
		}
	})
}

// newStatistics takes whitened spectra.
func (c *Comparison) newStatistics(model *Model, cover coverage) *statistics {
	s := &statistics{Comparison: c, sums: make([][lags][]ringSums, c.count)}
	s.tangents, _ = stretches(model)
	shared := make([][lags]float32, c.count)
	for i := range s.sums {
		for lag := 1; lag <= lags && i+lag < c.count; lag++ {
			s.sums[i][lag-1] = make([]ringSums, c.columns())
			shared[i][lag-1] = float32(cover.shared(i, i+lag) * c.cellArea() / float64(c.area()))
		}
	}
	c.pool.For(c.columns(), func(_, kx int) {
		for ky := range c.height {
			re, im := c.spectra.At(kx, ky)
			of := c.ringsOf(kx, ky)
			for i := range re {
				for j := i + 1; j < min(i+lags+1, len(re)) && of[i] < rings; j++ {
					sum := &s.sums[i][j-i-1][kx][of[(i+j)/2]]
					sum.product += complex(re[j]*re[i]+im[j]*im[i], im[j]*re[i]-re[j]*im[i])
					sum.count += shared[i][j-i-1]
				}
			}
		}
	})
	return s
}

// apart is the distance in kz between two views' coefficients, in cycles a pixel of the stack.
func (s *statistics) apart(view, lag, kx int) float64 {
	return float64(kx) / float64(s.width*s.binning) * (s.tangents[view+lag] - s.tangents[view])
}

// signal is the share of each ring's variance that a view and those near it have in common with their neighbours.
func (s *statistics) signal(expected coherence) []byRing {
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
				sum, weight = sum+nearness*agreed[j][ring], weight+nearness*possible[j][ring]
			}
			if weight > 0 { // Less its own deviation, so that rings of noise get none.
				shares[i][ring] = min(max(sum/weight-1/math.Sqrt(2*weight), 0), mostSignal)
			}
		}
	}
	return shares
}

// profile transforms the views' agreement at each distance in kz, and blurs it by so many pixels.
// Only products of different views enter, so neither noise nor streaks add to it.
func (s *statistics) profile(signal []byRing, blur float64) Profile {
	const doubt = 10 // the weight at which a distance's agreement counts half
	reach := 0.75 * float64(s.binning) * max(s.span[0], s.span[1])
	step := 1 / (4 * reach)
	agreed := make([]complex128, int(0.5/blur/step)+2)
	weights := make([]float64, len(agreed))
	// Frost above the specimen is coarse, so what has few cycles across the field counts for little.
	const coarse = 20
	var fine byRing
	for ring := range fine {
		power := math.Pow((float64(ring)+0.5)*highest/rings*max(s.span[0], s.span[1])/coarse, 6)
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
	p := Profile{Step: blur / 3}
	half := int(reach / p.Step)
	p.First, p.Values = -float64(half)*p.Step, make([]float64, 2*half+1)
	for k, sum := range agreed {
		kz := float64(k) * step
		gain := float64(min(k+1, 2)) * step * p.Step * math.Exp(-2*math.Pi*math.Pi*kz*kz*blur*blur) / (weights[k] + doubt)
		turn, term := cmplx.Rect(1, 2*math.Pi*kz*p.Step), sum*cmplx.Rect(gain, 2*math.Pi*kz*p.First)
		for z := range p.Values {
			p.Values[z] += real(term)
			term *= turn
		}
	}
	return p
}
