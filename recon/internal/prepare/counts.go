package prepare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// level holds a view's brightness and contrast.
type level struct {
	mean     float64
	contrast float64 // the deviation of its coarse features, with little of the noise
}

// levelsOf measures each view.
func levelsOf(stack *mrcio.Volume) []level {
	const longest = 64 // pixels on a side of the binned views
	factor := min((max(stack.NX, stack.NY)+longest-1)/longest, stack.NX, stack.NY)
	levels := make([]level, stack.NZ)
	for view := range levels {
		// Clipping keeps a few hot pixels from hiding that a view is bright.
		levels[view].mean, levels[view].contrast = clippedMoments(imageops.ViewOf(stack, view).Binned(factor))
	}
	return levels
}

// withOffset returns the levels that the views would have with an offset added to their values.
func withOffset(levels []level, offset float64) []level {
	raised := slices.Clone(levels)
	for view := range raised {
		raised[view].mean += offset
	}
	return raised
}

// signedOffset returns the amount that a program subtracted from counts to store them as signed integers, or 0.
func signedOffset(header mrcio.Header, views []findings, levels []level, angles []float64) float64 {
	offset := spanOf(header, views) / 2
	if offset == 0 || areBright(levels) || !dimWithTilt(withOffset(levels, offset), angles) {
		return 0
	}
	return offset
}

// areBright reports whether most views stand well above zero, as counts do.
// Ray sums of a positive density fall to nearly zero beside the specimen.
func areBright(levels []level) bool { return areAbove(levels, 2.5) }

// areFaint reports whether most views have as little contrast, for their brightness, as the counts of a thin specimen.
func areFaint(levels []level) bool { return areAbove(levels, 6) }

func areAbove(levels []level, contrasts float64) bool {
	above := discover.ViewsWhere(len(levels), func(view int) bool { return levels[view].mean > contrasts*levels[view].contrast })
	return 2*len(above) > len(levels)
}

// exposures returns the angles of the views that aren't dark, in rising order, and the logarithms of those views' means.
func exposures(levels []level, angles []float64) (degrees, logs []float64) {
	dark := darkViews(levels, angles)
	for _, view := range tomo.ByAngle(angles) {
		if math.Abs(angles[view]) < 80 && !slices.Contains(dark, view) {
			degrees = append(degrees, angles[view])
			logs = append(logs, math.Log(levels[view].mean))
		}
	}
	return degrees, logs
}

// dimming fits the logarithms of the views' means to a slab's thickness along the beam, which is 1 / cos (θ - levelAt).
func dimming(degrees, logs []float64, levelAt float64) (slope, correlation float64, residuals []float64) {
	paths := make([]float64, len(degrees))
	for i, angle := range degrees {
		paths[i] = 1 / max(0.1, math.Cos((angle-levelAt)*math.Pi/180))
	}
	offset, slope := stat.LinearRegression(paths, logs, nil, false)
	for i, path := range paths {
		residuals = append(residuals, logs[i]-offset-slope*path)
	}
	return slope, stat.Correlation(paths, logs, nil), residuals
}

// dimWithTilt reports whether the views darken with tilt as a slab's do. The slab may be level at another angle than 0°.
func dimWithTilt(levels []level, angles []float64) bool {
	const steepestLevel = 20
	degrees, logs := exposures(levels, angles)
	for levelAt := -steepestLevel; levelAt <= steepestLevel && len(logs) >= 5; levelAt += 5 {
		slope, correlation, residuals := dimming(degrees, logs, float64(levelAt))
		// An uneven exposure scatters the views about the curve, whereas a wrong curve leaves long runs of them on one side.
		isScatter := stat.Correlation(residuals[1:], residuals[:len(residuals)-1], nil) < 0.4
		deviations := correlation * math.Sqrt(float64(len(logs)-2)/(1-correlation*correlation))
		if slope < -0.03 && (correlation < -0.9 || isScatter && deviations < -4.5) {
			return true
		}
	}
	return false
}

// dimsBetter reports whether the views' brightness plainly suits the first list of angles better than the second.
func dimsBetter(levels []level, angles, others []float64) bool {
	misfit := func(angles []float64) (sum float64, count int) {
		degrees, logs := exposures(levels, angles)
		_, _, residuals := dimming(degrees, logs, 0)
		return floats.Dot(residuals, residuals), len(logs)
	}
	if !dimWithTilt(levels, angles) {
		return false
	}
	ours, count := misfit(angles)
	theirs, _ := misfit(others)
	return theirs-ours > 9*ours/float64(count)
}

// flicker reports whether brightness jumps from view to view, as an exposure can and a specimen's mass can't.
func flicker(levels []level, angles []float64) bool {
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
		noise = append(noise, level.contrast/level.mean)
	}
	// The mean of a small view is uncertain by about a thirtieth of its contrast.
	return median(jumps) > max(leastJump, median(noise)/5) && stat.Correlation(steps[1:], steps[:len(steps)-1], nil) < -0.2
}

// darkViews returns the views of counts that a grid bar or a closed valve darkened.
// Their means lie far below that of the whole series, or well below those of their neighbours in angle.
func darkViews(levels []level, angles []float64) []int {
	means := make([]float64, len(levels))
	for view, level := range levels {
		means[view] = level.mean
	}
	usual := median(slices.Clone(means))
	order := tomo.ByAngle(angles)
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

// repeatedViews returns the views that are copies of a neighbour in angle, in runs of three or more.
// A run of two doesn't count, because a specimen that is its own mirror image may give two equal views.
func repeatedViews(stack *mrcio.Volume, angles []float64) []int {
	var repeated []int
	order := tomo.ByAngle(angles)
	start := 0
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
// in each view. Dense matter stays dark. A view whose mean isn't positive becomes blank.
func (r Runner) Logarithm(stack *mrcio.Volume, offset float64) error {
	return r.each(stack.NZ, func(_, view int) {
		counts := imageops.ViewOf(stack, view)
		stats := counts.Volume().Stats()
		mean := stats.Mean + offset
		if mean <= 0 {
			clear(counts.Pixels)
			return
		}
		// Sparse counts hold zeros. Below a knee that rises with the noise, the
		// logarithm is replaced by its tangent.
		knee := min(max(2*stats.Deviation/mean, 1.0/16), 1)
		atKnee := math.Log(knee)
		sum := 0.0
		for i, value := range counts.Pixels {
			share := (float64(value) + offset) / mean
			logarithm := atKnee + share/knee - 1
			if share > knee {
				logarithm = math.Log(share)
			}
			counts.Pixels[i] = float32(logarithm)
			sum += logarithm
		}
		meanLogarithm := float32(sum / float64(len(counts.Pixels)))
		for i := range counts.Pixels {
			counts.Pixels[i] -= meanLogarithm
		}
	})
}
