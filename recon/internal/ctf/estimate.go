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

// Estimate is the CTF that the Thon rings of a series show.
type Estimate struct {
	Optics Optics // the optics that the fit assumed
	Views  []ViewEstimate
	// Hand is 1 if the defocus rises with u tan θ, as IMOD has it, -1 if it falls, and 0 if the views can't tell.
	Hand       int
	Resolution float64 // of the last clear ring, in Å
	Rings      evidence.Rings
}

// ViewEstimate is the defocus that one view's rings show.
type ViewEstimate struct {
	Defocus *mrcio.Defocus // nil if the view shows no rings, even together with its neighbours
	Score   float64        // the height of its own rings, in standard errors
	// Pooled says that its own rings were too faint, so it was fitted together with its neighbours in tilt.
	Pooled bool
}

// Estimate fits the views that were added. No more can be added after it.
func (s *Spectra) Estimate(ctx context.Context, optics Optics) (*Estimate, error) {
	const rounds = 3
	s.image, s.planes = nil, nil
	p := optics.phases()
	noRings := fmt.Errorf("%w: the views' spectrum doesn't have the first %d zeros of any defocus from %g to %.3g µm",
		ErrNoRings, leastRings, leastDefocus/1e4, s.mostDefocus/1e4)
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
	estimate.Hand = f.slope.hand
	estimate.Rings = f.describeRings()
	estimate.Resolution = 1 / f.frequencyOf((float64(f.rings)+0.5)*math.Pi)
	return estimate, nil
}

// startSpread is how far the views' defoci are expected to lie from a candidate's, in Å.
const startSpread = 3000

// chooseStart returns the candidate under which the single views' rings are highest. The likeness of the summed spectrum can't
// decide, since a sum of views at several defoci can look like the rings of another defocus with a phase plate.
func (s *Spectra) chooseStart(p phases) (best candidate, found bool) {
	const advantage = 1.1 // the factor by which a candidate must beat one that rests on more views
	highest := 0.0
	for _, c := range s.candidates(p) {
		f := newFit(s, p, c)
		f.removeBackgrounds()
		if f.measureHeights(); len(f.heights) == f.first {
			continue
		}
		if likelihood := f.scanFar(f.sumSectors()).likelihood(c.shift, prior{c.defocus, startSpread}); likelihood > advantage*highest {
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

// chooseDefocus fits one view. If its rings are faint, it adds as many neighbours as it needs. The view doesn't get their defocus if its
// own spectrum speaks against that: a view that lacks the rings of its clear neighbours is at another focus, or shows nothing.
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
			estimate.Defocus = f.withMean(best.defocus)
			estimate.Pooled = true
		}
		break
	}
	return estimate
}

// withMean returns a view's whole defocus from its mean, with the astigmatism and the phase shift that all views share.
func (f *fit) withMean(mean float64) *mrcio.Defocus {
	return &mrcio.Defocus{
		Mean: mean, Astigmatism: 2 * cmplx.Abs(f.astigmatism), Azimuth: degrees(cmplx.Phase(f.astigmatism)) / 2,
		PhaseShift: degrees(f.shift),
	}
}

// priorOf returns the prior from the median of the views' defoci, and their median deviation.
func priorOf(views []ViewEstimate) prior {
	const leastSpread = 500
	var values []float64
	for _, view := range views {
		if view.found() {
			values = append(values, view.Defocus.Mean)
		}
	}
	centre := quantile(values, 0.5)
	for i, value := range values {
		values[i] = math.Abs(value - centre)
	}
	return prior{centre, max(leastSpread, 1.5*quantile(values, 0.5))}
}

// frequencyOf returns the frequency at which χ has a given value, at the median defocus.
func (f *fit) frequencyOf(phase float64) float64 {
	linear := f.phases.perDefocus * f.centre
	rise := phase - f.shift - f.phases.constant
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

// Against returns the median ratio of the measured defocus to a transfer's, over the views that have rings of
// their own. It returns 1 if too few views have any.
func (e *Estimate) Against(t *Transfer) float64 {
	const leastViews = 3
	var ratios []float64
	for view, estimate := range e.Views {
		if estimate.found() && !estimate.Pooled {
			ratios = append(ratios, estimate.Defocus.Mean/max(t.Defoci[view].Mean, 1))
		}
	}
	if len(ratios) < min(leastViews, len(e.Views)) {
		return 1
	}
	return quantile(ratios, 0.5)
}

// Overrule replaces a view's defocus in a file's transfer by the measured one, if the view's own rings are clear
// and plainly disagree. The astigmatism of measured must have been turned as the file's was.
func (e *Estimate) Overrule(file, measured *Transfer) {
	const clearScore = 5
	// Two programs' fits of one view differ by less than this share of the defocus, or by less than this many Å.
	const share, least = 0.05, 1500
	overruled := 0
	for view, estimate := range e.Views {
		rings := measured.Defoci[view]
		if estimate.Score >= clearScore && math.Abs(rings.Mean-file.Defoci[view].Mean) > max(least, share*rings.Mean) {
			file.Defoci[view] = rings
			overruled++
		}
	}
	if overruled > 0 {
		file.Source += fmt.Sprintf(", overruled by the Thon rings in %d of %d views", overruled, len(e.Views))
	}
}
