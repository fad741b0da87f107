package prepare

import (
	"math"
	"slices"
)

// average gathers the mean and the deviation of some values.
type average struct{ count, sum, squares float64 }

func (a *average) add(value float64) { a.merge(average{1, value, value * value}) }

func (a *average) merge(other average) {
	a.count += other.count
	a.sum += other.sum
	a.squares += other.squares
}

func (a average) mean() float64 { return a.sum / max(a.count, 1) }

func (a average) deviation() float64 {
	return math.Sqrt(max(0, a.squares/max(a.count, 1)-a.mean()*a.mean()))
}

// median sorts the values in place, and returns the middle one.
func median[T float32 | float64](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}

func squared(value complex128) float64 { return real(value)*real(value) + imag(value)*imag(value) }
