package prepare

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// fit measures how well an alignment brings neighbouring views into register.
type fit struct {
	chain  *chain
	scores []float64 // each link's correlation
}

// centreOf returns where the aligned view's centre lies in the raw view, measured from the raw view's centre.
func centreOf(t mrcio.Transform) [2]float64 { return tomo.Unturned(t, -t.D[0], -t.D[1]) }

// fit scores an alignment. Whatever the specimen, tilting moves nothing along the axis. Across
// it, a point moves by up to its distance from the axis times the step in angle, so that much is allowed.
func (c *chain) fit(transforms []mrcio.Transform) fit {
	p := c.probe
	f := fit{c, make([]float64, len(c.links))}
	for i, link := range c.links {
		from, to := centreOf(transforms[link.from]), centreOf(transforms[link.to])
		across := tomo.Unturned(transforms[link.to], 1, 0)
		x, y := (to[0]-from[0])/p.factor, (to[1]-from[1])/p.factor
		radius := (math.Abs(across[0])*float64(p.spectra.Width) + math.Abs(across[1])*float64(p.spectra.Height)) / 2
		reach := 0.5 + radius*min(0.5, math.Abs(c.angles[link.to]-c.angles[link.from])*math.Pi/180)
		f.scores[i] = math.Inf(-1)
		for offset := -math.Ceil(2*reach) / 2; offset <= reach; offset += 0.5 {
			f.scores[i] = max(f.scores[i], link.atShift(x+offset*across[0], y+offset*across[1]))
		}
	}
	return f
}

// score returns the mean correlation of neighbours.
func (f fit) score() float64 { return floats.Sum(f.scores) / float64(max(1, len(f.scores))) }

// share returns the share of the links at which the alignment's correlation exceeds closeness x peak - slack.
// Only links with a plain peak count, and the share is unknown if there are too few of those.
func (f fit) share(closeness, slack float64) (share float64, known bool) {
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

// isOutOfRegister reports whether many neighbours plainly miss each other.
// Views that still need a local alignment match best a little aside, so for those the test is more lenient.
func (f fit) isOutOfRegister(warped bool) bool {
	if warped {
		share, known := f.share(0.3, 0)
		return known && share < 0.3
	}
	share, known := f.share(0.6, 0)
	return known && share < 0.55
}

// jitters reports whether many neighbours miss each other by a little, as those of a well tracked raw stack do: by about
// half a pixel of a copy, and at least one binned pixel. It holds only for unshifted views,
// because the peak may come from a camera's fixed pattern, which a shift would move.
func (f fit) jitters() bool {
	p := f.chain.probe
	share, known := f.share(min(0.95, 1-0.3/(p.factor*p.factor)), p.noise)
	return known && share < 0.6
}

// isExact reports whether nearly all neighbours plainly are in register.
func (f fit) isExact() bool {
	share, known := f.share(0.9, 0)
	return known && share > 0.8
}

// beats reports whether this fit is better than another, by more than chance and by a margin that matters.
func (f fit) beats(other fit) bool { return f.beatsBy(other, 4, 0.02) }

// likelyBeats reports whether this fit is likely better than another, however little.
func (f fit) likelyBeats(other fit) bool { return f.beatsBy(other, 2, 0.002) }

func (f fit) beatsBy(other fit, deviations, leastGain float64) bool {
	const leastLinks = 8
	if len(f.scores) < leastLinks {
		return false
	}
	gains := floats.SubTo(make([]float64, len(f.scores)), f.scores, other.scores)
	mean, deviation := stat.MeanStdDev(gains, nil)
	chance := deviations / math.Sqrt(float64(len(gains)))
	return mean > chance*deviation && mean > leastGain*f.score() && f.score() > (2+chance)*f.chain.probe.noise
}
