package align

import (
	"math"
	"math/cmplx"
)

// depthProfile says how the variance of the specimen's detail is spread in z.
type depthProfile struct {
	first, step float64   // the first value's height above the model's depth, and the distance to the next
	values      []float64 // they add up to about 1; noise makes some negative
}

// faces returns the heights between which the profile stands clear of the noise.
func (p depthProfile) faces() (bottom, top float64) {
	from, to := p.extent()
	return p.first + (float64(from)-0.5)*p.step, p.first + (float64(to)-0.5)*p.step
}

// inside returns the values between the faces.
func (p depthProfile) inside() []float64 {
	from, to := p.extent()
	return p.values[from:to]
}

// extent returns the range of values that stand above the background which coarse detail leaks to all heights.
// That background is a share of the whole variance, so a faint layer counts however strong another one is.
func (p depthProfile) extent() (from, to int) {
	const leak = 0.5
	from, to, _ = bestRun(p.values, leak/float64(len(p.values)))
	if from == to {
		return 0, len(p.values)
	}
	return from, to
}

// symmetrise averages the profile with its mirror image about the middle of its values.
func (p depthProfile) symmetrise() {
	for i, last := 0, len(p.values)-1; i < last-i; i++ {
		mean := (p.values[i] + p.values[last-i]) / 2
		p.values[i], p.values[last-i] = mean, mean
	}
}

// coherence is the Fourier transform of a depth profile: the correlation of two coefficients, by their distance in kz.
type coherence struct {
	step      float64 // cycles a pixel of the stack
	values    []complex128
	thickness float64
}

// coherence returns the transform of the profile between its faces, scaled to 1 at a distance of 0.
func (p depthProfile) coherence() coherence {
	const perCycle, cycles = 24, 12
	from, to := p.extent()
	c := coherence{thickness: float64(to-from) * p.step, values: make([]complex128, perCycle*cycles)}
	c.step = 1 / (perCycle * c.thickness)
	for i := from; i < to; i++ {
		turn := cmplx.Rect(1, -2*math.Pi*c.step*(p.first+float64(i)*p.step))
		term := complex(max(p.values[i], 1e-9), 0)
		for k := range c.values {
			c.values[k] += term
			term *= turn
		}
	}
	total := c.values[0]
	for k := range c.values {
		c.values[k] /= total
	}
	return c
}

// at interpolates the coherence at a distance in cycles a pixel.
func (c coherence) at(kz float64) complex128 {
	place := math.Abs(kz) / c.step
	k := int(place)
	if k+1 >= len(c.values) {
		return 0
	}
	value := c.values[k] + complex(place-float64(k), 0)*(c.values[k+1]-c.values[k])
	if kz < 0 {
		return cmplx.Conj(value)
	}
	return value
}

// evenProfile returns the profile of a uniform slab.
func evenProfile(thickness float64) depthProfile {
	const count = 32
	p := depthProfile{step: thickness / count, first: -thickness / count * (count - 1) / 2, values: make([]float64, count)}
	for i := range p.values {
		p.values[i] = 1.0 / count
	}
	return p
}
