package clean

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const (
	occlusionSide = 64 // bins along a view's longer side
	// parallax is how many bins a feature may move from one view to the next, beyond the slab's own stretch.
	parallax = 2
	// An occlusion departs from the neighbouring view by so many of the usual deviations, and by half of the specimen's contrast.
	occlusionDeviations = 6
	leastOccluded       = 0.005 // of a view; less is a feature
	widestStep          = 12    // degrees; views further apart can't vouch for each other
)

// Occlusions are the parts of views that a grid bar or thick ice hides. Nil has none.
type Occlusions struct {
	factor int
	hidden *mrcio.Volume // binned: 1 where occluded, or else 0
}

// FindOcclusions compares each view with its neighbour towards the lowest tilt. A wide patch is
// occluded if its level departs from that by more than shading, parallax and noise can explain.
func FindOcclusions(pool *parallel.Pool, stack *mrcio.Volume, angles []float64) *Occlusions {
	const leastSide, leastViews = 8, 5
	b := newBins(pool, stack, max(4, max(stack.NX, stack.NY)/occlusionSide))
	if min(b.mean.NX, b.mean.NY) < leastSide/2 || b.mean.NX < leastSide || stack.NZ < leastViews {
		return nil
	}
	order, recorded := tomo.ByAngle(angles), b.recorded()
	lowest := slices.Index(order, slices.MinFunc(order, func(a, b int) int { return int(1e3 * (math.Abs(angles[a]) - math.Abs(angles[b]))) }))
	// The lowest tilt may be occluded itself, so the median of its neighbourhood stands before it.
	near := order[min(max(lowest-leastViews/2, 0), len(order)-leastViews):][:leastViews]
	start := reference{medianView(b.mean, angles, near, angles[order[lowest]]), angles[order[lowest]], quantile(b.roughness.Section(order[lowest]), 0.5)}
	threshold := occlusionThreshold(b.mean, recorded, angles, order, start.level)
	found := &Occlusions{b.factor, imageops.BoxOf(b.mean).NewVolume()}
	pool.For(2, func(_, side int) {
		inner := start
		for place := lowest; place >= 0 && place < len(order); place += 2*side - 1 {
			view := order[place]
			var hidden image
			hidden, inner = inner.compare(viewOf(b.mean, view), viewOf(b.roughness, view), viewOf(recorded, view), angles[view], threshold)
			if place != lowest || side == 0 {
				copy(found.hidden.Section(view), hidden.values)
			}
		}
	})
	if !slices.Contains(found.hidden.Data, 1) {
		return nil
	}
	return found
}

// medianView is each bin's median over some views, as seen from one angle and less their levels.
func medianView(stack *mrcio.Volume, angles []float64, views []int, angle float64) image {
	images, levels, values := make([]image, len(views)), make([]float32, len(views)), make([]float32, len(views))
	for i, view := range views {
		images[i], levels[i] = viewOf(stack, view).seenFrom(angles[view], angle), quantile(stack.Section(view), 0.5)
	}
	return images[0].mapped(func(bin int) float32 {
		for i, m := range images {
			values[i] = m.values[bin] - levels[i]
		}
		return quantile(values, 0.5)
	})
}

func occlusionThreshold(stack, recorded *mrcio.Volume, angles []float64, order []int, lowest image) float32 {
	const deviationsPerQuartileRange = 0.741
	spread := func(m, weights image, share float64) float32 {
		newShading(weights).remove(m)
		values := m.where(weights)
		return quantile(values, 1-share) - quantile(values, share)
	}
	var deviations []float32
	for place, view := range order[1:] {
		own, other := viewOf(stack, view), viewOf(stack, order[place]).seenFrom(angles[order[place]], angles[view])
		change := own.mapped(func(i int) float32 { return own.values[i] - other.values[i] })
		deviations = append(deviations, deviationsPerQuartileRange*spread(change, viewOf(recorded, view), 0.25))
	}
	contrast := spread(lowest.mapped(func(i int) float32 { return lowest.values[i] }), lowest.mapped(func(int) float32 { return 1 }), 0.002)
	return max(occlusionDeviations*quantile(deviations, 0.5), contrast/2)
}

// reference is a view with nothing hidden, by which the next is judged.
type reference struct {
	level     image
	angle     float64
	roughness float32
}

// compare returns a view's occluded bins, and the reference for the next view.
func (r reference) compare(level, roughness, recorded image, angle float64, threshold float32) (hidden image, next reference) {
	expected := r.level.seenFrom(r.angle, angle)
	if math.Abs(angle-r.angle) > widestStep {
		expected = level
	}
	change := level.mapped(func(i int) float32 { return level.values[i] - expected.values[i] })
	low, high := expected.extreme(-1, parallax), expected.extreme(1, parallax)
	// split grows the part that agrees with the reference, from the median of some bins. Narrow misfits are features.
	split := func(seed image) (open, hidden image) {
		offset := quantile(change.where(seed), 0.5)
		shade := level.mapped(func(int) float32 { return offset })
		for round := range 5 {
			hidden = level.mapped(func(i int) float32 {
				// A constant border lies at the view's mean, which shading can put some way from its neighbours.
				value, allowed := level.values[i]-shade.values[i], threshold*(2-recorded.values[i])
				return oneIf(value < low.values[i]-allowed || value > high.values[i]+allowed)
			})
			if round == 0 { // Thin strips along an edge or a border lie at any level, so they are no seeds.
				open = recorded.without(hidden)
				if slices.Contains(hidden.values, 1) {
					open = open.extreme(-1, 1)
				}
			}
			// A bent surface could meet the level behind a bar too, but not without a gap.
			open = recorded.without(hidden).joinedTo(open)
			if !slices.Contains(hidden.values, 1) {
				return open, hidden
			}
			shade = newShading(open).of(change)
		}
		hidden = level.mapped(func(i int) float32 { return max(hidden.values[i], recorded.values[i]-open.values[i]) })
		return open, hidden.extreme(-1, 1).extreme(1, 1)
	}
	open, hidden := split(recorded)
	// A bar may hide most of a view. What it hides has far fewer counts, and so another noise than the reference.
	mismatch := func(part image) float64 {
		return math.Abs(math.Log(float64(quantile(roughness.where(part), 0.5) / r.roughness)))
	}
	if hidden.share() > leastOccluded && mismatch(open) > mismatch(hidden)+math.Ln2 {
		_, hidden = split(hidden.mapped(func(i int) float32 {
			return hidden.values[i] * oneIf(math.Abs(math.Log(float64(roughness.values[i]/r.roughness))) < 1)
		}))
	}
	if hidden.share() < leastOccluded {
		clear(hidden.values)
	}
	if slices.Contains(hidden.values, 1) {
		hidden = hidden.extreme(1, 1) // Its edge is soft.
	}
	open = recorded.without(hidden)
	if !slices.Contains(open.values, 0) {
		return hidden, reference{level, angle, quantile(roughness.values, 0.5)}
	}
	shade := change.smoothed(open, 2)
	next = reference{angle: angle, roughness: quantile(roughness.where(open), 0.5)}
	next.level = level.mapped(func(i int) float32 {
		return expected.values[i] + shade.values[i] + open.values[i]*(change.values[i]-shade.values[i])
	})
	return hidden, next
}

func oneIf(condition bool) float32 {
	if condition {
		return 1
	}
	return 0
}

// without clears the ones of a mask where another has them.
func (m image) without(other image) image {
	return m.mapped(func(i int) float32 { return m.values[i] * (1 - other.values[i]) })
}

// joinedTo keeps the ones of a mask that a path of ones leads to from a seed.
func (m image) joinedTo(seeds image) image {
	joined := m.mapped(func(int) float32 { return 0 })
	var next []int
	visit := func(i int, inside bool) {
		if inside && m.values[i] > joined.values[i] {
			joined.values[i], next = 1, append(next, i)
		}
	}
	for i, seed := range seeds.values {
		visit(i, seed > 0)
	}
	for ; len(next) > 0; next = next[1:] {
		i := next[0]
		visit(i-1, i%m.nx > 0)
		visit(i+1, i%m.nx < m.nx-1)
		visit(i-m.nx, i >= m.nx)
		visit(i+m.nx, i+m.nx < len(m.values))
	}
	return joined
}

// share is the mean of an image of ones and zeros.
func (m image) share() float64 { return float64(len(m.where(m))) / float64(len(m.values)) }

// Share is how much of a view is occluded, from 0 to 1.
func (o *Occlusions) Share(view int) float64 {
	if o == nil {
		return 0
	}
	return viewOf(o.hidden, view).share()
}

// Filled returns the views with their occluded parts replaced by a smooth continuation of the rest, to which
// a back-projection's filter gives no weight. It is the stack itself, if there are none.
func (o *Occlusions) Filled(pool *parallel.Pool, stack *mrcio.Volume) *mrcio.Volume {
	if o == nil {
		return stack
	}
	b, filled := newBins(pool, stack, o.factor), imageops.Copy(stack)
	recorded, replaced := b.recorded(), imageops.BoxOf(b.mean).NewVolume()
	pool.For(stack.NZ, func(_, view int) {
		if o.Share(view) == 0 {
			return
		}
		level := viewOf(b.mean, view)
		// Constant borders go too: they hold the view's mean, which the bar has drawn away from the specimen's level.
		open := viewOf(recorded, view).extreme(-1, 1).without(viewOf(o.hidden, view))
		for i, weight := range open.values {
			replaced.Section(view)[i] = 1 - weight
		}
		copy(level.values, level.smoothed(open, 3).values)
		fill, shares := make([]float32, stack.NX*stack.NY), make([]float32, stack.NX*stack.NY)
		addEnlargedView(fill, 1, b.mean, view, stack, o.factor)
		addEnlargedView(shares, 1, replaced, view, stack, o.factor)
		for i, value := range stack.Section(view) {
			filled.Section(view)[i] = value + min(max(shares[i], 0), 1)*(fill[i]-value)
		}
	})
	return filled
}

// mask clears the weights, in bins of another size, that lie in occluded parts.
func (o *Occlusions) mask(weights *mrcio.Volume, factor int) {
	if o == nil {
		return
	}
	nearest := func(i, n, own int) int {
		return min(max(int((float64(i)-float64(n-1)/2)*float64(factor)/float64(o.factor)+float64(own)/2), 0), own-1)
	}
	for i := range weights.Data {
		x, y := nearest(i%weights.NX, weights.NX, o.hidden.NX), nearest(i/weights.NX%weights.NY, weights.NY, o.hidden.NY)
		weights.Data[i] *= 1 - o.hidden.At(x, y, i/weights.NX/weights.NY)
	}
}
