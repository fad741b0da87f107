package ddw

import "github.com/unwedge/unwedge/recon/internal/tomo"

// Split is two parts of the data with independent noise. An estimate is made from one, and judged by the other.
type Split struct{ Seen, Held Part }

var halfSplits = []Split{{Even, Odd}, {Odd, Even}}

// Splits returns the ways to divide the data for a test of an estimate. Alternate tilts have half of the dose and, in
// a thick volume, measure different coefficients. So only a fifth of the views of a large slab is held out.
func (s *Source) Splits() (splits []Split) {
	if !s.HasViews() || s.frames[0] != nil || isSmall(s.Box) || s.views.Geometry.Rays != tomo.Slab ||
		len(s.views.Geometry.Angles) < 2*folds {
		return halfSplits
	}
	for i := range Part(folds) {
		fold := (2 + 2*i) % folds // The first two splits keep the first view.
		splits = append(splits, Split{firstRest + fold, firstFold + fold})
	}
	return splits
}

// Part is some of the data.
type Part int

const folds = 5

// The parts of the data. Only views have the parts after All.
const (
	Even Part = iota
	Odd
	All
	lowTilts                      // all but the steepest views
	firstFold                     // every fifth view; the other folds follow
	firstRest = firstFold + folds // all views but those of the first fold
)

// views returns the indices of a part's views.
func (p Part) views(g tomo.Geometry) (views []int) {
	order := tomo.ByAngle(g.Angles)
	for rank, view := range order {
		var taken bool
		switch {
		case p <= Odd:
			taken = rank%2 == int(p)
		case p == lowTilts:
			taken = min(rank, len(order)-1-rank) >= len(order)/10
		case p < firstRest:
			taken = rank%folds == int(p-firstFold)
		default:
			taken = rank%folds != int(p-firstRest)
		}
		if taken {
			views = append(views, view)
		}
	}
	return views
}
