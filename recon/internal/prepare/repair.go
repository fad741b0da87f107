package prepare

import (
	"iter"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// RepairNonFinite replaces NaN and infinite samples by their neighbours' median,
// and returns how many there were.
func RepairNonFinite(volume *mrcio.Volume) int {
	stats := volume.Stats()
	for z := 0; z < volume.NZ && stats.NonFinite > 0; z++ {
		fillNonFinite(imageops.ViewOf(volume, z), float32(stats.Mean))
	}
	return stats.NonFinite
}

// fillNonFinite uses the fallback where no neighbour is finite.
func fillNonFinite(m imageops.Image, fallback float32) {
	// Reading from a copy keeps a repair from smearing across a large hole.
	original := m.Clone()
	var near []float32
	for i, value := range original.Pixels {
		if value-value == 0 {
			continue
		}
		m.Pixels[i] = fallback
		near = around(original, near[:0], i, 1)
		if len(near) > 0 {
			m.Pixels[i] = median(near)
		}
	}
}

// removeHotPixels replaces X-ray hits and dead pixels, and returns their count.
func removeHotPixels(m imageops.Image, wholeCounts, onlyLone bool) (count int) {
	var ringing []int
	for i, usual := range hotPixels(m, wholeCounts, onlyLone) {
		// Interpolation gives a spike a ring of undershoots.
		if usual > 0 && m.Pixels[i] < 0 {
			ringing = append(ringing, i)
		}
		m.Pixels[i] = usual
		count++
	}
	if ringing != nil && !onlyLone {
		calmAround(m, ringing)
	}
	return count
}

// calmAround replaces what stands out near some pixels, by less than a hot one does.
func calmAround(m imageops.Image, pixels []int) {
	const radius, deviations = 3, 2.5
	_, deviation := clippedMoments(m)
	var near []float32
	for _, centre := range pixels {
		near = around(m, near[:0], centre, 2*radius)
		usual, x, y := median(near), centre%m.Width, centre/m.Width
		for row := max(0, y-radius); row <= min(m.Height-1, y+radius); row++ {
			for column := max(0, x-radius); column <= min(m.Width-1, x+radius); column++ {
				if math.Abs(float64(m.Row(row)[column]-usual)) > deviations*deviation {
					m.Row(row)[column] = usual
				}
			}
		}
	}
}

// hotPixels yields the index of each, and its neighbours' median. A gold bead is
// spared, being neither bright nor a single pixel at zero.
func hotPixels(m imageops.Image, wholeCounts, onlyLone bool) iter.Seq2[int, float32] {
	const deviations = 8
	mean, deviation := clippedMoments(m)
	if wholeCounts {
		// Below one count a pixel, Poisson's tail reaches far past the deviation.
		deviation = max(deviation, 1)
	}
	margin := float32(deviations * deviation)
	high, low := float32(mean)+margin, min(float32(mean)-margin, 0)
	return func(yield func(int, float32) bool) {
		if deviation == 0 {
			return
		}
		var near []float32
		for i, value := range m.Pixels {
			if value <= high && value > low {
				continue
			}
			near = around(m, near[:0], i, 2)
			usual := median(near)
			if value <= usual+margin && value >= usual-margin {
				continue
			}
			// A specimen's point spreads to its neighbours, where a camera's fault has at most one like it.
			alike := slices.DeleteFunc(around(m, near[:0], i, 1), func(other float32) bool { return (other-usual)/(value-usual) < 0.3 })
			if (!onlyLone || len(alike) <= 2) && !yield(i, usual) {
				return
			}
		}
	}
}

// clippedMoments estimates the mean and deviation from a sample, without its outliers.
func clippedMoments(m imageops.Image) (mean, deviation float64) {
	const sampleSize = 1 << 14
	step := len(m.Pixels)/sampleSize | 1
	limit, kept := math.Inf(1), 0.0
	// Outliers of several sizes take a round each.
	for range 12 {
		var count, sum, squares float64
		for i := 0; i < len(m.Pixels); i += step {
			if offset := float64(m.Pixels[i]) - mean; math.Abs(offset) <= limit {
				count, sum, squares = count+1, sum+offset, squares+offset*offset
			}
		}
		if count == 0 || count == kept {
			break
		}
		mean, deviation = mean+sum/count, math.Sqrt(max(0, squares/count-sum*sum/(count*count)))
		limit, kept = 6*deviation, count
	}
	return mean, deviation
}

// around appends the finite pixels within a radius of the one at an index.
func around(m imageops.Image, values []float32, index, radius int) []float32 {
	x, y := index%m.Width, index/m.Width
	for row := max(0, y-radius); row <= min(m.Height-1, y+radius); row++ {
		for _, value := range m.Row(row)[max(0, x-radius):min(m.Width, x+radius+1)] {
			if value-value == 0 {
				values = append(values, value)
			}
		}
	}
	return values
}

// median sorts its argument.
func median[T float32 | float64](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}
