package prepare

import (
	"iter"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// RepairNonFinite replaces NaN and infinite samples by their neighbours' median,
// and returns how many there were.
func RepairNonFinite(volume *mrcio.Volume) int {
	stats := volume.Stats()
	for z := 0; z < volume.NZ && stats.NonFinite > 0; z++ {
		viewOf(volume, z).fillNonFinite(float32(stats.Mean))
	}
	return stats.NonFinite
}

// fillNonFinite uses the fallback where no neighbour is finite.
func (m image) fillNonFinite(fallback float32) {
	// Reading from a copy keeps a repair from smearing across a large hole.
	original := image{m.width, m.height, slices.Clone(m.pixels)}
	var near []float32
	for i, value := range original.pixels {
		if value-value == 0 {
			continue
		}
		m.pixels[i] = fallback
		near = original.around(near[:0], i, 1)
		if len(near) > 0 {
			m.pixels[i] = median(near)
		}
	}
}

// removeHotPixels replaces X-ray hits and dead pixels, and returns their count.
func (m image) removeHotPixels(wholeCounts, onlyLone bool) (count int) {
	var ringing []int
	for i, usual := range m.hotPixels(wholeCounts, onlyLone) {
		// Interpolation gives a spike a ring of undershoots.
		if usual > 0 && m.pixels[i] < 0 {
			ringing = append(ringing, i)
		}
		m.pixels[i] = usual
		count++
	}
	if ringing != nil && !onlyLone {
		m.calmAround(ringing)
	}
	return count
}

// calmAround replaces what stands out near some pixels, by less than a hot one does.
func (m image) calmAround(pixels []int) {
	const radius, deviations = 3, 2.5
	_, deviation := m.clippedMoments()
	var near []float32
	for _, centre := range pixels {
		near = m.around(near[:0], centre, 2*radius)
		usual, x, y := median(near), centre%m.width, centre/m.width
		for row := max(0, y-radius); row <= min(m.height-1, y+radius); row++ {
			for column := max(0, x-radius); column <= min(m.width-1, x+radius); column++ {
				if math.Abs(float64(m.row(row)[column]-usual)) > deviations*deviation {
					m.row(row)[column] = usual
				}
			}
		}
	}
}

// hotPixels yields the index of each, and its neighbours' median. A gold bead is
// spared, being neither bright nor a single pixel at zero.
func (m image) hotPixels(wholeCounts, onlyLone bool) iter.Seq2[int, float32] {
	const deviations = 8
	mean, deviation := m.clippedMoments()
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
		for i, value := range m.pixels {
			if value <= high && value > low {
				continue
			}
			near = m.around(near[:0], i, 2)
			usual := median(near)
			if value <= usual+margin && value >= usual-margin {
				continue
			}
			// A specimen's point spreads to its neighbours, where a camera's fault has at most one like it.
			alike := slices.DeleteFunc(m.around(near[:0], i, 1), func(other float32) bool { return (other-usual)/(value-usual) < 0.3 })
			if (!onlyLone || len(alike) <= 2) && !yield(i, usual) {
				return
			}
		}
	}
}

// clippedMoments estimates the mean and deviation from a sample, without its outliers.
func (m image) clippedMoments() (mean, deviation float64) {
	const sampleSize = 1 << 14
	step := len(m.pixels)/sampleSize | 1
	limit, kept := math.Inf(1), 0.0
	// Outliers of several sizes take a round each.
	for range 12 {
		var count, sum, squares float64
		for i := 0; i < len(m.pixels); i += step {
			if offset := float64(m.pixels[i]) - mean; math.Abs(offset) <= limit {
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

// median sorts its argument.
func median[T float32 | float64](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}
