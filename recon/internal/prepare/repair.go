package prepare

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// outliers says which hot and dead pixels to replace.
type outliers int

const (
	noOutliers   outliers = iota
	loneOutliers          // those that stand out alone, as nothing in a specimen does
	allOutliers           // also clusters, and those that an alignment has smeared
)

// repairs says what to do to each view at its full size. NaN and infinite pixels are always replaced.
type repairs struct {
	unwrap      bool // read signed integers as unsigned
	fillBorders bool // give a border of zeros the mean of the rest
	outliers    outliers
	mayBeCounts bool // replace all outliers in a view that is bright enough to be counts
}

// findings holds the results of repairing one view.
type findings struct {
	nonFinite, hot int    // pixels that were replaced
	isBordered     bool   // the view has, or had, a border of zeros
	stored, filled sample // of its values before and after a border was filled
}

// apply repairs a view in place. A view that is mostly NaN becomes blank.
func (r repairs) apply(m imageops.Image, header mrcio.Header) (found findings) {
	if !header.IsInteger() {
		found.nonFinite = repairNonFinite(m.Volume())
		if 2*found.nonFinite > len(m.Pixels) {
			clear(m.Pixels)
		}
	}
	span := signedSpan(header)
	for i := 0; r.unwrap && i < len(m.Pixels); i++ {
		if m.Pixels[i] < 0 {
			m.Pixels[i] += span
		}
	}
	found.stored = sampleOf(m, span)
	found.filled = found.stored
	// If counts were stored less an offset, their zero is the type's lowest value.
	border := findBorder(m, 0)
	if border == nil && span > 0 {
		border = findBorder(m, -span/2)
	}
	found.isBordered = border != nil
	if found.isBordered && r.fillBorders {
		border.fill(m)
		found.filled = sampleOf(m, span)
	}
	if r.mayBeCounts {
		const sparsest = 0.01 // counts in a pixel
		if mean, deviation := clippedMoments(m); math.Abs(mean) > deviation || found.stored.whole && mean > sparsest {
			r.outliers = allOutliers
		}
	}
	if r.outliers != noOutliers {
		found.hot = removeHotPixels(m, found.filled.whole, r.outliers == loneOutliers)
	}
	return found
}

// repairNonFinite replaces NaN and infinite samples by the median of their finite neighbours, or else by the volume's mean.
// It returns how many there were.
func repairNonFinite(volume *mrcio.Volume) int {
	stats := volume.Stats()
	var near []float32
	for z := 0; z < volume.NZ && stats.NonFinite > 0; z++ {
		m := imageops.ViewOf(volume, z)
		original := m.Clone() // Reading from a copy keeps a repair from smearing across a large hole.
		for i, value := range original.Pixels {
			if value-value == 0 {
				continue
			}
			m.Pixels[i] = float32(stats.Mean)
			if near = around(original, near[:0], i, 1); len(near) > 0 {
				m.Pixels[i] = median(near)
			}
		}
	}
	return stats.NonFinite
}

// removeHotPixels replaces X-ray hits and dead pixels by their neighbours' median, and returns their count.
// A gold bead is spared, because it is neither bright nor at zero.
func removeHotPixels(m imageops.Image, wholeCounts, onlyLone bool) (count int) {
	const deviations = 8
	mean, deviation := clippedMoments(m)
	if wholeCounts { // Below one count a pixel, the tail of Poisson's distribution reaches far past the deviation.
		deviation = max(deviation, 1)
	}
	if deviation == 0 {
		return 0
	}
	margin := float32(deviations * deviation)
	high, low := float32(mean)+margin, min(float32(mean)-margin, 0)
	var near []float32
	var undershoots []int // Interpolating a spike leaves negative pixels around it.
	for i, value := range m.Pixels {
		if value <= high && value > low {
			continue
		}
		near = around(m, near[:0], i, 2)
		usual := median(near)
		// A point of the specimen spreads to its neighbours, whereas a camera's fault has at most one neighbour like it.
		alike := slices.DeleteFunc(around(m, near[:0], i, 1), func(other float32) bool { return (other-usual)/(value-usual) < 0.3 })
		if value <= usual+margin && value >= usual-margin || onlyLone && len(alike) > 2 {
			continue
		}
		if usual > 0 && value < 0 && !onlyLone {
			undershoots = append(undershoots, i)
		}
		m.Pixels[i] = usual
		count++
	}
	if undershoots != nil {
		removeRinging(m, undershoots)
	}
	return count
}

// removeRinging replaces the lesser outliers near the pixels at some indices.
func removeRinging(m imageops.Image, centres []int) {
	const radius, deviations = 3, 2.5
	_, deviation := clippedMoments(m)
	var near []float32
	for _, centre := range centres {
		near = around(m, near[:0], centre, 2*radius)
		usual := median(near)
		x, y := centre%m.Width, centre/m.Width
		for row := max(0, y-radius); row <= min(m.Height-1, y+radius); row++ {
			for column := max(0, x-radius); column <= min(m.Width-1, x+radius); column++ {
				if math.Abs(float64(m.Row(row)[column]-usual)) > deviations*deviation {
					m.Row(row)[column] = usual
				}
			}
		}
	}
}

// clippedMoments estimates an image's mean and deviation from a sample of its pixels, without their outliers.
func clippedMoments(m imageops.Image) (mean, deviation float64) {
	const sampleSize = 1 << 14
	step := len(m.Pixels)/sampleSize | 1
	limit := math.Inf(1)
	lastCount := 0.0
	// Outliers of several sizes take a round each.
	for range 12 {
		var offsets average
		for i := 0; i < len(m.Pixels); i += step {
			if offset := float64(m.Pixels[i]) - mean; math.Abs(offset) <= limit {
				offsets.add(offset)
			}
		}
		if offsets.count == 0 || offsets.count == lastCount {
			break
		}
		mean += offsets.mean()
		deviation = offsets.deviation()
		limit = 6 * deviation
		lastCount = offsets.count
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
