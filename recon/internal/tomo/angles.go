package tomo

import (
	"cmp"
	"math"
	"slices"
)

// sameAngle is the difference, in degrees, below which two views count as repeats of one angle.
const sameAngle = 0.1

// TiltRange is the span of directions that a series measures, in degrees.
type TiltRange struct{ Low, High float64 }

// ByAngle returns the indices of the views, from the lowest angle to the highest.
func ByAngle(angles []float64) []int {
	order := make([]int, len(angles))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(angles[a], angles[b]) })
	return order
}

// MeasuredRange returns the range that reaches half of the median step past the outermost views.
func MeasuredRange(angles []float64) TiltRange {
	if len(angles) == 0 {
		return TiltRange{}
	}
	groups := groupRepeats(angles)
	step := sameAngle
	if len(groups) > 1 {
		steps := make([]float64, len(groups)-1)
		for i := range steps {
			steps[i] = groups[i+1].angle - groups[i].angle
		}
		slices.Sort(steps)
		step = steps[(len(steps)-1)/2]
	}
	return TiltRange{slices.Min(angles) - step/2, slices.Max(angles) + step/2}
}

// weights returns each view's weight in a back-projection: the span of the directions that are nearest to it, in
// radians. The weights add up to the measured range, or to π if that is less.
func weights(angles []float64, measured TiltRange) []float64 {
	wraps := measured.High-measured.Low > 180
	if wraps { // Opposite views measure the same direction.
		angles = slices.Clone(angles)
		for i, angle := range angles {
			angles[i] = angle - 180*math.Floor(angle/180)
		}
	}
	groups := groupRepeats(angles)
	if wraps {
		seam := (groups[0].angle + groups[len(groups)-1].angle - 180) / 2
		measured = TiltRange{seam, seam + 180}
	}
	shares := make([]float64, len(angles))
	low := measured.Low
	for i, group := range groups {
		high := measured.High
		if i+1 < len(groups) {
			high = (group.angle + groups[i+1].angle) / 2
		}
		for _, view := range group.views {
			shares[view] = (high - low) / float64(len(group.views)) * math.Pi / 180
		}
		low = high
	}
	return shares
}

// repeats are the views at one angle.
type repeats struct {
	angle float64
	views []int
}

// groupRepeats returns the views grouped by angle, in rising order.
func groupRepeats(angles []float64) []repeats {
	var groups []repeats
	for _, view := range ByAngle(angles) {
		if len(groups) == 0 || angles[view]-groups[len(groups)-1].angle >= sameAngle {
			groups = append(groups, repeats{angle: angles[view]})
		}
		last := &groups[len(groups)-1]
		last.views = append(last.views, view)
	}
	return groups
}
