package tomo

// Progress is told how much of some work is done, from 0 to 1.
type Progress func(done float64)

// Unreported is the progress of work that is too short to report.
func Unreported(float64) {}

// Part is the progress of a part of the work, which spans the given shares of it. Nil reports nothing.
func (p Progress) Part(from, to float64) Progress {
	if p == nil {
		return Unreported
	}
	return func(done float64) { p(from + (to-from)*done) }
}
