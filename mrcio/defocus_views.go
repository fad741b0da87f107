package mrcio

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// angleTolerance is the most that refinement moves a tilt angle, in degrees.
const angleTolerance = 1.0

// MatchedDefocus is a defocus file whose rows have been matched with the views of a stack.
type MatchedDefocus struct {
	// Rows have the stack's own angles. The caller may delete unsound rows, but must leave one.
	Rows []DefocusRow
	// Hand is 1 if the defocus rises with u tan θ at the stack's angles, as IMOD has it, and -1 if it falls.
	// It is 0 for a table, since CTFFIND4 has none, and what AreTomo3's column means depends on its version.
	Hand int

	angles   []float64 // of the views
	numbered bool      // the rows' view numbers are the stack's
	byNumber bool      // rows are interpolated by view number, as IMOD does, and not by angle
}

// Match finds the views of a stack that each row belongs to.
func (f *DefocusFile) Match(angles []float64) (*MatchedDefocus, error) {
	if !f.HasAngles() {
		if f.sections != len(angles) {
			return nil, fmt.Errorf("it has %d rows for %d views, and no angles to match them by: it is cut off, "+
				"or was made from another stack; give the whole table of this stack", f.sections, len(angles))
		}
		return f.numberedAs(angles, f.Hand(), 0), nil
	}
	shifts := []int{0}
	if f.IMODVersion == 1 { // Its view numbers can be low by 1.
		shifts = []int{0, 1}
	}
	// Levelling adds an offset to the angles. An offset looks like a shift of the view numbers, unless the rows span the stack.
	spans := f.Rows[0].First <= 1 && f.Rows[len(f.Rows)-1].Last == len(angles)
	for _, mayBeOffset := range []bool{false, spans} {
		for _, sign := range []int{1, -1} {
			for _, shift := range shifts {
				if f.agrees(angles, sign, shift, mayBeOffset) {
					return f.numberedAs(angles, sign*f.hand, shift), nil
				}
			}
		}
	}
	return f.matchByAngle(angles)
}

func (f *DefocusFile) numberedAs(angles []float64, hand, shift int) *MatchedDefocus {
	m := &MatchedDefocus{Hand: hand, angles: angles, numbered: true, byNumber: f.HasAngles()}
	for _, row := range f.Rows {
		row.First += shift
		row.Last += shift
		covered := angles[row.First-1 : row.Last]
		row.Angles = [2]float64{slices.Min(covered), slices.Max(covered)}
		m.Rows = append(m.Rows, row)
	}
	return m
}

// matchByAngle matches the rows with a stack that was sorted, or lost views, after the file was made.
func (f *DefocusFile) matchByAngle(angles []float64) (*MatchedDefocus, error) {
	m := &MatchedDefocus{Rows: slices.Clone(f.Rows), Hand: f.Hand(), angles: angles}
	if f.negated { // The stack's angles are those that the file lists.
		for i, row := range m.Rows {
			m.Rows[i].Angles = [2]float64{-row.Angles[1], -row.Angles[0]}
		}
	}
	unmatched := slices.DeleteFunc(slices.Clone(m.Rows), func(row DefocusRow) bool {
		return slices.ContainsFunc(angles, func(angle float64) bool {
			return math.Abs(angle-row.Tilt()) <= math.Abs(row.Angles[1]-row.Angles[0])/2+angleTolerance
		})
	})
	if 4*len(unmatched) > len(m.Rows) {
		return nil, fmt.Errorf("it speaks of view %d at %.1f°, and of %d more rows that fit none of the %d views; "+
			"give the defocus file of this stack",
			unmatched[0].First, unmatched[0].Tilt(), len(unmatched)-1, len(angles))
	}
	return m, nil
}

// agrees reports whether each row's angles, times a sign, are those of the views that it names.
func (f *DefocusFile) agrees(angles []float64, sign, shift int, mayBeOffset bool) bool {
	var differences []float64
	for _, row := range f.Rows {
		if row.First+shift < 1 || row.Last+shift > len(angles) {
			return false
		}
		differences = append(differences, row.Tilt()-float64(sign)*(angles[row.First+shift-1]+angles[row.Last+shift-1])/2)
	}
	if mayBeOffset {
		return slices.Max(differences)-slices.Min(differences) <= 2*angleTolerance
	}
	return max(slices.Max(differences), -slices.Min(differences)) <= angleTolerance
}

// Defoci returns each view's defocus. Views between two rows are interpolated, and views beyond the rows take the nearest row's.
func (m *MatchedDefocus) Defoci() []Defocus {
	if m.byNumber {
		numbers := make([]float64, len(m.angles))
		for view := range numbers {
			numbers[view] = float64(view + 1)
		}
		return interpolateRows(m.Rows, numbers, func(row DefocusRow) float64 { return float64((row.First + row.Last) / 2) })
	}
	defoci := interpolateRows(m.Rows, m.angles, DefocusRow.Tilt)
	if m.numbered { // Two views may share an angle.
		for _, row := range m.Rows {
			defoci[row.First-1] = row.Defocus
		}
	}
	return defoci
}

// StopsShort reports whether the rows start at one end of the tilts and leave much of the other out, as those of a file
// that is cut off do. A sound file has rows all over, or for the flatter views.
func (m *MatchedDefocus) StopsShort() bool {
	low, high := slices.Min(m.angles), slices.Max(m.angles)
	rows := slices.SortedFunc(slices.Values(m.Rows), func(a, b DefocusRow) int { return cmp.Compare(a.Tilt(), b.Tilt()) })
	allowed := (high - low) / 4
	for i := 1; i < len(rows); i++ {
		allowed = max(allowed, rows[i].Tilt()-rows[i-1].Tilt())
	}
	first, last := rows[0].Angles[0], rows[len(rows)-1].Angles[1]
	isOneFlatRow := len(rows) == 1 && math.Abs(rows[0].Tilt()) < (high-low)/8
	leftOut := [2]float64{first - low, high - last}
	return !isOneFlatRow && slices.Min(leftOut[:]) < (high-low)/10 && slices.Max(leftOut[:]) > allowed+angleTolerance
}

// interpolateRows returns the defocus at some places, given the place of each row. It interpolates the mean defocus, and takes the
// other parameters from the nearer row.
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
