package tomo

import (
	"math"
	"slices"
	"sync"

	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// phaseBits is the precision of a position between two pixels, in bits.
const phaseBits = 8

// lanczos returns the Lanczos weights for each phase. They keep frequencies up to 0.3 cycles a pixel within 3%,
// so that resampling doesn't blur.
var lanczos = sync.OnceValue(func() []simd.SampleWeights {
	const lobes = simd.SampleTaps / 2
	table := make([]simd.SampleWeights, 1<<phaseBits)
	table[0][lobes-1] = 1
	for phase := 1; phase < len(table); phase++ {
		var weights [simd.SampleTaps]float64
		sum := 0.0
		for tap := range weights {
			x := math.Pi * (float64(tap-lobes+1) - float64(phase)/float64(len(table)))
			weights[tap] = math.Sin(x) * math.Sin(x/lobes) / (x * x)
			sum += weights[tap]
		}
		for tap, weight := range weights {
			table[phase][tap] = float32(weight / sum)
		}
	}
	return table
})

// Resampler reads an image at the places that a warp gives. It serves one goroutine.
type Resampler struct {
	padded []float32
	points []simd.Point
}

// Resample fills dst from the places in src that the warp gives. Beyond its edges, src repeats its edge pixels.
func (r *Resampler) Resample(dst, src imageops.Image, warp *Warp) {
	// Only the lines that are read are padded.
	low, high := math.Inf(1), math.Inf(-1)
	for _, node := range warp.nodes {
		low, high = min(low, node[1]), max(high, node[1])
	}
	lastLine := float64(src.Height - 1)
	first, last := int(Clamp(low, 0, lastLine)), int(math.Ceil(Clamp(high, 0, lastLine)))
	stride := r.pad(src.Pixels, src.Width, first, last)
	r.points = slices.Grow(r.points[:0], dst.Width)[:dst.Width]
	for y := range dst.Height {
		r.fillPoints(warp, y, first, last, src.Width, stride)
		simd.Sample(dst.Row(y), r.padded, stride, r.points, lanczos())
	}
}

// pad copies lines of src, with a border as wide as the taps reach, and returns the copy's width.
func (r *Resampler) pad(src []float32, width, first, last int) (stride int) {
	const before = simd.SampleTaps/2 - 1
	stride = width + len(simd.SampleWeights{})
	r.padded = r.padded[:0]
	for y := first - before; y < last-before+simd.SampleTaps; y++ {
		line := src[min(max(y, 0), len(src)/width-1)*width:][:width]
		for range before {
			r.padded = append(r.padded, line[0])
		}
		r.padded = append(r.padded, line...)
		for range stride - width - before {
			r.padded = append(r.padded, line[width-1])
		}
	}
	return stride
}

// fillPoints is [Warp.Line] in fixed-point numbers, for the padded lines from first to last.
func (r *Resampler) fillPoints(warp *Warp, y, first, last, width, stride int) {
	const toPhase, phases = fractionBits - phaseBits, 1<<phaseBits - 1
	fixed := func(column int) (int, int) {
		at := warp.onLine(column, y)
		return int(at[0]*onePixel) + 1<<(toPhase-1), int((at[1]-float64(first))*onePixel) + 1<<(toPhase-1)
	}
	maxX := (width - 1) << phaseBits
	maxY := (last - first) << phaseBits
	perPixel := 1 / float64(warp.step)
	endX, endY := fixed(0)
	for column, points := 1, r.points; len(points) > 0; column++ {
		atX, atY := endX, endY
		endX, endY = fixed(column)
		stepX, stepY := int(float64(endX-atX)*perPixel), int(float64(endY-atY)*perPixel)
		run := points[:min(len(points), warp.step)]
		for i := range run {
			x, y := min(max(atX>>toPhase, 0), maxX), min(max(atY>>toPhase, 0), maxY)
			run[i] = simd.Point{Index: int32(y>>phaseBits*stride + x>>phaseBits), X: int32(x & phases), Y: int32(y & phases)}
			atX, atY = atX+stepX, atY+stepY
		}
		points = points[len(run):]
	}
}
