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

// chooseDoses returns each view's accumulated dose in e/Å² and the file that gives it, if dose weighting is asked for.
func chooseDoses(s *Series, report *Report) (doses []float64, path string, err error) {
	if !s.Options.WeightsByDose() {
		return nil, "", nil
	}
	prior, own, path, err := findDoses(s, report)
	floats.Add(prior, own)
	return prior, path, err
}

// PriorDoses returns the dose before each view in e/Å², or nil if the files and the options don't give it.
func (s *Series) PriorDoses() []float64 {
	prior, _, _, _ := findDoses(s, &Report{})
	return prior
}

// findDoses returns the dose before each view and the view's own dose, in e/Å², and the file that gives them.
func findDoses(s *Series, report *Report) (prior, own []float64, path string, err error) {
	stack := s.Files.Stack
	path, tilts := findExposures(&s.Metadata)
	taken := "the doses and their order"
	if s.Options.DosePerView > 0 {
		tilts = withDose(tilts, s.Options.DosePerView)
		taken = "the order of acquisition"
	}
	const needsOrder = "dose weighting needs the order of acquisition"
	switch {
	case s.PixelSize == 0:
		return nil, nil, "", fmt.Errorf("%s: dose weighting needs the pixel size, which is unknown; give it (--pixel-size)", stack)
	case tilts.Order == nil && s.Mdoc != nil && s.Mdoc.WhyNoOrder != "":
		return nil, nil, "", fmt.Errorf("%s: %s, and %s; correct that, or give AreTomo's _TLT.txt",
			s.Files.Mdoc, needsOrder, s.Mdoc.WhyNoOrder)
	case tilts.Order == nil && s.Files.Mdoc != "":
		return nil, nil, "", fmt.Errorf("%s: %s, and this file is damaged or has no DateTime; give a whole .mdoc, or AreTomo's _TLT.txt",
			s.Files.Mdoc, needsOrder)
	case tilts.Order == nil:
		return nil, nil, "", fmt.Errorf("%s: %s; give an .mdoc with DateTime, or AreTomo's _TLT.txt", stack, needsOrder)
	case tilts.Doses == nil && tilts.PriorDoses == nil:
		return nil, nil, "", fmt.Errorf("%s: %w, and dose weighting needs it", path, ErrNoDose)
	case tilts.Doses == nil:
		tilts.Doses = slices.Repeat([]float64{usualStep(tilts.PriorDoses)}, len(tilts.Angles))
	}
	if tilts.PriorDoses == nil {
		tilts.PriorDoses = differences(accumulatedDoses(tilts.Doses, tilts.Order), tilts.Doses)
	}
	// The stack may have been sorted or thinned since, so views are matched by angle. Other sources come first, because
	// they may hold the stage's angles where the chosen one holds refined ones.
	for _, source := range slices.Concat(s.OtherAngles, []AngleSource{{Angles: s.StoredAngles}}) {
		if source.Path == path || !AnglesAgree(source.Angles, s.StoredAngles) {
			continue
		}
		for _, entry := range matchExposures(source.Angles, tilts) {
			prior = append(prior, tilts.PriorDoses[entry])
			own = append(own, tilts.Doses[entry])
		}
		if prior != nil {
			report.Took(path, "%s", taken)
			return prior, own, path, nil
		}
	}
	return nil, nil, "", fmt.Errorf("%s: its %d tilts can't be matched with the %d views of %s, so their doses are unknown; "+
		"give the whole file of this series, or the stack's .rawtlt", path, len(tilts.Angles), s.Header.NZ, stack)
}

// withDose returns the tilts with the same dose for every view, including any view that the list lacks.
func withDose(tilts mrcio.Tilts, dose float64) mrcio.Tilts {
	if tilts.PriorDoses != nil && tilts.Doses != nil && slices.Max(tilts.Doses) > 1.01*slices.Min(tilts.Doses) {
		tilts.PriorDoses = nil // With uneven doses, the prior doses don't tell how many views are missing.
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

// usualStep returns the median gap between two or more values, once they are sorted.
func usualStep(values []float64) float64 {
	sorted := Sorted(values)
	steps := Sorted(differences(sorted[1:], sorted[:len(sorted)-1]))
	return steps[len(steps)/2]
}

// findExposures returns the sidecar that best gives the order of acquisition and the doses.
func findExposures(m *Metadata) (path string, best mrcio.Tilts) {
	if m.Project != nil {
		path, best = m.Project.Path, m.Project.Tilts
	}
	if m.Mdoc != nil {
		path, best = m.Files.Mdoc, m.Mdoc.Tilts
	}
	for _, list := range slices.Concat([]string{m.Options.AnglesPath}, m.Files.Angles) {
		// A list whose second column only counts its rows has no doses.
		if tilts, err := mrcio.ReadTilts(list); err == nil && tilts.Doses != nil && (best.Order == nil || best.Doses == nil) {
			path, best = list, tilts
		}
	}
	return path, best
}

// matchExposures returns each view's own entry in a list of tilts, or nil if they can't be matched. The angles may have an offset.
func matchExposures(angles []float64, tilts mrcio.Tilts) []int {
	switch {
	case len(tilts.Angles) < len(angles), len(tilts.Angles) == len(angles) && !AnglesAgree(Sorted(angles), Sorted(tilts.Angles)):
		return nil
	case len(tilts.Angles) == len(angles):
		gaps := differences(angles, tilts.Angles)
		isSameOrder := slices.Max(gaps)-slices.Min(gaps) < 1
		entries := make([]int, len(angles))
		sortedTilts := tomo.ByAngle(tilts.Angles) // Sorting keeps the order of two views at one angle.
		for rank, view := range tomo.ByAngle(angles) {
			entries[view] = sortedTilts[rank]
			if isSameOrder {
				entries[view] = view
			}
		}
		return entries
	}
	// With views removed, an evenly spaced series fits at several offsets. A fit is sure only if it needs no offset, or is the only one.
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

// matchWithin matches each view with an entry whose angle plus the offset lies within the tolerance, or returns nil.
// If a tilt was taken twice, it matches the later exposure, because that is the one that people keep.
func matchWithin(angles []float64, tilts mrcio.Tilts, offset, tolerance float64) []int {
	entries := make([]int, len(angles))
	free := tomo.ByAngle(tilts.Angles)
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

// accumulatedDoses returns the dose at the end of each view, from each view's own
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
