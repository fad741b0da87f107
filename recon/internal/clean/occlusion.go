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
	// An occlusion differs from the neighbouring view by at least this many typical deviations, and by half of the specimen's contrast.
	occlusionDeviations = 6
	leastOccluded       = 0.005 // the least share of a view; anything smaller is a feature of the specimen
	widestStep          = 12    // degrees; views that are further apart aren't compared
)

// Occlusions are the parts of views that a grid bar or thick ice hides. A nil Occlusions hides nothing.
type Occlusions struct {
	factor int
	hidden *mrcio.Volume // binned: 1 where occluded, or else 0
}

// FindOcclusions returns the occlusions of a stack, or nil. It compares each view with its neighbour towards the lowest tilt. A wide
// patch is occluded if its level differs from the neighbour's by more than shading, parallax and noise can explain.
func FindOcclusions(pool *parallel.Pool, stack *mrcio.Volume, angles []float64) *Occlusions {
	const leastSide, leastViews = 8, 5
	b := newBins(pool, stack, max(4, max(stack.NX, stack.NY)/occlusionSide))
	if min(b.mean.NX, b.mean.NY) < leastSide/2 || b.mean.NX < leastSide || stack.NZ < leastViews {
		return nil
	}
	order := tomo.ByAngle(angles)
	recorded := b.recorded()
	flattest := slices.MinFunc(order, func(a, b int) int { return int(1e3 * (math.Abs(angles[a]) - math.Abs(angles[b]))) })
	lowest := slices.Index(order, flattest)
	// The view at the lowest tilt may be occluded itself, so the first reference is the median of the views around it.
	near := order[min(max(lowest-leastViews/2, 0), len(order)-leastViews):][:leastViews]
	start := reference{medianView(b.mean, angles, near, angles[flattest]), angles[flattest], quantile(b.roughness.Section(flattest), 0.5)}
	threshold := occlusionThreshold(b.mean, recorded, angles, order, start.level)
	found := &Occlusions{b.factor, imageops.BoxOf(b.mean).NewVolume()}
	pool.For(2, func(_, side int) {
		inner := start
		for place := lowest; place >= 0 && place < len(order); place += 2*side - 1 {
			view := order[place]
			var hidden imageops.Image
			level, roughness := imageops.ViewOf(b.mean, view), imageops.ViewOf(b.roughness, view)
			hidden, inner = inner.compare(level, roughness, imageops.ViewOf(recorded, view), angles[view], threshold)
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

// medianView returns each bin's median over some views, after stretching them to one angle and subtracting their own medians.
func medianView(stack *mrcio.Volume, angles []float64, views []int, angle float64) imageops.Image {
	images := make([]imageops.Image, len(views))
	levels := make([]float32, len(views))
	values := make([]float32, len(views))
	for i, view := range views {
		images[i] = seenFrom(imageops.ViewOf(stack, view), angles[view], angle)
		levels[i] = quantile(stack.Section(view), 0.5)
	}
	return images[0].Tabulate(func(bin int) float32 {
		for i, m := range images {
			values[i] = m.Pixels[bin] - levels[i]
		}
		return quantile(values, 0.5)
	})
}

// occlusionThreshold returns the least difference in level between neighbouring views that counts as an occlusion.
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

// reference is a view with its occlusions filled in, with which the next view is compared.
type reference struct {
	level     imageops.Image
	angle     float64
	roughness float32
}

// compare returns a view's occluded bins, and the reference for the next view.
func (r reference) compare(level, roughness, recorded imageops.Image, angle float64,
	threshold float32) (hidden imageops.Image, next reference) {
	expected := seenFrom(r.level, r.angle, angle)
	if math.Abs(angle-r.angle) > widestStep {
		expected = level
	}
	change := level.Tabulate(func(i int) float32 { return level.Pixels[i] - expected.Pixels[i] })
	low, high := extreme(expected, -1, parallax), extreme(expected, 1, parallax)
	// split grows the region that agrees with the reference, starting from the median level of the seed's bins. The
	// rest is hidden, except for narrow patches, which are features of the specimen.
	split := func(seed imageops.Image) (visible, hidden imageops.Image) {
		offset := quantile(pixelsWhere(change, seed), 0.5)
		shade := level.Tabulate(func(int) float32 { return offset })
		for round := range 5 {
			hidden = level.Tabulate(func(i int) float32 {
				// A filled border holds the view's mean, which shading can set apart from the bins beside it, so it is allowed more.
				value := level.Pixels[i] - shade.Pixels[i]
				allowed := threshold * (2 - recorded.Pixels[i])
				return oneIf(value < low.Pixels[i]-allowed || value > high.Pixels[i]+allowed)
			})
			if round == 0 { // Thin strips along an edge or a border may lie at any level, so they aren't used as seeds.
				visible = without(recorded, hidden)
				if slices.Contains(hidden.Pixels, 1) {
					visible = eroded(visible)
				}
			}
			// A curved shading could also match the level behind a bar, but that region wouldn't be connected to the visible one.
			visible = joinedTo(without(recorded, hidden), visible)
			if !slices.Contains(hidden.Pixels, 1) {
				return visible, hidden
			}
			shade = newShading(visible).of(change)
		}
		hidden = level.Tabulate(func(i int) float32 { return max(hidden.Pixels[i], recorded.Pixels[i]-visible.Pixels[i]) })
		return visible, dilated(eroded(hidden))
	}
	visible, hidden := split(recorded)
	// A bar may hide most of a view, and then the two regions are swapped. Their noise tells, since a bar leaves far fewer counts.
	mismatch := func(part imageops.Image) float64 {
		return math.Abs(math.Log(float64(quantile(pixelsWhere(roughness, part), 0.5) / r.roughness)))
	}
	if shareOfOnes(hidden) > leastOccluded && mismatch(visible) > mismatch(hidden)+math.Ln2 {
		_, hidden = split(hidden.Tabulate(func(i int) float32 {
			return hidden.Pixels[i] * oneIf(math.Abs(math.Log(float64(roughness.Pixels[i]/r.roughness))) < 1)
		}))
	}
	if shareOfOnes(hidden) < leastOccluded {
		clear(hidden.Pixels)
	}
	if slices.Contains(hidden.Pixels, 1) {
		hidden = dilated(hidden) // An occlusion's edge is soft.
	}
	visible = without(recorded, hidden)
	if !slices.Contains(visible.Pixels, 0) {
		return hidden, reference{level, angle, quantile(roughness.Pixels, 0.5)}
	}
	shade := smoothed(change, visible, 2)
	next = reference{angle: angle, roughness: quantile(pixelsWhere(roughness, visible), 0.5)}
	next.level = level.Tabulate(func(i int) float32 {
		return expected.Pixels[i] + shade.Pixels[i] + visible.Pixels[i]*(change.Pixels[i]-shade.Pixels[i])
	})
	return hidden, next
}

func oneIf(condition bool) float32 {
	if condition {
		return 1
	}
	return 0
}

// without returns a mask with zeros wherever another mask has ones.
func without(m, other imageops.Image) imageops.Image {
	return m.Tabulate(func(i int) float32 { return m.Pixels[i] * (1 - other.Pixels[i]) })
}

// joinedTo returns the parts of a mask that are connected to a seed.
func joinedTo(m, seeds imageops.Image) imageops.Image {
	joined := imageops.NewImage(m.Width, m.Height)
	var next []int
	visit := func(i int, inside bool) {
		if inside && m.Pixels[i] > joined.Pixels[i] {
			joined.Pixels[i] = 1
			next = append(next, i)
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

// shareOfOnes returns the mean of a mask.
func shareOfOnes(m imageops.Image) float64 {
	return float64(len(pixelsWhere(m, m))) / float64(len(m.Pixels))
}

// Share returns the share of a view that is occluded, from 0 to 1.
func (o *Occlusions) Share(view int) float64 {
	if o == nil {
		return 0
	}
	return shareOfOnes(imageops.ViewOf(o.hidden, view))
}

// Filled returns the views with their occluded parts replaced by a smooth continuation of the rest, which a
// back-projection's filter ignores. It returns the stack itself if nothing is occluded.
func (o *Occlusions) Filled(pool *parallel.Pool, stack *mrcio.Volume) *mrcio.Volume {
	if o == nil {
		return stack
	}
	b := newBins(pool, stack, o.factor)
	filled := imageops.Copy(stack)
	recorded := b.recorded()
	replaced := imageops.BoxOf(b.mean).NewVolume()
	pool.For(stack.NZ, func(_, view int) {
		if o.Share(view) == 0 {
			return
		}
		level := imageops.ViewOf(b.mean, view)
		// Filled borders are replaced too, since they hold the view's mean, which the bar has pulled away from the specimen's level.
		visible := without(eroded(imageops.ViewOf(recorded, view)), imageops.ViewOf(o.hidden, view))
		for i, weight := range visible.Pixels {
			replaced.Section(view)[i] = 1 - weight
		}
		copy(level.Pixels, smoothed(level, visible, 3).Pixels)
		fill, shares := make([]float32, stack.NX*stack.NY), make([]float32, stack.NX*stack.NY)
		addEnlargedView(fill, 1, b.mean, view, stack, o.factor)
		addEnlargedView(shares, 1, replaced, view, stack, o.factor)
		for i, value := range stack.Section(view) {
			filled.Section(view)[i] = value + imageops.Unit(shares[i])*(fill[i]-value)
		}
	})
	return filled
}

// mask clears the weights that lie in occluded parts. The weights are binned by a factor of their own.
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
