package render

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Contrast maps values to shades.
type Contrast struct {
	Black, White float64
	Invert       bool
	Gamma        float64 // the power to which a shade from 0 to 1 is raised; 0 counts as 1
}

// Level returns a value's shade, from 0 to 255.
func (c Contrast) Level(value float64) uint8 { return uint8(c.shader(255).level(float32(value))) }

// shader maps a value to a level from 0 to top.
type shader struct{ origin, gain, top, gamma float32 }

func (c Contrast) shader(top float32) shader {
	if c.Invert {
		c.Black, c.White = c.White, c.Black
	}
	return shader{origin: float32(c.Black), gain: float32(float64(top) / (c.White - c.Black)), top: top, gamma: float32(c.Gamma)}
}

func (s shader) level(value float32) int {
	level := (value - s.origin) * s.gain
	if level >= s.top {
		return int(s.top)
	}
	if level > 0 {
		if s.gamma != 0 {
			level = s.top * float32(math.Pow(float64(level/s.top), float64(s.gamma)))
		}
		return int(level + 0.5)
	}
	return 0 // NaN also ends up here.
}

// Histogram describes the bulk of some values.
type Histogram struct {
	Low, High float64 // the range that Counts covers: Auto's limits, with a margin
	Counts    [96]int
	Median    float64
	Auto      Contrast // limits that a few gold beads or hot pixels don't move
}

const (
	histogramSamples = 1 << 16
	clippedShare     = 0.003 // the share of the values that is clipped at each end
)

// sortedSample returns a fixed random sample of the finite values.
func sortedSample(values []float32) []float32 {
	sample := make([]float32, 0, histogramSamples)
	for _, index := range sampleIndices(len(values)) {
		if value := values[index]; value-value == 0 {
			sample = append(sample, value)
		}
	}
	slices.Sort(sample)
	return sample
}

// sampleIndices returns the indices of a fixed sample of so many values. It is random, since a regular stride
// could fall on one column of a volume.
func sampleIndices(count int) []int {
	random := rand.New(rand.NewPCG(1, 1))
	indices := make([]int, min(count, histogramSamples))
	for i := range indices {
		indices[i] = i
		if count > histogramSamples {
			indices[i] = random.IntN(count)
		}
	}
	return indices
}

// NewHistogram measures a sample of the finite values.
func NewHistogram(values []float32) *Histogram {
	sample := sortedSample(values)
	histogram := &Histogram{Auto: robustLimits(sample)}
	if len(sample) > 0 {
		histogram.Median = float64(sample[len(sample)/2])
	}
	margin := (histogram.Auto.White - histogram.Auto.Black) / 2
	histogram.Low, histogram.High = histogram.Auto.Black-margin, histogram.Auto.White+margin
	bins := float64(len(histogram.Counts))
	for _, value := range sample {
		if bin := (float64(value) - histogram.Low) / (histogram.High - histogram.Low) * bins; bin >= 0 && bin < bins {
			histogram.Counts[int(bin)]++
		}
	}
	return histogram
}

func robustLimits(sorted []float32) Contrast {
	if len(sorted) == 0 {
		return Contrast{White: 1}
	}
	// A sparse mask is constant between the usual quantiles, so try its extremes next.
	for _, clipped := range []int{int(clippedShare * float64(len(sorted))), 0} {
		if black, white := sorted[clipped], sorted[len(sorted)-1-clipped]; black < white {
			return Contrast{Black: float64(black), White: float64(white)}
		}
	}
	constant := float64(sorted[0])
	spread := max(math.Abs(constant), 1)
	return Contrast{Black: constant - spread, White: constant + spread}
}
