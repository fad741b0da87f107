package batch

import (
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/recon/evidence"
)

// Slope is the verdict of the item's Thon rings on its tomogram. It is unmeasured unless the item is done.
func (item Item) Slope() evidence.DefocusSlope {
	if item.Status != Done || item.stored.Made == nil {
		return evidence.SlopeUnmeasured
	}
	return item.stored.Made.Slope
}

// Slopes counts the series of a batch by the slope of their defocus.
type Slopes map[evidence.DefocusSlope]int

// SlopesOf counts some items.
func SlopesOf(items []Item) Slopes {
	slopes := Slopes{}
	for _, item := range items {
		slopes[item.Slope()]++
	}
	return slopes
}

// Odd reports whether a series with this slope differs from the rest. If as many slope each way, all of those do.
func (s Slopes) Odd(slope evidence.DefocusSlope) bool {
	return slope.IsClear() && 2*s[slope] <= s[evidence.SlopeUsual]+s[evidence.SlopeReversed]
}

// Warnings lists an item's own warnings, and before them that it differs from the rest, if it does.
func (s Slopes) Warnings(item Item) []string {
	if odd := s.Difference(item); odd != "" {
		return slices.Insert(slices.Clone(item.Warnings), 0, odd)
	}
	return item.Warnings
}

// Difference says that an item differs from the rest, or is empty.
func (s Slopes) Difference(item Item) string {
	slope := item.Slope()
	if !s.Odd(slope) {
		return ""
	}
	measured := s[evidence.SlopeUsual] + s[evidence.SlopeReversed]
	return fmt.Sprintf("its defocus slopes the other way from %d of the %d series with a clear slope, so if one microscope recorded "+
		"them all, its tomogram has the other hand; check its tilt axis and the sign of its angles, or flip them", measured-s[slope], measured)
}

// Summary is the verdict on all the series but the odd ones. It is empty if no rings were fitted.
func (s Slopes) Summary() string {
	fitted := s[evidence.SlopeUsual] + s[evidence.SlopeReversed] + s[evidence.SlopeUnclear]
	for _, slope := range []evidence.DefocusSlope{evidence.SlopeUsual, evidence.SlopeReversed, evidence.SlopeUnclear} {
		if s[slope] > 0 && !s.Odd(slope) {
			return fmt.Sprintf("For %d of the %d series whose rings were fitted: %s", s[slope], fitted, slope.Verdict())
		}
	}
	return ""
}
