package ctf

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
)

// ErrNoRings says that the views don't show the defocus.
var ErrNoRings = errors.New("there are no Thon rings to fit")

// Estimate is what the rings of a series show.
type Estimate struct {
	Optics Optics // that it was fitted with
	Views  []ViewEstimate
	// Hand is 1 if the defocus rises with u tan θ, as IMOD has it, -1 if it falls, and 0 if the views can't tell.
	Hand       int
	Resolution float64 // of the last clear ring, in Å
	Rings      evidence.Rings
}

// ViewEstimate is what one view shows.
type ViewEstimate struct {
	Defocus *mrcio.Defocus // nil if it has no rings, even with its neighbours
	Score   float64        // the height of its own rings, in standard errors
	// Pooled says that those were too faint, so that it was fitted together with its neighbours in tilt.
	Pooled bool
}

// Estimate fits the views that were added. No more can be added after it.
func (s *Spectra) Estimate(ctx context.Context, optics Optics) (*Estimate, error) {
	const rounds = 3
	s.image, s.planes = nil, nil
	p := optics.phases()
	noRings := fmt.Errorf("%w: the views' spectrum doesn't have the first %d zeros of any defocus from %g to %.3g µm",
		ErrNoRings, LeastRings, leastDefocus/1e4, s.mostDefocus/1e4)
	start, found := s.chooseStart(p)
	if !found {
		return nil, noRings
	}
	f := newFit(s, p, start)
	expected := prior{start.defocus, startSpread}
	estimate := &Estimate{Optics: optics}
	for round := range rounds {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f.removeBackgrounds()
		if f.measureHeights(); len(f.heights) == f.first {
			return nil, noRings
		}
		if round > 0 {
			f.chooseAstigmatism()
		}
		sums := f.sumSectors()
		f.chooseSlope(sums, expected)
		scan := f.scanFar(sums)
		f.chooseShift(scan, expected)
		estimate.Views = f.chooseDefoci(scan, expected)
		if len(f.known) == 0 {
			return nil, noRings
		}
		expected = priorOf(estimate.Views)
		f.centre = expected.centre
	}
	estimate.Hand, estimate.Rings = f.slope.hand, f.describeRings()
	estimate.Resolution = 1 / f.frequencyOf((float64(f.rings)+0.5)*math.Pi)
	return estimate, nil
}

// startSpread is how far the views' defoci are expected to lie from a candidate's, in Å.
const startSpread = 3000

// chooseStart returns the candidate under which the views' own rings are highest. Likeness alone can't
// choose, since the sum of views at several defoci can look like the rings of another, with a plate.
func (s *Spectra) chooseStart(p phases) (best candidate, found bool) {
	const lead = 1.1 // that a candidate needs over one from more views
	highest := 0.0
	for _, c := range s.candidates(p) {
		f := newFit(s, p, c)
		f.removeBackgrounds()
		if f.measureHeights(); len(f.heights) == f.first {
			continue
		}
		if likelihood := f.scanFar(f.sumSectors()).likelihood(c.shift, prior{c.defocus, startSpread}); likelihood > lead*highest {
			best, highest = c, likelihood
		}
	}
	return best, highest > 0
}

func (v ViewEstimate) found() bool { return v.Defocus != nil }

// chooseDefoci fits each view, and notes those that have a defocus.
func (f *fit) chooseDefoci(s scan, expected prior) []ViewEstimate {
	estimates := make([]ViewEstimate, len(f.views))
	f.known = nil
	for i, view := range f.views {
		f.defoci[i] = expected.centre
		if len(view.strips) == 0 {
			continue
		}
		estimates[i] = f.chooseDefocus(s, i, expected)
		if estimates[i].found() {
			f.defoci[i] = estimates[i].Defocus.Mean
			f.known = append(f.known, i)
		}
	}
	return estimates
}

// chooseDefocus gives a view with faint rings as many neighbours as it needs. It doesn't get their defocus if its own
// spectrum speaks against that: among clear neighbours, a view without their rings is at another focus, or shows nothing.
func (f *fit) chooseDefocus(s scan, view int, expected prior) ViewEstimate {
	const leastScore, mostNeighbours = 3.5, 8
	const byChance = 2.5 // standard errors by which a view may fall short of half its neighbours' score
	own := s.peak([]int{view}, f.shift, expected)
	estimate := ViewEstimate{Score: max(0, own.score)}
	if own.score >= leastScore {
		estimate.Defocus = f.withMean(own.defocus)
		return estimate
	}
	neighbours := slices.DeleteFunc(f.nearestTo(f.views[view].tilt), func(other int) bool { return other == view })
	for count := 2; count <= mostNeighbours; count += 2 {
		group := append([]int{view}, neighbours[:min(count, len(neighbours))]...)
		best := s.peak(group, f.shift, expected)
		if best.score < leastScore {
			continue
		}
		ofEach := best.score / math.Sqrt(float64(len(group)))
		if s.score(view, f.shift, best.defocus) >= ofEach/2-byChance {
			estimate.Defocus, estimate.Pooled = f.withMean(best.defocus), true
		}
		break
	}
	return estimate
}

// withMean adds to a view's defocus what all views share.
func (f *fit) withMean(mean float64) *mrcio.Defocus {
	return &mrcio.Defocus{
		Mean: mean, Astigmatism: 2 * cmplx.Abs(f.astigmatism), Azimuth: degrees(cmplx.Phase(f.astigmatism)) / 2,
		PhaseShift: degrees(f.shift),
	}
}

// priorOf takes the median of the defoci and their median deviation.
func priorOf(views []ViewEstimate) prior {
	const leastSpread = 500
	var values []float64
	for _, view := range views {
		if view.found() {
			values = append(values, view.Defocus.Mean)
		}
	}
	slices.Sort(values)
	centre := values[len(values)/2]
	for i, value := range values {
		values[i] = math.Abs(value - centre)
	}
	slices.Sort(values)
	return prior{centre, max(leastSpread, 1.5*values[len(values)/2])}
}

// frequencyOf inverts χ at the median defocus.
func (f *fit) frequencyOf(phase float64) float64 {
	linear, rise := f.phases.perDefocus*f.centre, phase-f.shift-f.phases.constant
	return math.Sqrt(max(0, 2*rise/(linear+math.Sqrt(max(0, linear*linear-4*f.phases.spherical*rise)))))
}

func (f *fit) describeRings() (r evidence.Rings) {
	p := f.profile()
	p = p[:min(len(p), (3*f.rings/2+2)*stepsPerRing)]
	heights := falling(p.rings())
	for i, step := range p {
		if step.counts > 0 {
			r.Frequencies = append(r.Frequencies, f.frequencyOf(((float64(i)+0.5)/stepsPerRing+0.5)*math.Pi))
			r.Measured = append(r.Measured, step.excess/step.counts)
			r.Fitted = append(r.Fitted, max(0, heights[i/stepsPerRing])*step.template/step.counts)
		}
	}
	return r
}
