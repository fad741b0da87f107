package reconcile

import (
	"context"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Response returns about the largest eigenvalue of P P' at each frequency across the tilt axis, where P is the projector.
// It is the inverse of a ramp where neighbouring views overlap in Fourier space, and the length of a ray beyond that.
func Response(g tomo.Geometry) func(frequency float64) float64 {
	views := float64(len(g.Angles))
	ray := 1.15 * float64(g.NZ)
	step := (slices.Max(g.Angles) - slices.Min(g.Angles)) / max(views-1, 1) * math.Pi / 180
	return func(frequency float64) float64 {
		interpolation := math.Cos(0.75 * math.Pi * frequency)
		overlap := 1 / (math.Abs(frequency)*step + 1e-9)
		own := ray * interpolation * interpolation
		return min(ray*views, math.Sqrt(own*own+overlap*overlap))
	}
}

// ViewFilter returns a filter for views of a stack's size. Its gain depends on the frequency across the tilt axis, and on the radial one.
func ViewFilter(like *mrcio.Volume, gain func(across, radius float64) float64) *fft.Mask {
	return fft.NewMask(like.NX, like.NY, 1.05, func(ky, kx float64) float64 { return gain(kx, math.Sqrt(kx*kx+ky*ky)) })
}

// solveWiener returns (P P' + Λ)⁻¹ views, whose back-projection is the Wiener estimate of the volume. It overwrites the views.
//
// The operator P must explain every ray, so that nothing is forced into the box. Λ is the views' noise over their
// signal, which acts as a filter of the views. The dampings are its logarithms.
func solveWiener(ctx context.Context, pool *parallel.Pool, p *tomo.Operator, views *mrcio.Volume, dampings Curve) (*mrcio.Volume, error) {
	const steps = 4 // The preconditioner leaves little for them to do.
	response := Response(p.Geometry())
	noise := ViewFilter(views, func(_, radius float64) float64 { return math.Exp(dampings.At(radius)) })
	inverse := ViewFilter(views, func(across, radius float64) float64 { return 1 / (response(across) + math.Exp(dampings.At(radius))) })
	inverse.ShareScratch(noise)
	system := tomo.System{
		Matrix: func(dst, src *mrcio.Volume) error {
			projected, err := p.Reproject(ctx, src, p)
			noise.ApplyToViews(pool, dst, src)
			imageops.AddScaled(dst.Data, 1, projected.Data)
			return err
		},
		Preconditioner: func(dst, src *mrcio.Volume) error {
			inverse.ApplyToViews(pool, dst, src)
			return nil
		},
	}
	solution := imageops.BoxOf(views).NewVolume()
	return solution, system.Solve(ctx, solution, views, steps)
}
