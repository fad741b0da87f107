package evidence

import (
	"fmt"
	"strings"
)

// Summary returns the findings of the run as lines for the user. [HeldOut.String] returns the line for held-out views.
func (e Evidence) Summary() (lines []string) {
	add := func(format string, items []string) {
		if len(items) > 0 {
			lines = append(lines, fmt.Sprintf(format, strings.Join(items, ", ")))
		}
	}
	if e.CTF != nil {
		lines = append(lines, e.CTF.String())
	}
	if slope := e.DefocusSlope(); slope != SlopeUnmeasured {
		lines = append(lines, slope.Verdict())
	}
	if e.BeadsErased {
		lines = append(lines, fmt.Sprintf("Gold was erased, %d voxels of it", e.BeadVoxels))
	}
	var occluded, factors []string
	for _, view := range e.Occluded {
		occluded = append(occluded, fmt.Sprintf("%.0f%% of view %d", 100*view.Share, view.View+1))
	}
	add("A grid bar or ice hides %s; those parts have no weight", occluded)
	if b := e.Background; b != nil {
		const notableShare = 0.1
		if b.OutsideShare > notableShare {
			lines = append(lines, fmt.Sprintf("Mass above or below the box gave %.0f%% of the views' coarse contrast, and was taken out",
				100*b.OutsideShare))
		}
		for _, view := range b.Factors {
			factors = append(factors, fmt.Sprintf("view %d by %.2f", view.View+1, view.Factor))
		}
	}
	add("Views of unusual contrast were scaled: %s", factors)
	add("The network did worse than a filter at %s cycles a voxel, so the result there is the filter's", e.scalesWhere(Scale.isFiltered))
	add("The network did worse than a filter at %s cycles a voxel, so the data were let back in there", e.scalesWhere(Scale.isCorrected))
	if e.Wedge != nil {
		lines = append(lines, e.Wedge.String())
	}
	return lines
}

func (s Scale) isFiltered() bool { return s.Network == 0 }

// isCorrected reports whether the data made up for much that the network failed to predict.
func (s Scale) isCorrected() bool {
	const notableShare = 0.25
	return s.Network > 0 && s.NetworkPredicts+notableShare < min(s.FilterPredicts, s.ResultPredicts)
}

// scalesWhere returns the ranges of frequency in which a condition holds. It returns none below the default
// strength, where the result holds some of the unfiltered data.
func (e Evidence) scalesWhere(holds func(Scale) bool) (runs []string) {
	const defaultStrength = 0.5
	if e.ScoredStrength != nil && *e.ScoredStrength < defaultStrength {
		return nil
	}
	from := 0.0
	for i, scale := range e.Scales {
		if !holds(scale) {
			from = scale.To
		} else if i == len(e.Scales)-1 || !holds(e.Scales[i+1]) {
			runs = append(runs, fmt.Sprintf("%g to %g", from, scale.To))
		}
	}
	return runs
}
