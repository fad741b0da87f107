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
			var hidden imageops.Image
			hidden, inner = inner.compare(imageops.ViewOf(b.mean, view), imageops.ViewOf(b.roughness, view), imageops.ViewOf(recorded, view), angles[view], threshold)
			if place != lowest || side == 0 {
				copy(found.hidden.Section(view), hidden.Pixels)
			}
		}
	})
	if !slices.Contains(found.hidden.Data, 1) {
		return nil
	}
	return found
}

// medianView is each bin's median over some views, as seen from one angle and less their levels.
func medianView(stack *mrcio.Volume, angles []float64, views []int, angle float64) imageops.Image {
	images, levels, values := make([]imageops.Image, len(views)), make([]float32, len(views)), make([]float32, len(views))
	for i, view := range views {
		images[i], levels[i] = seenFrom(imageops.ViewOf(stack, view), angles[view], angle), quantile(stack.Section(view), 0.5)
	}
	return images[0].Tabulate(func(bin int) float32 {
		for i, m := range images {
			values[i] = m.Pixels[bin] - levels[i]
		}
		return quantile(values, 0.5)
	})
}

func occlusionThreshold(stack, recorded *mrcio.Volume, angles []float64, order []int, lowest imageops.Image) float32 {
	const deviationsPerQuartileRange = 0.741
	spread := func(m, weights imageops.Image, share float64) float32 {
		newShading(weights).remove(m)
		values := pixelsWhere(m, weights)
		return quantile(values, 1-share) - quantile(values, share)
	}
	var deviations []float32
	for place, view := range order[1:] {
		own, other := imageops.ViewOf(stack, view), seenFrom(imageops.ViewOf(stack, order[place]), angles[order[place]], angles[view])
		change := own.Tabulate(func(i int) float32 { return own.Pixels[i] - other.Pixels[i] })
		deviations = append(deviations, deviationsPerQuartileRange*spread(change, imageops.ViewOf(recorded, view), 0.25))
	}
	contrast := spread(lowest.Clone(), lowest.Tabulate(func(int) float32 { return 1 }), 0.002)
	return max(occlusionDeviations*quantile(deviations, 0.5), contrast/2)
}

// reference is a view with nothing hidden, by which the next is judged.
type reference struct {
	level     imageops.Image
	angle     float64
	roughness float32
}

// compare returns a view's occluded bins, and the reference for the next view.
func (r reference) compare(level, roughness, recorded imageops.Image, angle float64, threshold float32) (hidden imageops.Image, next reference) {
	expected := seenFrom(r.level, r.angle, angle)
	if math.Abs(angle-r.angle) > widestStep {
		expected = level
	}
	change := level.Tabulate(func(i int) float32 { return level.Pixels[i] - expected.Pixels[i] })
	low, high := extreme(expected, -1, parallax), extreme(expected, 1, parallax)
	// split grows the part that agrees with the reference, from the median of some bins. Narrow misfits are features.
	split := func(seed imageops.Image) (open, hidden imageops.Image) {
		offset := quantile(pixelsWhere(change, seed), 0.5)
		shade := level.Tabulate(func(int) float32 { return offset })
		for round := range 5 {
			hidden = level.Tabulate(func(i int) float32 {
				// A constant border lies at the view's mean, which shading can put some way from its neighbours.
				value, allowed := level.Pixels[i]-shade.Pixels[i], threshold*(2-recorded.Pixels[i])
				return oneIf(value < low.Pixels[i]-allowed || value > high.Pixels[i]+allowed)
			})
			if round == 0 { // Thin strips along an edge or a border lie at any level, so they are no seeds.
				open = without(recorded, hidden)
				if slices.Contains(hidden.Pixels, 1) {
					open = extreme(open, -1, 1)
				}
			}
			// A bent surface could meet the level behind a bar too, but not without a gap.
			open = joinedTo(without(recorded, hidden), open)
			if !slices.Contains(hidden.Pixels, 1) {
				return open, hidden
			}
			shade = newShading(open).of(change)
		}
		hidden = level.Tabulate(func(i int) float32 { return max(hidden.Pixels[i], recorded.Pixels[i]-open.Pixels[i]) })
		return open, extreme(extreme(hidden, -1, 1), 1, 1)
	}
	open, hidden := split(recorded)
	// A bar may hide most of a view. What it hides has far fewer counts, and so another noise than the reference.
	mismatch := func(part imageops.Image) float64 {
		return math.Abs(math.Log(float64(quantile(pixelsWhere(roughness, part), 0.5) / r.roughness)))
	}
	if shareOfOnes(hidden) > leastOccluded && mismatch(open) > mismatch(hidden)+math.Ln2 {
		_, hidden = split(hidden.Tabulate(func(i int) float32 {
			return hidden.Pixels[i] * oneIf(math.Abs(math.Log(float64(roughness.Pixels[i]/r.roughness))) < 1)
		}))
	}
	if shareOfOnes(hidden) < leastOccluded {
		clear(hidden.Pixels)
	}
	if slices.Contains(hidden.Pixels, 1) {
		hidden = extreme(hidden, 1, 1) // Its edge is soft.
	}
	open = without(recorded, hidden)
	if !slices.Contains(open.Pixels, 0) {
		return hidden, reference{level, angle, quantile(roughness.Pixels, 0.5)}
	}
	shade := smoothed(change, open, 2)
	next = reference{angle: angle, roughness: quantile(pixelsWhere(roughness, open), 0.5)}
	next.level = level.Tabulate(func(i int) float32 {
		return expected.Pixels[i] + shade.Pixels[i] + open.Pixels[i]*(change.Pixels[i]-shade.Pixels[i])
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
func without(m imageops.Image, other imageops.Image) imageops.Image {
	return m.Tabulate(func(i int) float32 { return m.Pixels[i] * (1 - other.Pixels[i]) })
}

// joinedTo keeps the ones of a mask that a path of ones leads to from a seed.
func joinedTo(m imageops.Image, seeds imageops.Image) imageops.Image {
	joined := imageops.NewImage(m.Width, m.Height)
	var next []int
	visit := func(i int, inside bool) {
		if inside && m.Pixels[i] > joined.Pixels[i] {
			joined.Pixels[i], next = 1, append(next, i)
		}
	}
	for i, seed := range seeds.Pixels {
		visit(i, seed > 0)
	}
	for ; len(next) > 0; next = next[1:] {
		i := next[0]
		visit(i-1, i%m.Width > 0)
		visit(i+1, i%m.Width < m.Width-1)
		visit(i-m.Width, i >= m.Width)
		visit(i+m.Width, i+m.Width < len(m.Pixels))
	}
	return joined
}

// shareOfOnes is the mean of an image of ones and zeros.
func shareOfOnes(m imageops.Image) float64 {
	return float64(len(pixelsWhere(m, m))) / float64(len(m.Pixels))
}

// Share is how much of a view is occluded, from 0 to 1.
func (o *Occlusions) Share(view int) float64 {
	if o == nil {
		return 0
	}
	return shareOfOnes(imageops.ViewOf(o.hidden, view))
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
		level := imageops.ViewOf(b.mean, view)
		// Constant borders go too: they hold the view's mean, which the bar has drawn away from the specimen's level.
		open := without(extreme(imageops.ViewOf(recorded, view), -1, 1), imageops.ViewOf(o.hidden, view))
		for i, weight := range open.Pixels {
			replaced.Section(view)[i] = 1 - weight
		}
		copy(level.Pixels, smoothed(level, open, 3).Pixels)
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
