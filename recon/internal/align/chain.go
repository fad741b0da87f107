package align

import (
	"cmp"
	"math"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// chain finds the axis, the slope and each view's shift roughly, and leaves out the views that match no neighbour.
func (a *aligner) chain(axis Axis) error {
	pairs, err := a.matchPairs(axis)
	if err != nil {
		return err
	}
	group := largestGroup(pairs, len(a.model.Views), LeastSignificance)
	a.model.shiftOnSlab(group)
	_, err = a.leaveOut(func(i int) bool {
		_, isJoined := group[i]
		return !isJoined
	})
	return cmp.Or(a.advance(0.1), err)
}

// shiftOnSlab moves some views, by their index in the model, to undo their shifts on the slab.
func (m *Model) shiftOnSlab(shifts map[int][2]float64) {
	for i, shift := range shifts {
		_, cos := m.Foreshortening(&m.Views[i])
		m.Move(&m.Views[i], shift[0]*cos, shift[1])
	}
}

// matchPairs sets the model's axis and slope roughly, and correlates each view with its neighbours.
// Views that don't match at the coarsest binning are tried again at the next.
func (a *aligner) matchPairs(axis Axis) ([]Pair, error) {
	const reach = 4
	count, offset := len(a.model.Views), a.model.Shared[Offset]
	var pairs []Pair
	var group map[int][2]float64
	for level := 0; level < min(2, a.views.Levels()) && len(group) < count; level++ {
		correlator := a.views.NewCorrelator(level, count)
		if 4*len(group) < 3*count {
			pairs = nil
			a.model.Shared[Offset] = offset
			if err := a.searchStretch(correlator, axis); err != nil {
				return nil, err
			}
		}
		pairs = append(pairs, correlator.Pairs(a.model, reach)...)
		group = largestGroup(pairs, count, LeastSignificance)
	}
	return pairs, nil
}

// searchStretch finds the axis and the slope that make a slab's views most alike. It notes the roundness there.
func (a *aligner) searchStretch(correlator *Correlator, axis Axis) error {
	if a.model.IsRound {
		a.model.Shared[AxisTerm] = axis.Degrees
		return nil
	}
	// Only a stretch across the true axis makes tilted neighbours alike.
	a.model.Shared[AxisTerm] = bestAxis(axis, func(degrees float64) float64 {
		a.model.Shared[AxisTerm] = degrees
		return correlator.Likeness(a.model)
	})
	if err := a.advance(0.15); err != nil {
		return err
	}
	stretched := correlator.SearchOffset(a.model)
	round := a.model.Clone()
	round.IsRound = true
	unstretched := correlator.Likeness(round)
	a.roundness = unstretched / stretched
	return nil
}

// bestAxis returns the direction of the axis that fits best. A likely one stands unless another is plainly better.
func bestAxis(axis Axis, fit func(degrees float64) float64) float64 {
	const directions, step = 12, 180.0 / 12
	const plainly = 0.15 // better than the given axis, as a share of the range over all directions
	if axis.Trust == Certain {
		return axis.Degrees
	}
	fits := make([]float64, directions)
	for i := range fits {
		fits[i] = fit(axis.Degrees + float64(i)*step)
	}
	best := max(0, slices.Index(fits, slices.Max(fits)))
	if axis.isHint() && !(fits[best]-fits[0] > plainly*(fits[best]-slices.Min(fits))) {
		return axis.Degrees
	}
	offset, _ := imageops.Vertex(fits[(best+directions-1)%directions], fits[best], fits[(best+1)%directions])
	return axis.Degrees + math.Remainder((float64(best)+offset)*step, 180)
}

// largestGroup joins views by their surest matches first, so that a bad view misleads no other.
// It gives the shift on the slab of each view in the largest group that is so joined.
func largestGroup(pairs []Pair, count int, leastSignificance float64) map[int][2]float64 {
	slices.SortStableFunc(pairs, func(p, q Pair) int { return cmp.Compare(q.Significance, p.Significance) })
	groups := make([]map[int][2]float64, count) // of each view
	for view := range groups {
		groups[view] = map[int][2]float64{view: {}}
	}
	for _, pair := range pairs {
		kept, joined := groups[pair.First], groups[pair.Second]
		if _, areJoined := kept[pair.Second]; areJoined || !(pair.Significance >= leastSignificance) {
			continue
		}
		first, second := kept[pair.First], joined[pair.Second]
		for view, shift := range joined {
			kept[view] = [2]float64{shift[0] - second[0] + first[0] + pair.Shift[0], shift[1] - second[1] + first[1] + pair.Shift[1]}
			groups[view] = kept
		}
	}
	return slices.MaxFunc(groups, func(a, b map[int][2]float64) int { return len(a) - len(b) })
}
