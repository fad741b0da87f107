package clean

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// solver finds the likeliest volume for binned views, given each voxel's variance.
// Each view's shading is free, and bins with no weight don't count.
type solver struct {
	pool                  *parallel.Pool
	projector             *tomo.Projector
	volumeBand, viewsBand []simd.Row
	shadings              []*shading
	noise                 float64 // a bin's variance
}

func newSolver(pool *parallel.Pool, g tomo.Geometry, weights *mrcio.Volume, noise float64) *solver {
	s := &solver{pool: pool, projector: tomo.NewProjector(pool, g), shadings: make([]*shading, weights.NZ), noise: noise}
	s.volumeBand, s.viewsBand = s.projector.NewBands()
	pool.For(weights.NZ, func(_, view int) { s.shadings[view] = newShading(viewOf(weights, view)) })
	return s
}

// filled returns a volume of the solver's size with one value throughout.
func (s *solver) filled(value float64) *mrcio.Volume {
	g := s.projector.Geometry()
	volume := mrcio.NewVolume(g.NX, s.shadings[0].weights.ny, g.NZ)
	imageops.Rescale(volume, 0, value)
	return volume
}

func (s *solver) project(ctx context.Context, volume *mrcio.Volume) (*mrcio.Volume, error) {
	return s.projector.ProjectThrough(ctx, volume, s.volumeBand, s.viewsBand)
}

func (s *solver) removeShading(views *mrcio.Volume) {
	s.pool.For(views.NZ, func(_, view int) { s.shadings[view].remove(viewOf(views, view)) })
}

// backProject spreads views back, weighted by the inverse of their noise, and spoils them. The coarser a
// pattern, the more of it is a view's own, so the weight is a ramp. That also makes the solver converge fast.
func (s *solver) backProject(ctx context.Context, volume, views *mrcio.Volume) error {
	const floor, knee = 0.02, 0.25 // cycles a bin
	s.removeShading(views)
	if err := fft.CosineAlongX(ctx, s.pool, views, false); err != nil {
		return err
	}
	for i := range views.Data {
		views.Data[i] *= float32(min(1, (float64(i%views.NX)/float64(2*views.NX)+floor)/knee) / s.noise)
	}
	if err := fft.CosineAlongX(ctx, s.pool, views, true); err != nil {
		return err
	}
	s.removeShading(views)
	return imageops.EachBand(ctx, views.NY, nil, func(y int) {
		imageops.LoadBand(s.pool, s.viewsBand, views, y)
		s.projector.Backward(s.volumeBand, s.viewsBand)
		imageops.StoreBand(s.pool, volume, y, s.volumeBand)
	})
}

// sum adds up a function of the volume's sections, in a fixed order.
func (s *solver) sum(like *mrcio.Volume, section func(start, end int) float64) (total float64) {
	sums, area := make([]float64, like.NZ), like.NX*like.NY
	s.pool.For(like.NZ, func(_, z int) { sums[z] = section(z*area, (z+1)*area) })
	for _, sum := range sums {
		total += sum
	}
	return total
}

// improve takes steps of preconditioned conjugate gradients from the volume as it is.
func (s *solver) improve(ctx context.Context, volume, variances, views *mrcio.Volume, steps int) error {
	residual, direction, image := s.filled(0), s.filled(0), s.filled(0)
	x, w, r, p, q := volume.Data, variances.Data, residual.Data, direction.Data, image.Data
	missed, err := s.project(ctx, volume)
	if err != nil {
		return err
	}
	imageops.AddScaled(missed.Data, -1, views.Data)
	if err := s.backProject(ctx, image, missed); err != nil {
		return err
	}
	for i := range r {
		r[i] = -q[i] - x[i]/w[i]
	}
	curvature, previous := float32(0.3*float64(views.NZ)/s.noise), math.Inf(1)
	for range steps {
		energy := s.sum(volume, func(start, end int) (sum float64) {
			for i := start; i < end; i++ {
				q[i] = r[i] * w[i] / (1 + w[i]*curvature)
				sum += float64(q[i] * r[i])
			}
			return sum
		})
		if !(energy > 0) {
			break
		}
		imageops.Rescale(direction, energy/previous, 0)
		imageops.AddScaled(p, 1, q)
		projected, err := s.project(ctx, direction)
		if err != nil {
			return err
		}
		if err := s.backProject(ctx, image, projected); err != nil {
			return err
		}
		length := float32(energy / s.sum(volume, func(start, end int) (sum float64) {
			for i := start; i < end; i++ {
				q[i] += p[i] / w[i]
				sum += float64(q[i] * p[i])
			}
			return sum
		}))
		imageops.AddScaled(x, length, p)
		imageops.AddScaled(r, -length, q)
		previous = energy
	}
	return nil
}
