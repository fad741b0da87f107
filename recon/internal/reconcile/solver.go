package reconcile

import (
	"context"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// This file holds the linear filters that make a volume agree with its views, as far as their noise allows.
//
// The Wiener estimate of a volume is P' (P P' + Λ)⁻¹ views. P projects a
// slab so wide that it explains every ray, and thick enough for the specimen, so nothing is forced into the
// box. Λ is the views' noise over their signal at each frequency, which acts as a filter of the views.

// BoxFitSteps is how many steps of conjugate gradients a solution takes. The preconditioner leaves them little to do.
const BoxFitSteps = 4

// Support is the volume that may explain a box's views: for a slab, wider, and thicker by a margin on each side.
func Support(box tomo.Geometry, margin int) tomo.Geometry {
	if box.Rays != tomo.Slab {
		return box
	}
	box.NZ += 2 * margin
	return box.Widened()
}

// slab projects and back-projects a support, a band at a time.
type slab struct {
	pool          *parallel.Pool
	geometry      tomo.Geometry
	projector     *tomo.Projector
	volume, views []simd.Row
}

func newSlab(pool *parallel.Pool, support tomo.Geometry) *slab {
	s := &slab{pool: pool, geometry: support, projector: tomo.NewProjector(pool, support)}
	s.volume, s.views = s.projector.NewBands()
	return s
}

func (s *slab) backProject(views *mrcio.Volume, y int) {
	imageops.LoadBand(s.pool, s.views, views, y)
	s.projector.Backward(s.volume, s.views)
}

// reproject gives the back-projection of some views as another set of views, or the same, sees it.
func (s *slab) reproject(ctx context.Context, views *mrcio.Volume, to *slab) (*mrcio.Volume, error) {
	seen := mrcio.NewVolume(views.NX, views.NY, len(to.geometry.Angles))
	return seen, imageops.EachBand(ctx, views.NY, nil, func(y int) {
		s.backProject(views, y)
		to.projector.Forward(to.views, s.volume)
		imageops.StoreBand(s.pool, seen, y, to.views)
	})
}

// addTo adds the middle of the views' back-projection to a volume.
func (s *slab) addTo(ctx context.Context, volume, views *mrcio.Volume) error {
	g, one, lines := s.geometry, imageops.UniformBand(1), imageops.NewBand(s.pool.Workers()*volume.NX)
	return imageops.EachBand(ctx, views.NY, nil, func(y int) {
		s.backProject(views, y)
		s.pool.For(volume.NZ, func(worker, z int) {
			line := lines[worker*volume.NX:][:volume.NX]
			imageops.LoadBandSection(line, volume, y, z)
			simd.CombineRows(line, one, line, one, s.volume[(z+(g.NZ-volume.NZ)/2)*g.NX+(g.NX-volume.NX)/2:])
			imageops.StoreBandSection(volume, y, z, line)
		})
	})
}

// Response returns about the largest eigenvalue of P P' at each frequency across the tilt axis. Where
// neighbouring views overlap in Fourier space it is the inverse of a ramp, and beyond that the length of a ray.
func Response(g tomo.Geometry) func(frequency float64) float64 {
	views, ray := float64(len(g.Angles)), 1.15*float64(g.NZ)
	step := (slices.Max(g.Angles) - slices.Min(g.Angles)) / max(views-1, 1) * math.Pi / 180
	return func(frequency float64) float64 {
		interpolation := math.Cos(0.75 * math.Pi * frequency)
		overlap := 1 / (math.Abs(frequency)*step + 1e-9)
		own := ray * interpolation * interpolation
		return min(ray*views, math.Sqrt(own*own+overlap*overlap))
	}
}

// AddBackProjection adds the plain back-projection of some views to their volume.
func AddBackProjection(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, views tomo.Views) error {
	return newSlab(pool, views.Geometry).addTo(ctx, volume, views.Stack)
}

// ViewFilter is a filter of views of one size, with a gain for the frequencies across the tilt axis and in all.
func ViewFilter(like *mrcio.Volume, gain func(across, radius float64) float64) *fft.Mask {
	return fft.NewMask(like.NX, like.NY, 1.05, func(ky, kx float64) float64 { return gain(kx, math.Sqrt(kx*kx+ky*ky)) })
}

// solve gives (P P' + Λ)⁻¹ residual, and uses up the residual. The dampings are the logarithms of Λ.
func (s *slab) solve(ctx context.Context, residual *mrcio.Volume, dampings Curve) (*mrcio.Volume, error) {
	noise := ViewFilter(residual, func(_, radius float64) float64 { return math.Exp(dampings.At(radius)) })
	response := Response(s.geometry)
	precondition := ViewFilter(residual, func(across, radius float64) float64 {
		return 1 / (response(across) + math.Exp(dampings.At(radius)))
	})
	precondition.ShareScratch(noise)
	box := imageops.BoxOf(residual)
	solution, direction, scratch, previous := box.NewVolume(), box.NewVolume(), box.NewVolume(), math.Inf(1)
	for range BoxFitSteps {
		precondition.ApplyToViews(s.pool, scratch, residual)
		energy := imageops.Dot(residual.Data, scratch.Data)
		if !(energy > 0) {
			break
		}
		imageops.Rescale(direction, energy/previous, 0)
		imageops.AddScaled(direction.Data, 1, scratch.Data)
		image, err := s.reproject(ctx, direction, s)
		if err != nil {
			return nil, err
		}
		noise.ApplyToViews(s.pool, scratch, direction)
		imageops.AddScaled(image.Data, 1, scratch.Data)
		length := float32(energy / imageops.Dot(direction.Data, image.Data))
		imageops.AddScaled(solution.Data, length, direction.Data)
		imageops.AddScaled(residual.Data, -length, image.Data)
		previous = energy
	}
	return solution, ctx.Err()
}
