package ctf

import (
	"cmp"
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
	Views []ViewEstimate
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

// Estimate fits the views that were added, and uses them up.
func (s *Spectra) Estimate(ctx context.Context, optics Optics) (*Estimate, error) {
	const leastLikeness, rounds = 4, 3
	s.image, s.planes = nil, nil
	p := optics.phases()
	// Steep views blur their rings until the slope is known, and the focus may drift. So the flattest are tried alone too.
	flattest := slices.SortedStableFunc(slices.Values(s.views), func(a, b viewSpectra) int { return cmp.Compare(math.Abs(a.tilt), math.Abs(b.tilt)) })
	var start candidate
	for _, count := range []int{len(flattest), (len(flattest) + 4) / 5} {
		if found := s.search(p, s.pooled(flattest[:count])); found.likeness > start.likeness {
			start = found
		}
	}
	noRings := fmt.Errorf("%w: the views' spectrum doesn't have the first %d zeros of any defocus from %g to %g µm",
		ErrNoRings, LeastRings, leastDefocus/1e4, mostDefocus/1e4)
	if start.likeness < leastLikeness {
		return nil, noRings
	}
	f, expected := newFit(s, p, start), prior{start.defocus, 3000}
	estimate := &Estimate{}
	for round := range rounds {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if f.measureHeights(); len(f.heights) == f.first {
			return nil, noRings
		}
		if round > 0 {
			f.chooseAstigmatism()
		}
		sums := f.sumSectors()
		f.chooseSlope(sums, expected)
		scan := f.scan(sums, f.slope)
		f.chooseShift(scan, expected)
		if estimate.Views = f.chooseDefoci(scan, expected); !slices.ContainsFunc(estimate.Views, ViewEstimate.found) {
			return nil, noRings
		}
		expected = priorOf(estimate.Views)
		f.centre = expected.centre
	}
	estimate.Hand, estimate.Rings = f.slope.hand, f.describeRings()
	estimate.Resolution = 1 / f.frequencyOf((float64(f.rings)+0.5)*math.Pi)
	return estimate, nil
}

func (v ViewEstimate) found() bool { return v.Defocus != nil }

// chooseDefoci gives a view with faint rings as many neighbours as it needs.
func (f *fit) chooseDefoci(s scan, expected prior) []ViewEstimate {
	const leastScore, mostNeighbours = 3.5, 8
	estimates := make([]ViewEstimate, len(f.views))
	for i, view := range f.views {
		f.defoci[i] = expected.centre
		if len(view.strips) == 0 {
			continue
		}
		nearest := make([]int, 0, len(f.views))
		for other := range f.views {
			nearest = append(nearest, (i+other)%len(f.views))
		}
		slices.SortStableFunc(nearest, func(a, b int) int {
			return cmp.Compare(math.Abs(f.views[a].tilt-view.tilt), math.Abs(f.views[b].tilt-view.tilt))
		})
		for neighbours := 0; neighbours <= mostNeighbours; neighbours += 2 {
			best := s.peak(nearest[:min(1+neighbours, len(nearest))], f.shift, expected)
			if neighbours == 0 {
				estimates[i].Score = max(0, best.score)
			}
			if best.score >= leastScore {
				f.defoci[i], estimates[i].Pooled = best.defocus, neighbours > 0
				estimates[i].Defocus = &mrcio.Defocus{
					Mean: best.defocus, Astigmatism: 2 * cmplx.Abs(f.astigmatism), Azimuth: degrees(cmplx.Phase(f.astigmatism)) / 2, PhaseShift: degrees(f.shift),
				}
				break
			}
		}
	}
	return estimates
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
