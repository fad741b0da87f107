package mrcio

import (
	"errors"
	"math"
	"slices"
)

// fitFloat16 returns a gain, and a centre to subtract first, with which float16 keeps the differences among a volume's ordinary voxels.
// They are 1 and 0 wherever that will do. Float16 has 11 significant bits, and loses even those below 2⁻¹⁴.
func fitFloat16(volume *Volume, stats Stats) (gain, centre float64, err error) {
	const largest, smallPeak = 60000, 0.1
	const farFromZero = 32                            // in spreads: rounding then costs about 1% of one
	const smallSpread, leastSpread = 0x1p-14, 0x1p-19 // the second is 32 of the smallest steps
	median, spread := ordinaryValues(volume.Data)
	if math.Abs(median) > farFromZero*spread && spread > 0 {
		centre = median
	}
	peak := max(centre-stats.Min, stats.Max-centre)
	gain = 1
	if peak > largest || peak > 0 && peak < smallPeak {
		gain = math.Exp2(-math.Round(math.Log2(peak)))
	}
	if spread > 0 && spread*gain < smallSpread { // A few voxels dwarf the rest, which need all the range that there is.
		gain = math.Exp2(math.Floor(math.Log2(largest / peak)))
	}
	if spread > 0 && spread*gain < leastSpread {
		return 0, 0, errors.New("its extreme values dwarf the rest, which float16 would lose; choose float32, or crop the extremes away")
	}
	return gain, centre, nil
}

// ordinaryValues returns the median and the median deviation of a sample. Voxels that equal the one before are
// left out, since padding and masks have nothing to lose. Both are 0 for a constant volume.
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
