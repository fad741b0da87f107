package mrcio

import (
	"errors"
	"math"
	"slices"
)

// fitFloat16 returns a centre to subtract and a gain to apply, so that float16 keeps the differences among a volume's ordinary voxels.
// They are 0 and 1 if that is enough. Float16 has 11 significant bits, and fewer for values below 2⁻¹⁴.
func fitFloat16(volume *Volume, stats Stats) (gain, centre float64, err error) {
	const largest, smallPeak = 60000, 0.1
	const farFromZero = 32                            // a median of this many spreads makes rounding cost about 1% of a spread
	const smallSpread, leastSpread = 0x1p-14, 0x1p-19 // leastSpread is 32 of float16's smallest steps
	median, spread := ordinaryValues(volume.Data)
	if math.Abs(median) > farFromZero*spread && spread > 0 {
		centre = median
	}
	peak := max(centre-stats.Min, stats.Max-centre)
	gain = 1
	if peak > largest || peak > 0 && peak < smallPeak {
		gain = math.Exp2(-math.Round(math.Log2(peak)))
	}
	if spread > 0 && spread*gain < smallSpread { // A few voxels dwarf the rest, so use the whole range of float16.
		gain = math.Exp2(math.Floor(math.Log2(largest / peak)))
	}
	if spread > 0 && spread*gain < leastSpread {
		return 0, 0, errors.New("its extreme values dwarf the rest, which float16 would lose; choose float32, or crop the extremes away")
	}
	return gain, centre, nil
}

// ordinaryValues returns the median of a sample of the voxels, and their median absolute deviation. Both are 0 for a constant volume.
// It leaves out voxels that equal the one before, since padding and masks need no precision.
func ordinaryValues(data []float32) (median, spread float64) {
	const mostSamples = 1 << 18
	var values []float64
	for i := 1; i < len(data); i += len(data)/mostSamples | 1 {
		if data[i] != data[i-1] {
			values = append(values, float64(data[i]))
		}
	}
	if len(values) == 0 {
		return 0, 0
	}
	slices.Sort(values)
	median = values[len(values)/2]
	for i, value := range values {
		values[i] = math.Abs(value - median)
	}
	values = slices.DeleteFunc(values, func(deviation float64) bool { return deviation == 0 })
	if len(values) == 0 {
		return median, 0
	}
	slices.Sort(values)
	return median, values[len(values)/2]
}
