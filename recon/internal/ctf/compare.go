package ctf

import (
	"fmt"
	"math"
)

// Against returns the median, over the views that have rings of their own, of their defocus over the one that
// a transfer gives them. It is 1 if too few have any.
func (e *Estimate) Against(t *Transfer) float64 {
	const leastViews = 3
	var ratios []float64
	for view, estimate := range e.Views {
		if estimate.found() && !estimate.Pooled {
			ratios = append(ratios, estimate.Defocus.Mean/max(t.Defoci[view].Mean, 1))
		}
	}
	if len(ratios) < min(leastViews, len(e.Views)) {
		return 1
	}
	return quantile(ratios, 0.5)
}

// Overrule gives a view of a file's transfer the measured defocus, where its own rings are clear and plainly show another.
// Measured is the estimate's transfer, turned as the file's is.
func (e *Estimate) Overrule(file, measured *Transfer) {
	const clearScore = 5
	const share, least = 0.05, 1500 // Two programs' fits of one view differ by less than these: a share of the defocus, and Å.
	overruled := 0
	for view, estimate := range e.Views {
		rings := measured.Defoci[view]
		if estimate.Score >= clearScore && math.Abs(rings.Mean-file.Defoci[view].Mean) > max(least, share*rings.Mean) {
			file.Defoci[view] = rings
			overruled++
		}
	}
	if overruled > 0 {
		file.Source += fmt.Sprintf(", overruled by the Thon rings in %d of %d views", overruled, len(e.Views))
	}
}
