package ddw

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
)

// pair is the two halves of a box, as the network now sees them.
type pair struct {
	source            *Source
	box               Box
	passes            [2][][]*mrcio.Volume
	estimates, filled [2]*mrcio.Volume
}

// observePair looks at a box, or at all that its rays cross if the source can be projected.
func (t *Training) observePair(ctx context.Context, source *Source, box Box) (*pair, error) {
	if source.projects {
		box = source.band(box)
	}
	p := &pair{source: source, box: box}
	if t.latest != nil && t.latest.source == source && t.latest.box == p.box {
		return t.latest, nil
	}
	for half := range 2 {
		observation := source.Observe(Part(half), p.box)
		keep := func(inputs []*mrcio.Volume) { p.passes[half] = append(p.passes[half], inputs) }
		var err error
		if p.estimates[half], err = t.Network.Estimate(ctx, observation, Effort{Flips: 1, onPass: keep}); err != nil {
			return nil, err
		}
		if p.filled[half], err = observation.filled(ctx, p.estimates[half]); err != nil {
			return nil, err
		}
	}
	t.latest = p
	return p, nil
}

// Validate gives the share of each half's WBP that the other half's estimate leaves
// unexplained, always in the same well-filled block of the first source.
func (t *Training) Validate(ctx context.Context) (float64, error) {
	draw := t.draws[0]
	p, err := t.observePair(ctx, draw.source, draw.fullest())
	if err != nil {
		return 0, err
	}
	var energies [2]float64
	for half, estimate := range p.estimates {
		for i, explanation := range []*mrcio.Volume{estimate, nil} {
			left, err := p.source.Observe(Part(1-half), p.box).unexplained(ctx, explanation)
			if err != nil {
				return 0, err
			}
			energies[i] += energy(left.Data)
		}
	}
	if energies[1] == 0 {
		return 1, nil
	}
	return energies[0] / energies[1], nil
}
