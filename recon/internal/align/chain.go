package align

import (
	"cmp"
	"math"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/matching"
)

// chain finds the axis, the slope and each view's shift roughly, from pairs of neighbours.
// What the coarsest binning leaves open, the next one is asked.
func (a *aligner) chain(axis Axis) error {
	const reach = 4
	count, offset := len(a.model.Views), a.model.Shared[matching.Offset]
	var pairs []matching.Pair
	var group map[int][2]float64
	for level := 0; level < min(2, a.views.Levels()) && len(group) < count; level++ {
		correlator := a.views.NewCorrelator(level, count)
		if 4*len(group) < 3*count {
			pairs, a.model.Shared[matching.Offset] = nil, offset
			if err := a.searchAxis(correlator, axis); err != nil {
				return err
			}
			correlator.SearchOffset(a.model)
		}
		pairs = append(pairs, correlator.Pairs(a.model, reach)...)
		group = largestGroup(pairs, count)
	}
	for i, shift := range group {
		view := &a.model.Views[i]
		a.model.Move(view, shift[0]*math.Cos(a.model.AngleOf(view)*math.Pi/180), shift[1])
	}
	_, err := a.leaveOut(func(i int) bool {
		_, isJoined := group[i]
		return !isJoined
	})
	return cmp.Or(a.advance(0.1), err)
}

// searchAxis tries every direction, since only a stretch across the true axis makes tilted neighbours alike.
func (a *aligner) searchAxis(correlator *matching.Correlator, axis Axis) error {
	const directions, step = 12, 180.0 / 12
	const plainly = 0.15 // better than the given axis, as a share of the range over all directions
	found := &a.model.Shared[matching.Axis]
	if axis.Trust == Certain {
		*found = axis.Degrees
		return nil
	}
	fits := make([]float64, directions)
	for i := range fits {
		*found = axis.Degrees + float64(i)*step
		fits[i] = correlator.Likeness(a.model)
		if err := a.advance(0.015); err != nil {
			return err
		}
	}
	best := max(0, slices.Index(fits, slices.Max(fits)))
	*found = axis.Degrees
	if axis.Trust == Unknown || fits[best]-fits[0] > plainly*(fits[best]-slices.Min(fits)) {
		offset, _ := matching.Vertex(fits[(best+directions-1)%directions], fits[best], fits[(best+1)%directions])
		*found += math.Remainder((float64(best)+offset)*step, 180)
	}
	return nil
}

// largestGroup joins views by their surest matches first, so that a bad view misleads no other.
// It gives the shift on the slab of each view in the largest group that is so joined.
func largestGroup(pairs []matching.Pair, count int) map[int][2]float64 {
	slices.SortStableFunc(pairs, func(p, q matching.Pair) int { return cmp.Compare(q.Significance, p.Significance) })
	groups := make([]map[int][2]float64, count) // of each view
	for view := range groups {
		groups[view] = map[int][2]float64{view: {}}
	}
	for _, pair := range pairs {
		kept, joined := groups[pair.First], groups[pair.Second]
		if _, areJoined := kept[pair.Second]; areJoined || !(pair.Significance >= matching.LeastSignificance) {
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
