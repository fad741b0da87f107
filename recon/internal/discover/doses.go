package discover

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// chooseDoses finds each view's accumulated dose, if dose weighting is asked for.
func (s *Series) chooseDoses() error {
	if !s.Options.WeightsByDose() {
		return nil
	}
	stack := s.Files.Stack
	if s.PixelSize == 0 {
		return fmt.Errorf("%s: dose weighting needs the pixel size, which is unknown; give it", stack)
	}
	path, tilts := s.findExposures()
	if s.Options.DosePerView > 0 {
		tilts = withDose(tilts, s.Options.DosePerView)
	}
	switch {
	case tilts.Order == nil && s.Mdoc != nil && s.Mdoc.WhyNoOrder != "":
		return fmt.Errorf("%s: dose weighting needs the order of acquisition, and %s; correct that, or give AreTomo's _TLT.txt",
			s.Files.Mdoc, s.Mdoc.WhyNoOrder)
	case tilts.Order == nil && s.Files.Mdoc != "":
		return fmt.Errorf("%s: dose weighting needs the order of acquisition, and this file is damaged or has no DateTime; "+
			"give a whole .mdoc, or AreTomo's _TLT.txt", s.Files.Mdoc)
	case tilts.Order == nil:
		return fmt.Errorf("%s: dose weighting needs the order of acquisition; give an .mdoc with DateTime, or AreTomo's _TLT.txt", stack)
	case tilts.Doses == nil && tilts.PriorDoses == nil:
		return fmt.Errorf("%s: %w, and dose weighting needs it", path, ErrNoDose)
	case tilts.Doses == nil:
		tilts.Doses = slices.Repeat([]float64{usualStep(tilts.PriorDoses)}, len(tilts.Angles))
	}
	accumulated := accumulatedDoses(tilts.Doses, tilts.Order)
	if tilts.PriorDoses != nil {
		floats.AddTo(accumulated, tilts.PriorDoses, tilts.Doses)
	}
	// The stack may have been sorted or thinned since, so views are matched by their angles, the stage's if they are known.
	var entries []int
	for _, source := range append(s.otherAngles(), AngleSource{Angles: s.listed}) {
		if entries == nil && source.Path != path && anglesAgree(source.Angles, s.listed) {
			entries = matchExposures(source.Angles, tilts)
		}
	}
	if entries == nil {
		return fmt.Errorf("%s: its %d tilts can't be matched with the %d views of %s, so their doses are unknown; give the whole file of this series, or the stack's .rawtlt",
			path, len(tilts.Angles), len(s.listed), stack)
	}
	for _, entry := range entries {
		s.Doses = append(s.Doses, accumulated[entry])
	}
	s.DosesPath = path
	if s.Options.DosePerView > 0 {
		s.Took(path, "the order of acquisition")
	} else {
		s.Took(path, "the doses and their order")
	}
	return nil
}

// withDose gives each view the same dose, those that the list lacks included.
func withDose(tilts mrcio.Tilts, dose float64) mrcio.Tilts {
	if tilts.PriorDoses != nil && tilts.Doses != nil && slices.Max(tilts.Doses) > 1.01*slices.Min(tilts.Doses) {
		tilts.PriorDoses = nil // Uneven doses can't count the missing views.
	}
	if prior := tilts.PriorDoses; prior != nil {
		step := usualStep(prior)
		if tilts.Doses != nil {
			step = stat.Mean(tilts.Doses, nil)
		}
		tilts.PriorDoses = floats.ScaleTo(make([]float64, len(prior)), dose/step, prior)
	}
	tilts.Doses = slices.Repeat([]float64{dose}, len(tilts.Angles))
	return tilts
}

// usualStep is the median gap between two or more values, once they are sorted.
func usualStep(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	steps := floats.SubTo(make([]float64, len(sorted)-1), sorted[1:], sorted[:len(sorted)-1])
	slices.Sort(steps)
	return steps[len(steps)/2]
}

// findExposures returns the sidecar that knows most of the order and the doses.
func (s *Series) findExposures() (path string, best mrcio.Tilts) {
	if s.Mdoc != nil {
		path, best = s.Files.Mdoc, s.Mdoc.Tilts
	}
	for _, list := range slices.Concat([]string{s.Options.AnglesPath}, s.Files.Angles) {
		// A list whose second column only counts its rows has no doses.
		if tilts, err := mrcio.ReadTilts(list); err == nil && tilts.Doses != nil && (best.Order == nil || best.Doses == nil) {
			path, best = list, tilts
		}
	}
	return path, best
}

// matchExposures gives each view an entry of its own in a list of tilts, or returns nil. The views' angles may have an offset.
func matchExposures(angles []float64, tilts mrcio.Tilts) []int {
	switch {
	case len(tilts.Angles) < len(angles):
		return nil
	case len(tilts.Angles) == len(angles):
		// Sorting keeps the order of two views at one angle.
		entries, sortedTilts := make([]int, len(angles)), tomo.ByAngle(tilts.Angles)
		for rank, view := range tomo.ByAngle(angles) {
			entries[view] = sortedTilts[rank]
		}
		if isOffset(angles, tilts.Angles) {
			for view := range entries {
				entries[view] = view
			}
		}
		if !anglesAgree(sortedAngles(angles), sortedAngles(tilts.Angles)) {
			return nil
		}
		return entries
	}
	// With views removed, a regular series fits at each whole step of offset. Only no offset, or a lone fit, is sure.
	tolerance := usualStep(angles) / 3
	var fits [][]int
	for _, first := range tilts.Angles {
		offset := angles[0] - first
		entries := matchWithin(angles, tilts, offset, tolerance)
		if entries != nil && math.Abs(offset) <= tolerance {
			return entries
		}
		if entries != nil && !slices.ContainsFunc(fits, func(fit []int) bool { return slices.Equal(fit, entries) }) {
			fits = append(fits, entries)
		}
	}
	if len(fits) == 1 {
		return fits[0]
	}
	return nil
}

// isOffset tells two lists that differ by one offset, to within a degree.
func isOffset(a, b []float64) bool {
	gaps := floats.SubTo(make([]float64, len(a)), a, b)
	return slices.Max(gaps)-slices.Min(gaps) < 1
}

// matchWithin takes, of a tilt that was taken twice, the later exposure: that is the one which is kept.
func matchWithin(angles []float64, tilts mrcio.Tilts, offset, tolerance float64) []int {
	entries, free := make([]int, len(angles)), tomo.ByAngle(tilts.Angles)
	slices.SortFunc(free, func(a, b int) int { return cmp.Compare(tilts.Order[b], tilts.Order[a]) })
	for view, angle := range slices.Backward(angles) {
		at := slices.IndexFunc(free, func(entry int) bool { return math.Abs(tilts.Angles[entry]+offset-angle) <= tolerance })
		if at < 0 {
			return nil
		}
		entries[view] = free[at]
		free = slices.Delete(free, at, at+1)
	}
	return entries
}

// accumulatedDoses gives the dose at the end of each view, from each view's own
// dose and its place in the acquisition.
func accumulatedDoses(doses []float64, order []int) []float64 {
	totals := make([]float64, len(doses))
	for view := range totals {
		for other, dose := range doses {
			if order[other] <= order[view] {
				totals[view] += dose
			}
		}
	}
	return totals
}
