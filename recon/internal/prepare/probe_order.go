package prepare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// chain holds a stack's views in order of some angles. A link is the match of one view with the next.
type chain struct {
	probe  *probe
	angles []float64 // degrees, for each view of the stack
	views  []int
	links  []match
}

// chain links the views that aren't excluded, in order of the angles.
func (p *probe) chain(angles []float64, excluded []int) *chain {
	c := &chain{probe: p, angles: angles}
	c.views = slices.DeleteFunc(tomo.ByAngle(angles), func(view int) bool { return slices.Contains(excluded, view) })
	var pairs [][2]int
	for place := 1; place < len(c.views); place++ {
		pairs = append(pairs, [2]int{c.views[place-1], c.views[place]})
	}
	c.links = p.matches(pairs)
	return c
}

// peaksOf returns each match's best correlation.
func peaksOf(matches []match) []float64 {
	peaks := make([]float64, len(matches))
	for i, m := range matches {
		peaks[i] = m.best
	}
	return peaks
}

// isSmootherThan reports whether neighbours in this order are plainly more alike than in another.
// An order and its reverse are equally smooth.
func (c *chain) isSmootherThan(other *chain) bool {
	// Only the links that the two orders don't share tell them apart. They are compared view by view, since contrast falls with tilt.
	ours, theirs := c.ownLinks(other), other.ownLinks(c)
	var gains []float64
	level := 0.0
	for view := range ours {
		if ours[view].count > 0 && theirs[view].count > 0 {
			gains = append(gains, ours[view].mean()-theirs[view].mean())
			level += ours[view].mean()
		}
	}
	if len(gains) < 2 {
		return false
	}
	links := float64(len(gains)) / 2 // Two views share each link.
	gain, deviation := stat.MeanStdDev(gains, nil)
	level /= float64(len(gains))
	isPlain := gain > 4*max(deviation, c.probe.noise)/math.Sqrt(links) && links >= 4 || gain > level/2 && c.probe.isPlain(gain)
	return isPlain && gain > 0.05*level
}

// ownLinks gathers, for each view, the peaks of its links that another chain lacks.
func (c *chain) ownLinks(other *chain) []average {
	shared := make(map[[2]int]bool)
	for _, link := range other.links {
		shared[[2]int{link.from, link.to}], shared[[2]int{link.to, link.from}] = true, true
	}
	peaks := make([]average, len(c.angles))
	for _, link := range c.links {
		if !shared[[2]int{link.from, link.to}] {
			peaks[link.from].add(link.best)
			peaks[link.to].add(link.best)
		}
	}
	return peaks
}

// findStrayPair looks, at the chain's weak links, for two views that are as alike as neighbours although their angles are far apart.
// Such a pair shows a stack in the order of acquisition, beside angles that were sorted.
func (c *chain) findStrayPair() (pair [2]int, found bool) {
	const leastViews, mostTried = 8, 4
	if len(c.views) < leastViews {
		return pair, false
	}
	peaks := peaksOf(c.links)
	usual := median(slices.Clone(peaks))
	type suspect struct {
		place   int
		bar     float64 // the correlation that a stray match must reach
		isBreak bool    // the view follows a broken link
	}
	var suspects []suspect
	if usual < 0.35 { // In a shuffled stack, any view has a match far above the usual link.
		suspects = []suspect{{len(peaks) / 3, 2.5 * usual, false}, {2 * len(peaks) / 3, 2.5 * usual, false}}
	}
	// A bad view weakens both of its links, so one weak link between two strong ones suggests a wrong order.
	for i := 1; i+1 < len(peaks); i++ {
		if sound := min(peaks[i-1], peaks[i+1]); c.probe.isPlain(sound) && peaks[i] < sound/2 && len(suspects) < mostTried {
			suspects = append(suspects, suspect{i + 1, max(0.7*peaks[i+1], 2*peaks[i]), true})
		}
	}
	strays := 0
	for _, s := range suspects {
		var pairs [][2]int
		for place, view := range c.views {
			if max(place-s.place, s.place-place) > 1 {
				pairs = append(pairs, [2]int{c.views[s.place], view})
			}
		}
		best := slices.MaxFunc(c.probe.matches(pairs), func(a, b match) int { return cmp.Compare(a.best, b.best) })
		if best.best < s.bar || !c.probe.isPlain(0.75*best.best) || best.best < 1.5*min(peaks[s.place-1], peaks[s.place]) {
			continue
		}
		// One stray match is enough if its views lie far apart. A few bad views in a row can cause a match between near ones.
		pair = [2]int{best.from, best.to}
		strays++
		if place := slices.Index(c.views, best.to); strays > 1 || 4*max(place-s.place, s.place-place) > len(c.views) && s.isBreak {
			return pair, true
		}
	}
	return pair, false
}
