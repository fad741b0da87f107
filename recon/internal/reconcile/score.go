package reconcile

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// imaging turns projections, in place, into the images that the microscope would record.
type imaging func(projections *mrcio.Volume) error

func asProjected(*mrcio.Volume) error { return nil }

// scoreImaged returns the share of the views' variance that a volume predicts, and for each view the correlation of
// predicted and real detail. Gain and offsets don't count, and nor do rays that leave a slab through its sides.
func scoreImaged(ctx context.Context, pool *parallel.Pool, views tomo.Views, volume *mrcio.Volume, image imaging) (variance float64,
	detail []float64, err error) {
	g := views.Geometry
	detail = make([]float64, views.Stack.NZ)
	if g.Rays == tomo.Slab { // Those rays are projected all the same, so that the band-pass meets no edge.
		g.Rays = tomo.Box
	}
	projector := tomo.NewProjector(pool, g)
	predicted, err := projector.Project(ctx, volume)
	if err == nil {
		err = image(predicted)
	}
	if err != nil {
		return 0, detail, err
	}
	lengths := projector.PathLengths()
	paths := imageops.Copy(predicted)
	for i := range paths.Data {
		paths.Data[i] = float32(lengths[i/paths.NX/paths.NY*paths.NX+i%paths.NX])
	}
	stacks := [3]*mrcio.Volume{imageops.Copy(views.Stack), predicted, paths}
	var all [3][]float64
	for i, stack := range stacks {
		for view := range stack.NZ {
			all[i] = append(all[i], usedPixels(views.Geometry, stack, view)...)
		}
		if err := bandPass(ctx, pool, stack); err != nil {
			return 0, detail, err
		}
	}
	for view := range detail {
		used := func(stack int) []float64 { return usedPixels(views.Geometry, stacks[stack], view) }
		detail[view] = correlation(used(0), used(1), used(2))
	}
	return math.Pow(max(0, correlation(all[0], all[1], all[2])), 2), detail, nil
}

// usedPixels lists a view's pixels that the ray model explains, less their mean.
func usedPixels(g tomo.Geometry, stack *mrcio.Volume, view int) (values []float64) {
	start, end := g.Used(view)
	for y := range stack.NY {
		for _, value := range stack.Section(view)[y*stack.NX:][start:end] {
			values = append(values, float64(value))
		}
	}
	floats.AddConst(-stat.Mean(values, nil), values)
	return values
}

// correlation returns the correlation of two images, after it removes from both the part that is proportional to the rays' lengths.
// That part is the volume's mean, which WBP can't know.
func correlation(measured, predicted, lengths []float64) float64 {
	if energy := floats.Dot(lengths, lengths); energy > 1e-3*float64(len(lengths)) {
		for _, values := range [][]float64{measured, predicted} {
			floats.AddScaled(values, -floats.Dot(values, lengths)/energy, lengths)
		}
	}
	norms := floats.Norm(measured, 2) * floats.Norm(predicted, 2)
	if norms == 0 {
		return 0
	}
	return floats.Dot(measured, predicted) / norms
}

// bandPass leaves each view's detail: its Gaussian blur of σ 0.5 pixels, less that of σ 5. A wider first blur would
// hide both the finest detail and the noise that a method lets through.
func bandPass(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume) error {
	if err := fft.CosineOfViews(ctx, pool, stack, false); err != nil {
		return err
	}
	for i := range stack.NX * stack.NY {
		kx, ky := float64(i%stack.NX)/float64(2*stack.NX), float64(i/stack.NX)/float64(2*stack.NY)
		exponent := -2 * math.Pi * math.Pi * (kx*kx + ky*ky)
		gain := float32(math.Exp(exponent/4) - math.Exp(25*exponent))
		for view := range stack.NZ {
			stack.Section(view)[i] *= gain
		}
	}
	return fft.CosineOfViews(ctx, pool, stack, true)
}
