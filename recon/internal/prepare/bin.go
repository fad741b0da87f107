package prepare

import (
	"math"

	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/simd"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// binner bins views of one size by Fourier cropping. It serves one goroutine.
type binner struct {
	alongY, alongX axisBinner
	between        imageops.Image // binned along y, and transposed
}

func newBinner(width, height, factor int) *binner {
	return &binner{newAxisBinner(height, factor), newAxisBinner(width, factor), imageops.NewImage(height/factor, width)}
}

func (b *binner) bin(dst, src imageops.Image) {
	b.alongY.binTransposed(b.between, src)
	b.alongX.binTransposed(dst, b.between)
}

// axisBinner removes all frequencies past the new Nyquist frequency, and then samples the lines.
// That equals Fourier cropping, and works for a length that the factor doesn't divide.
type axisBinner struct {
	filter           *fft.Filter
	padding, samples []simd.Tap
	in, out          []simd.Row
}

func newAxisBinner(n, factor int) axisBinner {
	size := fft.GoodSize(n + 8*factor)
	first := tomo.FirstCentre(n, factor)
	between := first != math.Floor(first)
	gains := make([]float64, size)
	padding := make([]simd.Tap, size)
	for k := range gains {
		if frequency := math.Abs(fft.Frequency(k, size)); frequency*float64(factor) < 0.5 {
			gains[k] = 1
			if between { // Undo the blur of averaging two neighbours.
				gains[k] /= math.Cos(math.Pi * frequency)
			}
		}
		padding[k] = simd.Tap{Index: int32(mirrored(k, n, size)), First: 1}
	}
	samples := make([]simd.Tap, n/factor)
	for i := range samples {
		share := float32(first - math.Floor(first))
		samples[i] = simd.Tap{Index: int32(int(first) + i*factor), First: 1 - share, Second: share}
	}
	return axisBinner{fft.NewFilter(gains), padding, samples, imageops.NewBand(n), imageops.NewBand(n / factor)}
}

// binTransposed bins src's columns, and stores them as dst's rows.
func (a axisBinner) binTransposed(dst, src imageops.Image) {
	for x := 0; x < src.Width; x += simd.RowLanes {
		for y := range a.in {
			clear(a.in[y][copy(a.in[y][:], src.Row(y)[x:]):])
		}
		simd.GatherRows(a.out, 1, a.filter.Apply(imageops.NewBandWithSpare(a.in), a.padding), a.samples, 1)
		for lane := range min(simd.RowLanes, src.Width-x) {
			row := dst.Row(x + lane)
			for i := range row {
				row[i] = a.out[i][lane]
			}
		}
	}
}

// mirrored returns which of a line's n samples lies at place i once the line is padded to a size.
// The padding mirrors both ends of the line, so that no edge rings.
func mirrored(i, n, size int) int {
	switch {
	case i < n:
		return i
	case i-n < size-i:
		return max(0, 2*n-1-i)
	}
	return min(n-1, size-1-i)
}
