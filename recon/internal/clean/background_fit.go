package clean

import (
	"cmp"
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// volumeFit finds the likeliest volume for binned views, given each voxel's variance.
// It ignores each view's shading, and the bins that have no weight.
type volumeFit struct {
	pool     *parallel.Pool
	operator *tomo.Operator
	shadings shadings
	noise    float64 // a bin's variance
}

func newVolumeFit(pool *parallel.Pool, g tomo.Geometry, shadings shadings, noise float64) *volumeFit {
	return &volumeFit{pool, tomo.NewOperator(pool, g), shadings, noise}
}

// uniform returns a volume of the fit's size with one value throughout.
func (f *volumeFit) uniform(value float64) *mrcio.Volume {
	g := f.operator.Geometry()
	volume := mrcio.NewVolume(g.NX, f.shadings[0].weights.Height, g.NZ)
	imageops.Rescale(volume, 0, value)
	return volume
}

// addBackProjection weighs views by the inverse of their noise, in place, and adds their back-projection to a volume.
// The coarser a pattern is, the less of it the views share, so the weight is a ramp. That also makes the fit converge fast.
func (f *volumeFit) addBackProjection(ctx context.Context, volume, views *mrcio.Volume) error {
	const floor, knee = 0.02, 0.25 // cycles a bin
	f.shadings.remove(f.pool, views)
	if err := fft.CosineAlongX(ctx, f.pool, views, false); err != nil {
		return err
	}
	for i := range views.Data {
		views.Data[i] *= float32(min(1, (float64(i%views.NX)/float64(2*views.NX)+floor)/knee) / f.noise)
	}
	if err := fft.CosineAlongX(ctx, f.pool, views, true); err != nil {
		return err
	}
	f.shadings.remove(f.pool, views)
	return f.operator.AddBackProjection(ctx, volume, views)
}

// improve moves a volume towards the likeliest one, by the given number of steps of conjugate gradients.
func (f *volumeFit) improve(ctx context.Context, volume, variances, views *mrcio.Volume, steps int) error {
	// gradient sets dst to the gradient of the cost at a volume, whose projection less the views is the misfit.
	gradient := func(dst, volume, misfit *mrcio.Volume) error {
		f.pool.Ranges(len(dst.Data), dst.NX*dst.NY, func(_, start, end int) {
			for i := start; i < end; i++ {
				dst.Data[i] = volume.Data[i] / variances.Data[i]
			}
		})
		return f.addBackProjection(ctx, dst, misfit)
	}
	curvature := float32(0.3 * float64(views.NZ) / f.noise) // about the diagonal of the views' part of the matrix
	system := tomo.System{
		Matrix: func(dst, src *mrcio.Volume) error {
			projected, err := f.operator.Project(ctx, src)
			return cmp.Or(err, gradient(dst, src, projected))
		},
		Preconditioner: func(dst, src *mrcio.Volume) error {
			f.pool.Ranges(len(dst.Data), dst.NX*dst.NY, func(_, start, end int) {
				for i := start; i < end; i++ {
					dst.Data[i] = src.Data[i] * variances.Data[i] / (1 + variances.Data[i]*curvature)
				}
			})
			return nil
		},
	}
	misfit, err := f.operator.Project(ctx, volume)
	imageops.AddScaled(misfit.Data, -1, views.Data)
	residual := imageops.BoxOf(volume).NewVolume()
	if err := cmp.Or(err, gradient(residual, volume, misfit)); err != nil {
		return err
	}
	imageops.Rescale(residual, -1, 0)
	return system.Solve(ctx, volume, residual, steps)
}
