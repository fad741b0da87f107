package prepare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Level is how bright a view is.
type Level struct {
	Mean     float64
	Contrast float64 // the deviation of its coarse features, with little of the noise
}

// Levels measures each view.
func (r Runner) Levels(stack *mrcio.Volume) ([]Level, error) {
	const longest = 64 // pixels on a side of the binned views
	factor := min((max(stack.NX, stack.NY)+longest-1)/longest, stack.NX, stack.NY)
	levels := make([]Level, stack.NZ)
	return levels, r.each(stack.NZ, func(_, view int) error {
		small := imageops.ViewOf(stack, view).Binned(factor)
		mean, deviation := clippedMoments(small) // A few hot pixels mustn't hide that a view is bright.
		levels[view] = Level{mean, deviation}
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
func SignedOffset(header mrcio.Header, views []Findings, levels []Level, angles []float64) float64 {
	offset := spanOf(header, views) / 2
	if offset == 0 || AreBright(levels) || !DimWithTilt(WithOffset(levels, offset), angles) {
		return 0
	}
	return offset
}

// AreBright tells whether most views stand well above zero, as counts do. Ray sums
// of a positive density fall to nearly zero beside the specimen.
func AreBright(levels []Level) bool { return areAbove(levels, 2.5) }

// AreFaint tells bright views with as little contrast as a thin specimen gives its counts.
func AreFaint(levels []Level) bool { return areAbove(levels, 6) }

func areAbove(levels []Level, contrasts float64) bool {
	bright := 0
	for _, level := range levels {
		if level.Mean > contrasts*level.Contrast {
			bright++
		}
	}
	return 2*bright > len(levels)
}

// exposures gives the angles, in order, and the logarithms of the means of the views that aren't dark.
func exposures(levels []Level, angles []float64) (degrees, logs []float64) {
	dark := DarkViews(levels, angles)
	for _, view := range tomo.ByAngle(angles) {
		if math.Abs(angles[view]) < 80 && !slices.Contains(dark, view) {
			degrees, logs = append(degrees, angles[view]), append(logs, math.Log(levels[view].Mean))
		}
	}
	return degrees, logs
}

// dimming fits the logarithms to a slab's thickness along the beam, which is 1 / cos (θ - level).
func dimming(degrees, logs []float64, level float64) (slope, correlation float64, residuals []float64) {
	paths := make([]float64, len(degrees))
	for i, angle := range degrees {
		paths[i] = 1 / max(0.1, math.Cos((angle-level)*math.Pi/180))
	}
	offset, slope := stat.LinearRegression(paths, logs, nil, false)
	for i, path := range paths {
		residuals = append(residuals, logs[i]-offset-slope*path)
	}
	return slope, stat.Correlation(paths, logs, nil), residuals
}

// DimWithTilt tells whether the views darken as a slab's do, which may be level at another angle than 0.
func DimWithTilt(levels []Level, angles []float64) bool {
	const steepestLevel = 20
	degrees, logs := exposures(levels, angles)
	for level := -steepestLevel; level <= steepestLevel && len(logs) >= 5; level += 5 {
		slope, correlation, residuals := dimming(degrees, logs, float64(level))
		// An uneven exposure scatters the views about the curve, and a wrong curve leaves them on one side of it for long.
		isScatter := stat.Correlation(residuals[1:], residuals[:len(residuals)-1], nil) < 0.4
		deviations := correlation * math.Sqrt(float64(len(logs)-2)/(1-correlation*correlation))
		if slope < -0.03 && (correlation < -0.9 || isScatter && deviations < -4.5) {
			return true
		}
	}
	return false
}

// DimsBetter tells whether the views' brightness plainly suits some angles better than others.
func DimsBetter(levels []Level, angles, others []float64) bool {
	misfit := func(angles []float64) (sum float64, count int) {
		degrees, logs := exposures(levels, angles)
		_, _, residuals := dimming(degrees, logs, 0)
		return floats.Dot(residuals, residuals), len(logs)
	}
	if !DimWithTilt(levels, angles) {
		return false
	}
	ours, count := misfit(angles)
	theirs, _ := misfit(others)
	return theirs-ours > 9*ours/float64(count)
}

// Flicker tells whether brightness jumps from view to view, as an exposure does and no specimen's mass can.
func Flicker(levels []Level, angles []float64) bool {
	const leastViews, leastJump = 12, 0.01
	_, logs := exposures(levels, angles)
	if len(logs) < leastViews {
		return false
	}
	steps := floats.SubTo(make([]float64, len(logs)-1), logs[1:], logs[:len(logs)-1])
	var jumps, noise []float64
	for i := range steps[1:] {
		jumps = append(jumps, math.Abs(steps[i+1]-steps[i]))
	}
	for _, level := range levels {
		noise = append(noise, level.Contrast/level.Mean)
	}
	// The mean of a small view is uncertain by about a thirtieth of its contrast.
	return median(jumps) > max(leastJump, median(noise)/5) && stat.Correlation(steps[1:], steps[:len(steps)-1], nil) < -0.2
}

// DarkViews lists the views of counts that a grid bar or a closed valve darkened:
// far below the whole series, or below their neighbours in angle.
func DarkViews(levels []Level, angles []float64) []int {
	means := make([]float64, len(levels))
	for view, level := range levels {
		means[view] = level.Mean
	}
	usual, order := median(slices.Clone(means)), tomo.ByAngle(angles)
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

// RepeatedViews lists those that are copies of a neighbour in angle, in runs of three or more.
// A specimen that is its own mirror image may have two alike.
func RepeatedViews(stack *mrcio.Volume, angles []float64) []int {
	var repeated []int
	order, start := tomo.ByAngle(angles), 0
	for place := 1; place <= len(order); place++ {
		if place < len(order) && slices.Equal(stack.Section(order[place]), stack.Section(order[start])) {
			continue
		}
		if place-start > 2 {
			repeated = append(repeated, order[start:place]...)
		}
		start = place
	}
	return repeated
}

// Logarithm turns counts plus an offset into sums along rays, with a mean of 0
// in each view. Dense stays dark. A view whose mean isn't positive becomes blank.
func (r Runner) Logarithm(stack *mrcio.Volume, offset float64) error {
	return r.each(stack.NZ, func(_, view int) error {
		counts := imageops.ViewOf(stack, view)
		stats := counts.Volume().Stats()
		mean := stats.Mean + offset
		if mean <= 0 {
			clear(counts.Pixels)
			return nil
		}
		// Sparse counts hold zeros. Below a knee that rises with the noise, the
		// logarithm's tangent stands in for it.
		knee := min(max(2*stats.Deviation/mean, 1.0/16), 1)
		atKnee, sum := math.Log(knee), 0.0
		for i, value := range counts.Pixels {
			share := (float64(value) + offset) / mean
			logarithm := atKnee + share/knee - 1
			if share > knee {
				logarithm = math.Log(share)
			}
			counts.Pixels[i] = float32(logarithm)
			sum += logarithm
		}
		level := float32(sum / float64(len(counts.Pixels)))
		for i := range counts.Pixels {
			counts.Pixels[i] -= level
		}
		return nil
	})
}
