package tomo

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// maxDamping is so high that a fit leaves the frequency all but untouched, and low enough to stay within the range of float32.
const maxDamping = 1e9

// blur is a Gaussian applied twice, G G', with mirrored edges.
type blur struct {
	pool           *parallel.Pool
	nx, nz         int
	kernel         []float64 // of odd length
	alongX, alongZ []simd.Tap
	scratch        []simd.Row // a band of the volume
}

func newBlur(pool *parallel.Pool, g Geometry, sigma float64) *blur {
	b := &blur{pool: pool, nx: g.NX, nz: g.NZ, scratch: imageops.NewBand(g.NX * g.NZ)}
	b.setSigma(sigma)
	return b
}

func (b *blur) setSigma(sigma float64) {
	radius := int(math.Round(3 * sigma))
	once := make([]float64, 2*radius+1)
	once[radius] = 1
	for i := 1; i <= radius; i++ {
		once[radius+i] = math.Exp(-float64(i*i) / (2 * sigma * sigma))
		once[radius-i] = once[radius+i]
	}
	floats.Scale(1/floats.Sum(once), once)
	b.kernel = make([]float64, 4*radius+1)
	for i, weight := range once {
		floats.AddScaled(b.kernel[i:i+len(once)], weight, once)
	}
	b.alongX, b.alongZ = mirroredTaps(b.kernel, b.nx), mirroredTaps(b.kernel, b.nz)
}

// mirroredTaps returns the taps that convolve a line of n rows with mirrored ends. Every row gets the same number of taps.
func mirroredTaps(kernel []float64, n int) []simd.Tap {
	radius := len(kernel) / 2
	span := min(len(kernel), n)
	var taps []simd.Tap
	for row := range n {
		first := min(max(row-radius, 0), n-span)
		weights := make([]float32, span+1)
		for i, weight := range kernel {
			source := ((row+i-radius)%(2*n) + 2*n) % (2 * n)
			weights[min(source, 2*n-1-source)-first] += float32(weight)
		}
		for i := 0; i < span; i += 2 {
			taps = append(taps, simd.Tap{Index: int32(first + i), First: weights[i], Second: weights[i+1]})
		}
	}
	return taps
}

// apply blurs a band in x and z. Each pass writes its result transposed, so both read along a line.
func (b *blur) apply(volume []simd.Row) {
	pass := func(dst, src []simd.Row, taps []simd.Tap, length, lines int) {
		b.pool.Ranges(lines, 4, func(_, start, end int) {
			for line := start; line < end; line++ {
				simd.GatherRows(dst[line:], lines, imageops.NewBandWithSpare(src)[line*length:], taps, len(taps)/length)
			}
		})
	}
	pass(b.scratch, volume, b.alongX, b.nx, b.nz)
	pass(volume, b.scratch, b.alongZ, b.nz, b.nx)
}

// dampings returns the damping of each frequency along y in the band that starts at first. It stands in for the
// blur along y: the more the blur would weaken a frequency, the more that frequency is damped.
func (b *blur) dampings(damping float64, first, ny int) (dampings lanes) {
	for lane := range dampings {
		gain := 0.0
		for i, weight := range b.kernel {
			gain += weight * math.Cos(math.Pi*float64((first+lane)*(i-len(b.kernel)/2))/float64(ny))
		}
		dampings[lane] = damping / max(gain, damping/maxDamping)
	}
	return dampings
}
