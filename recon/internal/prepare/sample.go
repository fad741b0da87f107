package prepare

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// sample describes the values in some rows of a view.
type sample struct {
	whole         bool // all are whole numbers
	low, high     float32
	atZero, at255 float64 // counts of pixels
	values        average
	changes       average // from each pixel to the next
	steps         average // the sizes of the changes between values of one sign
	crossings     average // the sizes that the other changes would have if the values were unsigned
}

func sampleOf(m imageops.Image, signedSpan float32) sample {
	const pixels = 1 << 14
	s := sample{whole: true, low: m.Pixels[0], high: m.Pixels[0]}
	step := max(1, len(m.Pixels)/pixels)
	for y := min(step, m.Height) / 2; y < m.Height; y += step {
		row := m.Row(y)
		s.low, s.high = min(s.low, slices.Min(row)), max(s.high, slices.Max(row))
		s.whole = s.whole && !slices.ContainsFunc(row, func(value float32) bool { return float64(value) != math.Floor(float64(value)) })
		for x, value := range row[1:] {
			change := float64(value) - float64(row[x])
			s.values.add(float64(value))
			s.changes.add(change)
			switch value {
			case 0:
				s.atZero++
			case 255:
				s.at255++
			}
			switch {
			case signedSpan == 0 || value == 0 || row[x] == 0: // A zero may be a border's.
			case (value < 0) != (row[x] < 0):
				s.crossings.add(float64(signedSpan) - math.Abs(change))
			default:
				s.steps.add(math.Abs(change))
			}
		}
	}
	return s
}

// signedSpan returns how many values a file's signed integers can take, or 0 for an unsigned type.
// Floats count as 16-bit integers, from which they may have been converted.
func signedSpan(header mrcio.Header) float32 {
	if header.UnsignedBytes {
		return 0
	}
	return map[int]float32{0: 1 << 8, 1: 1 << 16, 2: 1 << 16}[header.Mode]
}

// spanOf returns the [signedSpan] if all the views' values fit that type of integer, and 0 otherwise.
func spanOf(header mrcio.Header, views []findings) float64 {
	span := signedSpan(header)
	for _, view := range views {
		if s := view.stored; !s.whole || s.low < -span/2 || s.high >= span/2 {
			return 0
		}
	}
	return float64(span)
}

// areWrapped reports whether unsigned values were stored as signed integers. Such values jump by most of the
// type's range where their sign changes. Read as unsigned, they change there no more than elsewhere.
func areWrapped(header mrcio.Header, views []findings) bool {
	var steps, crossings average
	for _, view := range views {
		steps.merge(view.stored.steps)
		crossings.merge(view.stored.crossings)
	}
	span := spanOf(header, views)
	return span > 0 && crossings.count > 0 && crossings.mean() < min(span/3, 10*steps.mean())
}

// areWhole reports whether all values are whole numbers, whatever their type.
func areWhole(views []findings) bool {
	return !slices.ContainsFunc(views, func(view findings) bool { return !view.stored.whole })
}

// areForDisplay reports whether the views were stretched over a byte and clipped at both ends, as a video's frames are.
// Their zero is then not that of the counts.
func areForDisplay(views []findings) bool {
	const leastClipped = 1e-4 // share of the pixels
	var atZero, at255, pixels float64
	for _, view := range views {
		if s := view.stored; !s.whole || s.low < 0 || s.high > 255 {
			return false
		}
		atZero += view.filled.atZero
		at255 += view.filled.at255
		pixels += view.filled.values.count
	}
	return min(atZero, at255) > leastClipped*pixels
}

// haveShotNoise reports whether most views hold whole numbers whose variance is about their mean.
// Interpolation lowers the variance, and the specimen's detail adds to it.
func haveShotNoise(views []findings) bool {
	fitting := 0
	for _, view := range views {
		s := view.filled
		variance := s.changes.squares / s.changes.count / 2
		if view.stored.whole && variance > 0.25*s.values.mean() && variance < 2.5*s.values.mean() {
			fitting++
		}
	}
	return 4*fitting > 3*len(views)
}
