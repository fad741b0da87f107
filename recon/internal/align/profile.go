package align

import (
	"math"
	"math/cmplx"
)

// Profile is how the variance of the specimen's detail is spread in z. Lengths are in the stack's pixels.
type Profile struct {
	First, Step float64   // the first value's height above the model's Depth, and the distance to the next
	Values      []float64 // they add up to about 1; noise makes some negative
}

// Faces are the heights between which the profile stands clear of the noise.
func (p Profile) Faces() (bottom, top float64) {
	from, to := p.extent()
	return p.First + (float64(from)-0.5)*p.Step, p.First + (float64(to)-0.5)*p.Step
}

// Inside returns the values between the faces.
func (p Profile) Inside() []float64 {
	from, to := p.extent()
	return p.Values[from:to]
}

// extent is the run of values that stands above what leaks everywhere from coarse detail. That level is a share
// of the whole variance spread over all heights, so a faint layer counts however strong another one is.
func (p Profile) extent() (from, to int) {
	const leak = 0.5
	from, to, _ = BestRun(p.Values, leak/float64(len(p.Values)))
	if from == to {
		return 0, len(p.Values)
	}
	return from, to
}

// BestRun returns the run of values whose sum most exceeds a level, and that excess. It spans a gap that the values on both sides outweigh.
func BestRun(values []float64, level float64) (from, to int, excess float64) {
	start, sum := 0, 0.0
	for i, value := range values {
		if sum <= 0 {
			start, sum = i, 0
		}
		sum += value - level
		if sum > excess {
			from, to, excess = start, i+1, sum
		}
	}
	return from, to, excess
}

// symmetrise averages the profile with its mirror image about the middle of its values.
func (p Profile) symmetrise() {
	for i, last := 0, len(p.Values)-1; i < last-i; i++ {
		mean := (p.Values[i] + p.Values[last-i]) / 2
		p.Values[i], p.Values[last-i] = mean, mean
	}
}

// coherence is the transform of a profile: how well two coefficients agree that lie so far apart in kz.
type coherence struct {
	step      float64 // cycles a pixel of the stack
	values    []complex128
	thickness float64
}

func (p Profile) coherence() coherence {
	const perCycle, cycles = 24, 12
	from, to := p.extent()
	c := coherence{thickness: float64(to-from) * p.Step, values: make([]complex128, perCycle*cycles)}
	c.step = 1 / (perCycle * c.thickness)
	for i := from; i < to; i++ {
		turn, term := cmplx.Rect(1, -2*math.Pi*c.step*(p.First+float64(i)*p.Step)), complex(max(p.Values[i], 1e-9), 0)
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

// evenProfile is that of a uniform slab.
func evenProfile(thickness float64) Profile {
	const count = 32
	p := Profile{Step: thickness / count, First: -thickness / count * (count - 1) / 2, Values: make([]float64, count)}
	for i := range p.Values {
		p.Values[i] = 1.0 / count
	}
	return p
}
