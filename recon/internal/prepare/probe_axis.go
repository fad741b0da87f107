package prepare

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
)

const (
	axisSteps = 90 // directions that are tried in a half turn
	// axisLag is the tilt between the views that are compared, in degrees.
	axisLag = 27
	// axisTolerance is the least error of a tilt axis that the views can show, in degrees.
	axisTolerance = 8
)

// axisEvidence says, for each direction in the stored views, how much of their detail survives a tilt.
// The only line that all views' spectra share is the one along the tilt axis.
type axisEvidence struct {
	kept, doubt [axisSteps]float64 // the share, and its standard error
	best        int                // the step that keeps most
	degrees     float64            // the best direction, from y, between -90 and 90; the views can't tell its two ends apart
	isKnown     bool               // the best direction stands out
}

// axis returns the evidence from views that are brought into register by the transforms' shifts or, for nil, by their own peaks.
func (c *chain) axis(transforms []mrcio.Transform) *axisEvidence {
	spectra := c.registered(transforms)
	near, _ := c.coherence(spectra, 0)
	far, pairs := c.coherence(spectra, min(axisLag, c.angularRange()/3))
	e := &axisEvidence{}
	if pairs < 4 {
		return e
	}
	p := c.probe
	power := p.meanPower()
	var nearSums, farSums, variances [axisSteps]float64
	for step := range axisSteps {
		sin, cos := math.Sincos(float64(step) * math.Pi / axisSteps)
		// The line is one coefficient wide near the origin, and as wide as a step of direction further out.
		width := 1 / math.Hypot(float64(p.spectra.Width)*cos, float64(p.spectra.Height)*sin)
		for i, b := range p.bins {
			along := math.Abs(b.ky*cos - b.kx*sin)
			if weight := 1 - math.Abs(b.kx*cos+b.ky*sin)/max(width, 2*along*math.Pi/axisSteps); weight > 0 {
				weight *= b.count * along * along // Coarse detail survives a tilt in any direction.
				nearSums[step] += weight * near[i]
				farSums[step] += weight * far[i]
				variances[step] += weight * weight * power[i] * power[i]
			}
		}
	}
	for step, nearSum := range nearSums {
		deviation := math.Sqrt(variances[step] / float64(pairs))
		e.doubt[step] = math.Inf(1)
		if nearSum > 4*deviation {
			e.kept[step], e.doubt[step] = farSums[step]/nearSum, deviation/nearSum
		}
	}
	// The top of the peak is flat, so each direction is summed with its neighbours to find the middle.
	height := func(step int) (sum float64) {
		for near := -2; near <= 2; near++ {
			at := (step + near + axisSteps) % axisSteps
			sum += max(0, e.kept[at]-2*e.doubt[at])
		}
		return sum
	}
	for step := range axisSteps {
		if height(step) > height(e.best) {
			e.best = step
		}
	}
	e.degrees = math.Remainder(float64(e.best)*180/axisSteps, 180)
	usual := median(slices.Clone(e.kept[:]))
	e.isKnown = e.kept[e.best] > 0.4 && e.kept[e.best]-usual > max(0.25, 4*e.doubt[e.best])
	return e
}

// confirms reports whether the views show an axis near the given one.
func (e *axisEvidence) confirms(degrees float64) bool {
	return e.isKnown && angleBetween(degrees, e.degrees) <= axisTolerance
}

// contradicts reports whether the views show another axis, and plainly share less along the given one.
func (e *axisEvidence) contradicts(degrees float64) bool {
	if !e.isKnown || e.confirms(degrees) {
		return false
	}
	given := (int(math.Round(math.Remainder(degrees, 180)*axisSteps/180)) + axisSteps) % axisSteps
	gap := e.kept[e.best] - e.kept[given]
	return gap > 0.2*e.kept[e.best] && gap > 3*math.Hypot(e.doubt[given], e.doubt[e.best])
}

// registered returns the spectra in the chain's order, each shifted onto the others.
func (c *chain) registered(transforms []mrcio.Transform) [][]complex128 {
	p := c.probe
	spectra := make([][]complex128, len(c.views))
	alongX, alongY := make([]complex128, p.spectra.Columns()), make([]complex128, p.spectra.Height)
	var x, y float64
	for place, view := range c.views {
		if transforms != nil {
			centre := centreOf(transforms[view])
			x, y = centre[0]/p.factor, centre[1]/p.factor
		} else if place > 0 {
			x, y = x+c.links[place-1].x, y+c.links[place-1].y
		}
		for column := range alongX {
			alongX[column] = cmplx.Rect(1, 2*math.Pi*x*float64(column)/float64(p.spectra.Width))
		}
		for row := range alongY {
			alongY[row] = cmplx.Rect(1, 2*math.Pi*y*math.Remainder(float64(row)/float64(p.spectra.Height), 1))
		}
		spectra[place] = make([]complex128, len(p.bins))
		for i, b := range p.bins {
			spectra[place][i] = b.of(view) * alongX[b.column] * alongY[b.row]
		}
	}
	return spectra
}

// coherence returns each bin's mean product over pairs of views that lie a lag apart, in degrees, or of neighbours for a lag of 0.
// Steep views are left out, because much of their field is not in the others.
func (c *chain) coherence(spectra [][]complex128, lag float64) (products []float64, pairs int) {
	const steepest = 51
	products = make([]float64, len(c.probe.bins))
	for from, view := range c.views {
		to := from + 1
		if lag > 0 {
			to++
		}
		for to < len(c.views) && c.angles[c.views[to]]-c.angles[view] < lag-0.5 {
			to++
		}
		if to >= len(c.views) || max(-c.angles[view], c.angles[c.views[to]]) > steepest+0.5 {
			continue
		}
		for i, a := range spectra[from] {
			products[i] += real(a)*real(spectra[to][i]) + imag(a)*imag(spectra[to][i])
		}
		pairs++
	}
	for i := range products {
		products[i] /= float64(max(pairs, 1))
	}
	return products, pairs
}

// angularRange returns the degrees from the chain's first view to its last.
func (c *chain) angularRange() float64 {
	return c.angles[c.views[len(c.views)-1]] - c.angles[c.views[0]]
}

// isStill reports whether the stored views show one picture at all tilts, whatever their noise and their shifts.
// A specimen that is round about the axis does that too, but its picture is its own mirror image, so such pictures don't count.
func (c *chain) isStill() bool {
	p := c.probe
	lag := max(30, c.angularRange()/3)
	var near float64
	var pairs [][2]int
	for place, view := range c.views {
		to := slices.IndexFunc(c.views, func(other int) bool { return c.angles[other] >= c.angles[view]+lag })
		if to < place+2 {
			continue
		}
		near += c.links[place].best
		pairs = append(pairs, [2]int{view, c.views[to]})
	}
	if len(pairs) < 3 {
		return false
	}
	if far := floats.Sum(peaksOf(p.matches(pairs))); far < 0.95*near || !p.isPlain(far/float64(len(pairs))) {
		return false
	}
	// The mirror image about any line along y has the conjugate of the coefficient at -ky.
	mirror := fft.NewSpectra(nil, p.spectra.Width, p.spectra.Height, 1)
	for _, b := range p.bins {
		re, im := mirror.At(b.column, (mirror.Height-b.row)%mirror.Height)
		re[0], im[0] = b.re[c.views[1]], -b.im[c.views[1]]
	}
	return p.matchesWith(mirror, [][2]int{{c.views[0], 0}})[0].best < 0.6*near/float64(len(pairs))
}
