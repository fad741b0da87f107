package parallel

// Progress receives the share of some work that is done, from 0 to 1. Calls come one at a time, from any goroutine.
// A nil Progress reports nothing. Progress never stops the work: a context does that.
type Progress func(done float64)

// Report passes on the share that is done.
func (p Progress) Report(done float64) {
	if p != nil {
		p(done)
	}
}

// Part returns the Progress of a part of the work, which spans the given shares of the whole.
func (p Progress) Part(from, to float64) Progress {
	return func(done float64) { p.Report(min(to, from+(to-from)*done)) }
}

// Step returns the Progress of one of count equal parts of the work, counted from 0.
func (p Progress) Step(index, count int) Progress {
	return p.Part(float64(index)/float64(count), float64(index+1)/float64(count))
}
