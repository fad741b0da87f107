// Package fft has the Fourier and cosine transforms.
//
// [Plan] transforms one array of any shape, in double precision. The other types work in float32 on many lines at once,
// one in each lane of a vector, and need sizes from [GoodSize]. [Filter] and [Mask] apply a filter in one and in two dimensions,
// [Planes] transforms complex planes, and [Spectra] transforms and correlates the views of a stack.
//
// A real, even filter keeps real and imaginary parts apart. So the filters treat half of a row's lanes as the real parts
// and half as the imaginary parts of complex lines. Transforming twice reverses a line, so no inverse transform is needed.
package fft

import (
	"math"
	"math/cmplx"

	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// GoodSize returns the least length of at least n that the vector transforms take, which is a product of twos and threes.
func GoodSize(n int) int {
	best := math.MaxInt
	for threes := 1; threes < 3*max(n, 1); threes *= 3 {
		size := threes
		for size < n {
			size *= 2
		}
		best = min(best, size)
	}
	return best
}

// Frequency returns the frequency of coefficient k in a transform of a size, in cycles a sample, from -0.5 to below 0.5.
func Frequency(k, size int) float64 {
	if 2*k >= size {
		k -= size
	}
	return float64(k) / float64(size)
}

// pass is one stage of butterflies.
type pass struct {
	radix    int
	twiddles []complex64
}

// plan holds the passes of a vector transform of one length.
type plan []pass

func newPlan(size int) plan {
	var passes plan
	for _, radix := range []int{4, 3, 2} {
		for ; size%radix == 0; size /= radix {
			twiddles := make([]complex64, size)
			for i := range twiddles {
				turns := float64(i/radix*(i%radix)) / float64(size)
				if i%radix == 0 {
					turns = 1 / float64(radix)
				}
				twiddles[i] = complex64(cmplx.Rect(1, -2*math.Pi*turns))
			}
			passes = append(passes, pass{radix, twiddles})
		}
	}
	if size != 1 {
		panic("fft: the length is not from GoodSize")
	}
	return passes
}

// line is a line of rows, and scratch memory of the same size.
type line struct{ rows, other []simd.Row }

func newLine(size int) line { return line{imageops.NewBand(size), imageops.NewBand(size)} }

func (l *line) transform(passes plan) {
	for _, pass := range passes {
		simd.Butterflies(l.other, l.rows, pass.twiddles, pass.radix)
		l.rows, l.other = l.other, l.rows
	}
}

// axes holds the passes of a 2D transform along each of its two axes, and a line along each for every worker.
type axes struct {
	sizes  [2]int
	passes [2]plan
	lines  [][2]line
}

func newAxes(first, second int) axes {
	return axes{sizes: [2]int{first, second}, passes: [2]plan{newPlan(first), newPlan(second)}}
}

// reserve makes room for the lines of a pool's workers.
func (a *axes) reserve(pool *parallel.Pool) {
	if len(a.lines) < pool.Workers() {
		a.lines = make([][2]line, pool.Workers())
	}
}

// lineOf returns a worker's line along an axis. It is allocated at first use, since few of many workers come to a small array.
func (a *axes) lineOf(worker, axis int) *line {
	if a.lines[worker][axis].rows == nil {
		a.lines[worker][axis] = newLine(a.sizes[axis])
	}
	return &a.lines[worker][axis]
}

// resample replaces each row by the weighted sum of the two rows that its tap names.
func (l *line) resample(taps []simd.Tap) {
	simd.GatherRows(l.other, 1, imageops.NewBandWithSpare(l.rows), taps, 1)
	l.rows, l.other = l.other, l.rows
}

// filter multiplies the line's spectrum by the taps from [gainTaps].
func (l *line) filter(passes plan, gains []simd.Tap) {
	l.transform(passes)
	l.resample(gains)
	l.transform(passes)
}

// gainTaps returns taps that weigh a spectrum and reverse it, so that a forward transform then inverts it.
func gainTaps(size int, gain func(k int) float64) []simd.Tap {
	taps := make([]simd.Tap, size)
	for i := range taps {
		k := (size - i) % size
		taps[i] = simd.Tap{Index: int32(k), First: float32(gain(k) / float64(size))}
	}
	return taps
}

// Filter is a circular convolution along a line of rows. It serves one goroutine.
type Filter struct {
	passes plan
	gains  []simd.Tap
	line   line
}

// NewFilter returns the filter with the given gain for each coefficient.
// Their number must be from [GoodSize], and gains[k] must equal gains[size-k].
func NewFilter(gains []float64) *Filter {
	size := len(gains)
	return &Filter{newPlan(size), gainTaps(size, func(k int) float64 { return gains[k] }), newLine(size)}
}

// Clone returns the same filter for another goroutine.
func (f *Filter) Clone() *Filter { return &Filter{f.passes, f.gains, newLine(len(f.gains))} }

// Apply filters a line that is gathered from src by padding, which has one tap for each row of the line.
// The result is valid until the next call.
func (f *Filter) Apply(src []simd.Row, padding []simd.Tap) []simd.Row {
	simd.GatherRows(f.line.rows, 1, src, padding, 1)
	f.line.filter(f.passes, f.gains)
	return f.line.rows
}
