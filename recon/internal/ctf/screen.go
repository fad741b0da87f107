package ctf

import (
	"cmp"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// Screening is the rows of another program's defocus file, sorted into sound and failed fits. Each list is in the order of tilt.
type Screening struct {
	Kept, Failed []mrcio.DefocusRow
	// NoneSound says that every fit shows signs of failure. With no better fits to trust, only those far from the rest count as failed.
	NoneSound bool
}

// Screen finds the failed fits among rows whose tilt angles are set. Searched is as in [mrcio.DefocusFile].
//
// A fit with poor figures of merit may still be right, as those of steep views often are. So it fails only if it also
// differs from the sound fits around it. Any other fit fails only if it lies very far from the rest.
func (o Optics) Screen(rows []mrcio.DefocusRow, searched [2]float64) (s Screening) {
	rows = slices.SortedStableFunc(slices.Values(rows), func(a, b mrcio.DefocusRow) int { return cmp.Compare(a.Tilt(), b.Tilt()) })
	isSuspect := o.suspicion(rows, searched)
	trusted := slices.DeleteFunc(slices.Clone(rows), isSuspect)
	if len(trusted) == 0 {
		trusted = rows
		s.NoneSound = true
	}
	sound := withoutStrays(trusted)
	for _, row := range rows {
		if agreesWith(sound, row) {
			s.Kept = append(s.Kept, row)
		} else {
			s.Failed = append(s.Failed, row)
		}
	}
	return s
}

// suspicion returns a test for whether a row's own figures suggest a failed fit. Programs don't share a scale
// for scores, so each score is compared with the file's better ones.
func (o Optics) suspicion(rows []mrcio.DefocusRow, searched [2]float64) func(mrcio.DefocusRow) bool {
	const lowScore, wildAstigmatism = 0.2, 0.3 // as shares of a good score, and of the defocus
	var scores []float64
	for _, row := range rows {
		if row.Score != nil {
			scores = append(scores, *row.Score)
		}
	}
	goodScore := 0.0
	if len(scores) > 0 {
		goodScore = quantile(scores, 0.75)
	}
	usualAstigmatism := quantileOf(rows, 0.5, func(row mrcio.DefocusRow) float64 { return math.Abs(row.Astigmatism) })
	return func(row mrcio.DefocusRow) bool {
		isAt := func(limit float64) bool { return math.Abs(row.Mean-limit) <= 0.02*limit }
		return goodScore > 0 && row.Score != nil && *row.Score < lowScore*goodScore ||
			!o.HasRing(row) || slices.ContainsFunc(searched[:], isAt) ||
			math.Abs(row.Astigmatism) > 2*usualAstigmatism+wildAstigmatism*row.Mean
	}
}

// HasRing reports whether a fit's resolution comes near the first zero at its own defocus. A fit that states no resolution passes.
func (o Optics) HasRing(row mrcio.DefocusRow) bool {
	const near = 1.25
	frequency := near / row.Resolution
	phase := o.phases().perDefocus*row.Mean*frequency*frequency + radians(row.PhaseShift)
	return row.Resolution == 0 || phase >= math.Pi
}

// withoutStrays drops the rows that lie implausibly far from the median, unless small steps lead to them, as in a ramp of defocus.
func withoutStrays(rows []mrcio.DefocusRow) (kept []mrcio.DefocusRow) {
	const furthest, smallStep = 3e4, 7e3 // Å
	median := MedianOf(rows)
	isSound := make([]bool, len(rows))
	for i, row := range rows {
		isSound[i] = math.Abs(row.Mean-median) <= furthest && !AreApart(row.Mean, median, 2)
	}
	follow := func(from, to int) {
		isSound[to] = isSound[to] || isSound[from] && math.Abs(rows[to].Mean-rows[from].Mean) <= smallStep
	}
	for i := 1; i < len(rows); i++ {
		follow(i-1, i)
	}
	for i := len(rows) - 1; i > 0; i-- {
		follow(i, i-1)
	}
	for i, row := range rows {
		if isSound[i] {
			kept = append(kept, row)
		}
	}
	return kept
}

// agreesWith reports whether a row is near one of the sound rows that are next to it in tilt, or is one of them.
func agreesWith(sound []mrcio.DefocusRow, row mrcio.DefocusRow) bool {
	tolerance := 0.1
	if len(sound) < 3 { // So few rows don't show how much the focus varies.
		tolerance = 0.3
	}
	compare := func(other mrcio.DefocusRow, tilt float64) int { return cmp.Compare(other.Tilt(), tilt) }
	first, _ := slices.BinarySearchFunc(sound, row.Tilt(), compare)
	end, _ := slices.BinarySearchFunc(sound, math.Nextafter(row.Tilt(), math.Inf(1)), compare)
	return slices.ContainsFunc(sound[max(first-1, 0):min(end+1, len(sound))], func(other mrcio.DefocusRow) bool {
		return math.Hypot(row.Mean-other.Mean, (math.Abs(row.Astigmatism)-math.Abs(other.Astigmatism))/2) <= tolerance*other.Mean
	})
}

// AreApart reports whether two defoci differ by more than a factor, and by more than the 1 µm by which autofocus can miss near focus.
func AreApart(a, b, factor float64) bool {
	return max(a, b) > factor*min(a, b) && math.Abs(a-b) > 1e4
}

// MedianOf returns the median defocus of some rows.
func MedianOf(rows []mrcio.DefocusRow) float64 {
	return quantileOf(rows, 0.5, func(row mrcio.DefocusRow) float64 { return row.Mean })
}

func quantileOf(rows []mrcio.DefocusRow, share float64, get func(mrcio.DefocusRow) float64) float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = get(row)
	}
	return quantile(values, share)
}

// quantile sorts the values in place, and returns the one that has the given share of them below it.
func quantile(values []float64, share float64) float64 {
	slices.Sort(values)
	return values[int(share*float64(len(values)))]
}
