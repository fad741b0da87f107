package movie

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// image is a frame or a sum.
type image = imageops.Image

// sampleOf returns some tens of thousands of pixels, from all over the image.
func sampleOf(m image) (values []float64) {
	for i := 0; i < len(m.Pixels); i += len(m.Pixels)>>15 | 1 {
		values = append(values, float64(m.Pixels[i]))
	}
	return values
}

// binInto sets each pixel of m to the sum of a square of the source's, starting at a corner. The two may share their memory.
func binInto(m, source image, factor, left, top int) {
	rows := make([]float32, m.Width*factor)
	for y := range m.Height {
		clear(rows)
		for i := range factor {
			imageops.AddScaled(rows, 1, source.Row(top + y*factor + i)[left:][:len(rows)])
		}
		row := m.Row(y)
		for x := range row {
			var sum float32
			for _, value := range rows[x*factor:][:factor] {
				sum += value
			}
			row[x] = sum
		}
	}
}

// lanczosLobes is the reach of the interpolation, in pixels. Three lobes keep Thon rings up to near the Nyquist frequency.
const lanczosLobes = 3

// taps interpolate at a fixed offset from each pixel. The first weight is for the pixel that lies first pixels on.
type taps struct {
	first   int
	weights [2 * lanczosLobes]float32
}

func newTaps(offset float64) taps {
	sinc := func(x float64) float64 {
		if x == 0 {
			return 1
		}
		return math.Sin(math.Pi*x) / (math.Pi * x)
	}
	t := taps{first: int(math.Floor(offset)) - lanczosLobes + 1}
	var total float32
	for i := range t.weights {
		distance := float64(t.first+i) - offset
		t.weights[i] = float32(sinc(distance) * sinc(distance/lanczosLobes))
		total += t.weights[i]
	}
	for i := range t.weights {
		t.weights[i] /= total
	}
	return t
}

// addShifted adds the source's value at (x, y) + shift to each pixel (x, y) of m in a range of rows.
// The source is mirrored at its edges.
func addShifted(m, source image, shift [2]float64, firstRow, endRow int) {
	alongX, alongY := newTaps(shift[0]), newTaps(shift[1])
	margin := max(alongX.first, -alongX.first) + len(alongX.weights)
	padded := make([]float32, m.Width+2*margin)
	line := padded[margin:][:m.Width]
	for y := firstRow; y < endRow; y++ {
		clear(line)
		for i, weight := range alongY.weights {
			imageops.AddScaled(line, weight, source.Row(imageops.Mirrored(y+alongY.first+i, m.Height)))
		}
		for i := range margin {
			padded[i] = line[imageops.Mirrored(i-margin, m.Width)]
			padded[margin+m.Width+i] = line[imageops.Mirrored(m.Width+i, m.Width)]
		}
		for i, weight := range alongX.weights {
			imageops.AddScaled(m.Row(y), weight, padded[margin+alongX.first+i:][:m.Width])
		}
	}
}

// median sorts its argument.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// clippedMoments returns the mean and the deviation of some values, less the outliers that hot pixels make.
func clippedMoments(values []float64) (mean, deviation float64) {
	const rounds, deviations = 4, 6
	limit := math.Inf(1)
	for range rounds {
		var count, sum, squares float64
		for _, value := range values {
			if offset := value - mean; math.Abs(offset) <= limit {
				count++
				sum += offset
				squares += offset * offset
			}
		}
		if count == 0 {
			break
		}
		mean += sum / count
		deviation = math.Sqrt(max(0, squares/count-sum*sum/(count*count)))
		limit = deviations * deviation
	}
	return mean, deviation
}
