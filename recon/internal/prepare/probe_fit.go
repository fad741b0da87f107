package prepare

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Fit is how well an alignment brings neighbouring views into register.
type Fit struct {
	chain  *Chain
	scores []float64 // each link's correlation
}

// centreOf is where a transform finds the aligned view's centre in the raw one, from its centre.
func centreOf(t mrcio.Transform) [2]float64 { return tomo.Unturned(t, -t.D[0], -t.D[1]) }

// Fit scores one transform a view. Whatever the specimen, tilting moves nothing along the axis. Across
// it, a point moves by up to its distance from the axis times the step in angle, so that much is allowed.
func (c *Chain) Fit(transforms []mrcio.Transform) Fit {
	p, fit := c.probe, Fit{c, make([]float64, len(c.links))}
	for i, link := range c.links {
		from, to, across := centreOf(transforms[link.from]), centreOf(transforms[link.to]), tomo.Unturned(transforms[link.to], 1, 0)
		x, y := (to[0]-from[0])/p.factor, (to[1]-from[1])/p.factor
		radius := (math.Abs(across[0])*float64(p.spectra.Width) + math.Abs(across[1])*float64(p.spectra.Height)) / 2
		reach := 0.5 + radius*min(0.5, math.Abs(c.angles[link.to]-c.angles[link.from])*math.Pi/180)
		fit.scores[i] = math.Inf(-1)
		for offset := -math.Ceil(2*reach) / 2; offset <= reach; offset += 0.5 {
			fit.scores[i] = max(fit.scores[i], link.atShift(x+offset*across[0], y+offset*across[1]))
		}
	}
	return fit
}

// Score is the mean correlation of neighbours.
func (f Fit) Score() float64 { return floats.Sum(f.scores) / float64(max(1, len(f.scores))) }

// share is the part of the links that come close to their peak, or within some slack of that, among those
// that show a plain one. It is unknown if too few do.
func (f Fit) share(closeness, slack float64) (share float64, known bool) {
	const leastLinks = 5
	plain := 0
	for i, link := range f.chain.links {
		if !f.chain.probe.isPlain(link.best) {
			continue
		}
		plain++
		if f.scores[i] > closeness*link.best-slack {
			share++
		}
	}
	return share / float64(max(plain, 1)), plain >= leastLinks && 4*plain >= len(f.scores)
}

// IsOff tells whether plainly many neighbours are out of register. Views that are
// still warped have their best match a little aside, so then nearly all must be.
func (f Fit) IsOff(warped bool) bool {
	if warped {
		share, known := f.share(0.3, 0)
		return known && share < 0.3
	}
	share, known := f.share(0.6, 0)
	return known && share < 0.55
}

// Jitters tells whether many neighbours miss each other by a little, as those of a well tracked raw stack do: by about
// half a pixel of a copy, and at least one of their own. It is for views as they are stored, since shifting
// them moves a camera's fixed pattern, which may hold the peak.
func (f Fit) Jitters() bool {
	p := f.chain.probe
	share, known := f.share(min(0.95, 1-0.3/(p.factor*p.factor)), p.noise)
	return known && share < 0.6
}

// IsExact tells whether nearly all neighbours plainly are in register.
func (f Fit) IsExact() bool {
	share, known := f.share(0.9, 0)
	return known && share > 0.8
}

// Beats tells whether this fit is better than another, by more than chance and more than a trifle.
func (f Fit) Beats(other Fit) bool { return f.beatsBy(other, 4, 0.02) }

// Edges tells whether this fit is likely better than another, however little.
func (f Fit) Edges(other Fit) bool { return f.beatsBy(other, 2, 0.002) }

func (f Fit) beatsBy(other Fit, deviations, trifle float64) bool {
	const leastLinks = 8
	if len(f.scores) < leastLinks {
		return false
	}
	gains := floats.SubTo(make([]float64, len(f.scores)), f.scores, other.scores)
	mean, deviation := stat.MeanStdDev(gains, nil)
	chance := deviations / math.Sqrt(float64(len(gains)))
	return mean > chance*deviation && mean > trifle*f.Score() && f.Score() > (2+chance)*f.chain.probe.noise
}
