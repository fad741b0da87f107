package render

import (
	"math"
	"strconv"
)

// ScaleBar picks the longest round length within a limit.
func (g Grid) ScaleBar(limit float64) (length float64, label string) {
	decade := math.Pow(10, math.Floor(math.Log10(limit)))
	for _, digit := range []float64{1, 2, 5} {
		if digit == 1 || digit*decade <= limit {
			length = digit * decade
		}
	}
	return length, g.Length(length)
}

// Length words a distance in nm, or in pixels if the voxel size is unknown.
func (g Grid) Length(length float64) string {
	unit := " px"
	if g.Calibrated {
		length, unit = length/10, " nm"
	}
	if length >= 100 {
		return strconv.FormatFloat(length, 'f', 0, 64) + unit
	}
	return strconv.FormatFloat(length, 'g', 3, 64) + unit
}
