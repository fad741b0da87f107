package batch

import (
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/recon/evidence"
)

// Slope returns the way in which the defocus slopes across the item's views. It is unmeasured unless the item is done.
func (item Item) Slope() evidence.DefocusSlope {
	if item.Status != Done || item.stored.Made == nil {
		return evidence.SlopeUnmeasured
	}
	return item.stored.Made.Slope
}

// Slopes counts the series of a batch by the slope of their defocus.
type Slopes map[evidence.DefocusSlope]int

// SlopesOf counts the items by their slopes.
func SlopesOf(items []Item) Slopes {
	slopes := Slopes{}
	for _, item := range items {
		slopes[item.Slope()]++
	}
	return slopes
}

// Odd reports whether a series with this slope is in the minority. In a tie, both slopes count as odd.
func (s Slopes) Odd(slope evidence.DefocusSlope) bool {
	return slope.IsClear() && 2*s[slope] <= s[evidence.SlopeUsual]+s[evidence.SlopeReversed]
}

// Warnings returns an item's warnings, after that of [Slopes.Difference] if there is one.
func (s Slopes) Warnings(item Item) []string {
	if odd := s.Difference(item); odd != "" {
		return slices.Insert(slices.Clone(item.Warnings), 0, odd)
	}
	return item.Warnings
}

// Difference returns a warning if the item's slope is in the minority, and otherwise "".
func (s Slopes) Difference(item Item) string {
	slope := item.Slope()
	if !s.Odd(slope) {
		return ""
	}
	measured := s[evidence.SlopeUsual] + s[evidence.SlopeReversed]
	return fmt.Sprintf("its defocus slopes the other way from %d of the %d series with a clear slope, so if one microscope recorded "+
		"them all, its tomogram has the other hand; check its tilt axis and the sign of its angles, or flip them",
		measured-s[slope], measured)
}

// Summary returns the verdict on the hand of the majority of the series, or "" if no Thon rings were fitted.
func (s Slopes) Summary() string {
	fitted := s[evidence.SlopeUsual] + s[evidence.SlopeReversed] + s[evidence.SlopeUnclear]
	for _, slope := range []evidence.DefocusSlope{evidence.SlopeUsual, evidence.SlopeReversed, evidence.SlopeUnclear} {
		if s[slope] > 0 && !s.Odd(slope) {
			return fmt.Sprintf("For %d of the %d series whose rings were fitted: %s", s[slope], fitted, slope.Verdict())
		}
	}
	return ""
}
