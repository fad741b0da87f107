package mrcio

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// angleTolerance is how far refinement moves a tilt angle, in degrees.
const angleTolerance = 1.0

// ForViews gives each view of a stack its defocus. Views between two rows are interpolated, and those beyond take the nearest.
//
// The hand is 1 if the defocus rises with u tan θ at these angles, as IMOD has it, and -1 if IMOD needed them negated.
// It is 0 for a table, since CTFFIND4 has none, and what AreTomo3's column means depends on its version.
func (f *DefocusFile) ForViews(angles []float64) (defoci []Defocus, hand int, err error) {
	numbers := make([]float64, len(angles))
	for view := range numbers {
		numbers[view] = float64(view + 1)
	}
	byNumber := func(shift int) []Defocus {
		return interpolateRows(f.Rows, numbers, func(row DefocusRow) float64 { return float64((row.First+row.Last)/2 + shift) })
	}
	if f.IMODVersion == 0 {
		if f.sections != len(angles) {
			return nil, 0, fmt.Errorf("it has %d rows for %d views, and no angles to match them by; give the table that was made from this stack", f.sections, len(angles))
		}
		return byNumber(0), 0, nil
	}
	shifts := []int{0}
	if f.IMODVersion == 1 { // Its view numbers can be low by 1.
		shifts = []int{0, 1}
	}
	// Levelling adds an offset to the angles. That looks like a shift of the views, unless the rows span the stack.
	spans := f.Rows[0].First <= 1 && f.Rows[len(f.Rows)-1].Last == len(angles)
	for _, mayBeOffset := range []bool{false, spans} {
		for _, hand := range []int{1, -1} {
			for _, shift := range shifts {
				if f.agrees(angles, hand, shift, mayBeOffset) {
					return byNumber(shift), hand, nil
				}
			}
		}
	}
	// The stack was sorted or thinned since.
	middle := func(row DefocusRow) float64 { return (row.Angles[0] + row.Angles[1]) / 2 }
	strangers := slices.DeleteFunc(slices.Clone(f.Rows), func(row DefocusRow) bool {
		return slices.ContainsFunc(angles, func(angle float64) bool {
			return math.Abs(angle-middle(row)) <= math.Abs(row.Angles[1]-row.Angles[0])/2+angleTolerance
		})
	})
	if 4*len(strangers) > len(f.Rows) {
		return nil, 0, fmt.Errorf("it speaks of view %d at %.1f°, and of %d more rows that fit none of the %d views; give the defocus file of this stack",
			strangers[0].First, middle(strangers[0]), len(strangers)-1, len(angles))
	}
	return interpolateRows(f.Rows, angles, middle), 1, nil
}

// agrees tells whether each row's angles are those of the views that it names.
func (f *DefocusFile) agrees(angles []float64, hand, shift int, mayBeOffset bool) bool {
	var misses []float64
	for _, row := range f.Rows {
		if row.First+shift < 1 || row.Last+shift > len(angles) {
			return false
		}
		misses = append(misses, (row.Angles[0]+row.Angles[1]-float64(hand)*(angles[row.First+shift-1]+angles[row.Last+shift-1]))/2)
	}
	if mayBeOffset {
		return slices.Max(misses)-slices.Min(misses) <= 2*angleTolerance
	}
	return max(slices.Max(misses), -slices.Min(misses)) <= angleTolerance
}

// interpolateRows gives the defocus at some places, from rows that each have one. All but the mean come from the nearer row.
func interpolateRows(rows []DefocusRow, places []float64, placeOf func(DefocusRow) float64) []Defocus {
	rows = slices.SortedStableFunc(slices.Values(rows), func(a, b DefocusRow) int { return cmp.Compare(placeOf(a), placeOf(b)) })
	defoci := make([]Defocus, len(places))
	for i, place := range places {
		next, _ := slices.BinarySearchFunc(rows, place, func(row DefocusRow, place float64) int { return cmp.Compare(placeOf(row), place) })
		below, above := rows[max(next-1, 0)], rows[min(next, len(rows)-1)]
		share := 0.0
		if span := placeOf(above) - placeOf(below); span > 0 {
			share = (place - placeOf(below)) / span
		}
		defoci[i] = below.Defocus
		if share > 0.5 {
			defoci[i] = above.Defocus
		}
		defoci[i].Mean = (1-share)*below.Mean + share*above.Mean
	}
	return defoci
}
