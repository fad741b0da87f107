package clean

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// outsideReach is how far above and below the box mass is looked for, in thicknesses.
const outsideReach = 1.25

// thickened is the box, with a margin in z on each side, so wide that no ray leaves through its sides.
func thickened(box tomo.Geometry, margin int) tomo.Geometry {
	box.NZ += 2 * margin
	return box.Widened()
}

func searched(box tomo.Geometry) tomo.Geometry {
	return thickened(box, int(outsideReach*float64(box.NZ)))
}

// outsideMass returns what mass above and below the box, such as frost, adds to the views,
// and the part of that from beyond a quarter of the thickness, which is no part of the specimen.
//
// A much larger volume is fitted in rounds, each with the variances that the last one's energy gives. Empty
// space so loses its variance and compact mass gains it, while the box always keeps that of the specimen.
func (v *binnedViews) outsideMass(ctx context.Context) (all, far *mrcio.Volume, err error) {
	const rounds, steps = 7, 4
	g := searched(v.box)
	s, margin := newSolver(v.pool, g, v.weights, v.noise), (g.NZ-v.box.NZ)/2
	volume, variances := s.filled(0), s.filled(1/float64(g.NZ))
	area, specimen := volume.NX*volume.NY, float32(v.noise/float64(v.box.NZ))
	for round := range rounds {
		if round > 0 {
			for i, value := range volume.Data {
				variances.Data[i] = 2*value*value + 1e-4*specimen
			}
			imageops.Smooth(v.pool, variances, 3)
			for i := margin * area; i < (g.NZ-margin)*area; i++ {
				variances.Data[i] = max(variances.Data[i], specimen)
			}
		}
		if err := s.improve(ctx, volume, variances, v.levels, steps); err != nil {
			return nil, nil, err
		}
	}
	clear(volume.Data[margin*area : (g.NZ-margin)*area])
	all, err = s.operator.Project(ctx, volume)
	if err != nil {
		return nil, nil, err
	}
	margin = max(0, margin-(v.box.NZ+3)/4)
	clear(volume.Data[margin*area : (g.NZ-margin)*area])
	far, err = s.operator.Project(ctx, volume)
	return all, far, err
}
