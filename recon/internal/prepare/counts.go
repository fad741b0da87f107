package prepare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
)

// Level is how bright a view is.
type Level struct {
	Mean     float64
	Contrast float64 // the deviation of its coarse features, with little of the noise
	Blank    bool    // all pixels are equal
}

// Levels measures each view.
func (r Runner) Levels(stack *mrcio.Volume) ([]Level, error) {
	levels := make([]Level, stack.NZ)
	return levels, r.each(stack.NZ, func(_, view int) error {
		full := viewOf(stack, view)
		small, _ := full.shrink(64)
		stats := small.stats()
		differs := func(value float32) bool { return value != full.pixels[0] }
		levels[view] = Level{stats.Mean, stats.Deviation, !slices.ContainsFunc(full.pixels, differs)}
		return nil
	})
}

// WithOffset gives the levels that the views would have with an offset added to their values.
func WithOffset(levels []Level, offset float64) []Level {
	raised := slices.Clone(levels)
	for view := range raised {
		raised[view].Mean += offset
	}
	return raised
}

// SignedOffset is what a program took from counts to store them as signed integers, or 0.
func SignedOffset(header mrcio.Header, levels []Level, angles []float64) float64 {
	offset := map[int]float64{0: 1 << 7, 1: 1 << 15}[header.Mode]
	if header.UnsignedBytes || AreBright(levels) || !DimWithTilt(WithOffset(levels, offset), angles) {
		return 0
	}
	return offset
}

// AreBright tells whether most views stand well above zero, as counts do. Ray sums
// of a positive density fall to nearly zero beside the specimen.
func AreBright(levels []Level) bool {
	bright := 0
	for _, level := range levels {
		if level.Mean > 2.5*level.Contrast {
			bright++
		}
	}
	return 2*bright > len(levels)
}

// DimWithTilt tells whether the views darken as a slab's do, whose thickness along
// the beam is 1 / cos θ.
func DimWithTilt(levels []Level, angles []float64) bool {
	dark := DarkViews(levels, angles)
	var paths, logs []float64
	for view, level := range levels {
		if math.Abs(angles[view]) < 80 && !slices.Contains(dark, view) {
			paths, logs = append(paths, 1/math.Cos(angles[view]*math.Pi/180)), append(logs, math.Log(level.Mean))
		}
	}
	if len(paths) < 5 {
		return false
	}
	_, slope := stat.LinearRegression(paths, logs, nil, false)
	return slope < -0.03 && stat.Correlation(paths, logs, nil) < -0.9
}

// DarkViews lists the views of counts that a grid bar or a closed valve darkened:
// far below the whole series, or below their neighbours in angle.
func DarkViews(levels []Level, angles []float64) []int {
	means := make([]float64, len(levels))
	for view, level := range levels {
		means[view] = level.Mean
	}
	usual, order := median(slices.Clone(means)), byAngle(angles)
	var dark []int
	for place, view := range order {
		const window = 7
		start := max(0, min(place-window/2, len(order)-window))
		var near []float64
		for _, other := range order[start:min(start+window, len(order))] {
			near = append(near, means[other])
		}
		if means[view] <= max(0, 0.15*usual, 0.35*median(near)) {
			dark = append(dark, view)
		}
	}
	slices.Sort(dark)
	return dark
}

// byAngle lists the views from the lowest angle to the highest.
func byAngle(angles []float64) []int {
	order := make([]int, len(angles))
	for view := range order {
		order[view] = view
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(angles[a], angles[b]) })
	return order
}

// Logarithm turns counts plus an offset into sums along rays, with a mean of 0
// in each view. Dense stays dark. A view whose mean isn't positive becomes blank.
func (r Runner) Logarithm(stack *mrcio.Volume, offset float64) error {
	return r.each(stack.NZ, func(_, view int) error {
		counts := viewOf(stack, view)
		stats := counts.stats()
		mean := stats.Mean + offset
		if mean <= 0 {
			clear(counts.pixels)
			return nil
		}
		// Sparse counts hold zeros. Below a knee that rises with the noise, the
		// logarithm's tangent stands in for it.
		knee := min(max(2*stats.Deviation/mean, 1.0/16), 1)
		atKnee, sum := math.Log(knee), 0.0
		for i, value := range counts.pixels {
			share := (float64(value) + offset) / mean
			logarithm := atKnee + share/knee - 1
			if share > knee {
				logarithm = math.Log(share)
			}
			counts.pixels[i] = float32(logarithm)
			sum += logarithm
		}
		level := float32(sum / float64(len(counts.pixels)))
		for i := range counts.pixels {
			counts.pixels[i] -= level
		}
		return nil
	})
}
