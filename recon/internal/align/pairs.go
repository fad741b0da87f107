package align

import (
	"cmp"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// viewPair is the best match of two views by a shift alone.
type viewPair struct {
	first, second int        // indices in the model
	shift         [2]float64 // of the second view's content from the first one's, on the slab
	correlation   float64
	significance  float64 // the peak, in deviations of the correlations at all shifts
}

// pairMatcher correlates whole stretched views with their neighbours, at one binning.
type pairMatcher struct {
	grid
	images            *mrcio.Volume
	spectra, products *fft.Spectra
}

// newPairMatcher returns a matcher for models with the given number of views. Its grid suits any direction of the axis.
func (p *pyramid) newPairMatcher(level, views int) *pairMatcher {
	side := max(p.size[0], p.size[1])
	f := p.newGrid(p.levels[level], [2]float64{2 * side, 1.1 * side}, views) // Stretched onto the slab, a view at 60° is twice as wide.
	return &pairMatcher{*f, f.newImages(), f.newSpectra(), f.newSpectra()}
}

// pairs matches each view with the next reach views.
func (c *pairMatcher) pairs(model *tiltModel, reach int) (pairs []viewPair) {
	c.stretch(c.images, model)
	c.spectra.Forward(c.images)
	energies := c.flatten(model)
	for lag := 1; lag <= reach && lag < c.count; lag++ {
		var apart [][2]int
		for i := range c.count - lag {
			apart = append(apart, [2]int{i, i + lag})
		}
		c.products.Correlate(c.images, c.spectra, c.spectra, apart)
		found := make([]viewPair, c.count-lag)
		c.pool.For(len(found), func(_, i int) {
			x, y, height, deviation := peakOf(imageops.ViewOf(c.images, i))
			found[i] = viewPair{first: i, second: i + lag, shift: [2]float64{x * c.pixel(), y * c.pixel()}}
			if deviation > 0 {
				found[i].correlation = height / math.Sqrt(energies[i]*energies[i+lag])
				found[i].significance = height / deviation
			}
		})
		pairs = append(pairs, found...)
	}
	return pairs
}

// likeness returns the sum of the correlations of neighbouring views, as the model stretches them.
func (c *pairMatcher) likeness(model *tiltModel) (sum float64) {
	for _, pair := range c.pairs(model, 2) {
		sum += pair.correlation
	}
	return sum
}

// searchOffset sets the model's tilt offset roughly, to where neighbours are most alike, and returns that likeness.
// The slab's slope changes how each view must be stretched.
func (c *pairMatcher) searchOffset(model *tiltModel) float64 {
	const step, steps = 10, 3
	start := model.shared[termOffset]
	likeness := make([]float64, 2*steps+1)
	for i := range likeness {
		model.shared[termOffset] = start + float64(i-steps)*step
		likeness[i] = c.likeness(model)
	}
	best := slices.Index(likeness, slices.Max(likeness))
	offset := 0.0
	if best > 0 && best < 2*steps {
		offset, _ = imageops.Vertex(likeness[best-1], likeness[best], likeness[best+1])
	}
	model.shared[termOffset] = start + (float64(best-steps)+offset)*step
	return likeness[best]
}

// flatten takes the square root of each amplitude, so that a straight edge counts for little, and fades out the finest detail.
// It returns each view's energy.
func (c *pairMatcher) flatten(model *tiltModel) []float64 {
	const highest = 0.45 // cycles a pixel
	_, secants := stretches(model)
	energies := make([]float64, c.count)
	for kx := range c.columns() {
		for ky := range c.height {
			fx, fy := c.spectra.Frequencies(kx, ky)
			re, im := c.spectra.At(kx, ky)
			for i, secant := range secants {
				gain := imageops.Unit(float32(1 - (fx*fx*secant*secant+fy*fy)/(highest*highest)))
				power := re[i]*re[i] + im[i]*im[i]
				if gain > 0 && power > 0 {
					gain /= sqrt32(sqrt32(power))
				}
				re[i], im[i] = gain*re[i], gain*im[i]
				energies[i] += float64(gain * gain * power)
			}
		}
	}
	return energies
}

// pairLevels is how many of the coarsest binnings whole views are correlated at.
const pairLevels = 2

// joinPairs finds the axis, the slope and each view's shift roughly, and leaves out the views that match no neighbour.
func (a *aligner) joinPairs(axis Axis) error {
	pairs, err := a.matchPairs(axis)
	if err != nil {
		return err
	}
	group := largestGroup(pairs, len(a.model.views), leastSignificance)
	a.model.shiftOnSlab(group)
	_, err = a.leaveOut(func(i int) bool {
		_, isJoined := group[i]
		return !isJoined
	})
	return cmp.Or(a.advance(0.1), err)
}

// matchPairs sets the model's axis and slope roughly, and correlates each view with its neighbours.
// Views that don't match at the coarsest binning are tried again at the next.
func (a *aligner) matchPairs(axis Axis) ([]viewPair, error) {
	const reach = 4
	count := len(a.model.views)
	offset := a.model.shared[termOffset]
	var pairs []viewPair
	var group map[int][2]float64
	for level := 0; level < min(pairLevels, len(a.views.levels)) && len(group) < count; level++ {
		matcher := a.views.newPairMatcher(level, count)
		if 4*len(group) < 3*count {
			pairs = nil
			a.model.shared[termOffset] = offset
			if err := a.searchStretch(matcher, axis); err != nil {
				return nil, err
			}
		}
		pairs = append(pairs, matcher.pairs(a.model, reach)...)
		group = largestGroup(pairs, count, leastSignificance)
	}
	return pairs, nil
}

// searchStretch sets the axis and the slope that make a slab's views most alike, and measures the specimen's roundness there.
func (a *aligner) searchStretch(matcher *pairMatcher, axis Axis) error {
	if a.model.isRound {
		a.model.shared[termAxis] = axis.Degrees
		return nil
	}
	// Only a stretch across the true axis makes tilted neighbours alike.
	a.model.shared[termAxis] = bestAxis(axis, func(degrees float64) float64 {
		a.model.shared[termAxis] = degrees
		return matcher.likeness(a.model)
	})
	if err := a.advance(0.15); err != nil {
		return err
	}
	stretched := matcher.searchOffset(a.model)
	round := a.model.clone()
	round.isRound = true
	unstretched := matcher.likeness(round)
	a.roundness = unstretched / stretched
	return nil
}

// bestAxis returns the direction of the axis for which fit is greatest. A given axis is kept unless another is clearly better.
func bestAxis(axis Axis, fit func(degrees float64) float64) float64 {
	const directions, step = 12, 180.0 / 12
	const clearly = 0.15 // the margin over the given axis, as a share of the range of all fits
	if axis.Trust == Certain {
		return axis.Degrees
	}
	fits := make([]float64, directions)
	for i := range fits {
		fits[i] = fit(axis.Degrees + float64(i)*step)
	}
	best := max(0, slices.Index(fits, slices.Max(fits)))
	if axis.mayBeOverruled() && !(fits[best]-fits[0] > clearly*(fits[best]-slices.Min(fits))) {
		return axis.Degrees
	}
	offset, _ := imageops.Vertex(fits[(best+directions-1)%directions], fits[best], fits[(best+1)%directions])
	return axis.Degrees + math.Remainder((float64(best)+offset)*step, 180)
}

// largestGroup joins views by their matches of at least a threshold of significance.
// It takes the surest matches first, so that a bad view misleads no other.
// It returns the shift on the slab of each view in the largest group, by its index in the model.
func largestGroup(pairs []viewPair, count int, threshold float64) map[int][2]float64 {
	slices.SortStableFunc(pairs, func(p, q viewPair) int { return cmp.Compare(q.significance, p.significance) })
	groups := make([]map[int][2]float64, count) // of each view
	for view := range groups {
		groups[view] = map[int][2]float64{view: {}}
	}
	for _, pair := range pairs {
		kept, joined := groups[pair.first], groups[pair.second]
		if _, areJoined := kept[pair.second]; areJoined || !(pair.significance >= threshold) {
			continue
		}
		first, second := kept[pair.first], joined[pair.second]
		for view, shift := range joined {
			kept[view] = [2]float64{shift[0] - second[0] + first[0] + pair.shift[0], shift[1] - second[1] + first[1] + pair.shift[1]}
			groups[view] = kept
		}
	}
	return slices.MaxFunc(groups, func(a, b map[int][2]float64) int { return len(a) - len(b) })
}
