package ddw

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
)

// pair is the two halves of a box, as the network now sees them.
type pair struct {
	source            *Source
	box               grid.Box
	passes            [2][][]*mrcio.Volume
	estimates, filled [2]*mrcio.Volume
}

// observePair looks at a box, or at all that its rays cross if the source can be projected.
func (t *Training) observePair(ctx context.Context, source *Source, box grid.Box) (*pair, error) {
	if source.projects {
		box = source.band(box)
	}
	p := &pair{source: source, box: box}
	if t.latest != nil && t.latest.source == source && t.latest.box == p.box {
		return t.latest, nil
	}
	err := t.Network.pool.Branch(2, func(half int) (err error) {
		observation := source.Observe(Part(half), p.box)
		keep := func(inputs []*mrcio.Volume) { p.passes[half] = append(p.passes[half], inputs) }
		p.estimates[half], err = t.Network.Estimate(ctx, observation, Effort{Flips: 1, onPass: keep})
		if err != nil {
			return err
		}
		p.filled[half], err = observation.filled(ctx, p.estimates[half])
		return err
	})
	if err != nil {
		return nil, err
	}
	t.latest = p
	return p, nil
}
