package prepare

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// sampleOf describes the values in some rows of a view.
type sample struct {
	whole       bool    // all are whole numbers
	mean, noise float64 // the latter is half the mean square step between neighbours
	low, high   float32
	atZero      float64 // shares of the pixels
	at255       float64
	// Steps between neighbours: those of one sign, and those of opposite signs if the values were unsigned.
	steps, crossings average
}

func sampleOf(m imageops.Image, signedSpan float32) sample {
	const pixels = 1 << 14
	s, count := sample{whole: true, low: m.Pixels[0], high: m.Pixels[0]}, 0.0
	step := max(1, len(m.Pixels)/pixels)
	for y := min(step, m.Height) / 2; y < m.Height; y += step {
		row := m.Row(y)
		s.low, s.high = min(s.low, slices.Min(row)), max(s.high, slices.Max(row))
		s.whole = s.whole && !slices.ContainsFunc(row, func(value float32) bool { return float64(value) != math.Floor(float64(value)) })
		for x, value := range row[1:] {
			change := float64(value) - float64(row[x])
			s.mean, s.noise, count = s.mean+float64(value), s.noise+change*change/2, count+1
			switch value {
			case 0:
				s.atZero++
			case 255:
				s.at255++
			}
			switch size := float32(math.Abs(change)); {
			case signedSpan == 0 || value == 0 || row[x] == 0: // A zero may be a border's.
			case (value < 0) != (row[x] < 0):
				s.crossings.add(signedSpan - size)
			default:
				s.steps.add(size)
			}
		}
	}
	count = max(count, 1)
	s.mean, s.noise, s.atZero, s.at255 = s.mean/count, s.noise/count, s.atZero/count, s.at255/count
	return s
}

// AreWrapped tells unsigned values that were stored as signed integers. Where their
// sign changes, they jump by most of the type's range, and unwrapped no more than elsewhere.
func AreWrapped(header mrcio.Header, views []Findings) bool {
	var steps, crossings average
	for _, view := range views {
		steps.sum, steps.count = steps.sum+view.steps.sum, steps.count+view.steps.count
		crossings.sum, crossings.count = crossings.sum+view.crossings.sum, crossings.count+view.crossings.count
	}
	span := spanOf(header, views)
	return span > 0 && crossings.count > 0 && crossings.mean() < min(span/3, 10*steps.mean())
}

// AreWhole tells whether all values are whole numbers, whatever their type.
func AreWhole(views []Findings) bool {
	return !slices.ContainsFunc(views, func(view Findings) bool { return !view.whole })
}

// AreForDisplay tells views that were stretched over a byte and clipped at both ends, as a movie's frames are.
// Their zero is not that of the counts.
func AreForDisplay(views []Findings) bool {
	const least = 1e-4
	var atZero, at255 float64
	for _, view := range views {
		if !view.whole || view.low < 0 || view.high > 255 {
			return false
		}
		atZero, at255 = atZero+view.atZero, at255+view.at255
	}
	return min(atZero, at255) > least*float64(len(views))
}

// HaveShotNoise tells whole numbers whose variance is about their mean. Interpolation lowers it, and the specimen's detail adds to it.
func HaveShotNoise(views []Findings) bool {
	fitting := 0
	for _, view := range views {
		if view.whole && view.noise > 0.25*view.mean && view.noise < 2.5*view.mean {
			fitting++
		}
	}
	return 4*fitting > 3*len(views)
}
