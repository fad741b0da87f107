package tomo

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Centre returns the volume's mean, and a copy of the views without that mean's projection and without any constant that was added
// to them. For a slab the volume's mean can't be known, so it returns 0, and each view loses its own mean.
func Centre(ctx context.Context, pool *parallel.Pool, g Geometry, views *mrcio.Volume) (*mrcio.Volume, float64, error) {
	if g.Rays == Slab {
		return withoutViewMeans(pool, views), 0, nil
	}
	offset, err := estimateOffset(ctx, pool, g, views)
	if err != nil {
		return nil, 0, err
	}
	centred, mean := withoutMean(pool, g, views, offset)
	return centred, mean, nil
}

func withoutViewMeans(pool *parallel.Pool, views *mrcio.Volume) *mrcio.Volume {
	centred := *views
	centred.Data = slices.Clone(views.Data)
	pool.For(views.NZ, func(_, view int) { centreColumns(centred.Section(view), views.NX, 0, views.NX) })
	return &centred
}

// withoutMean removes an offset from the views, and then the projection of the uniform volume that best explains
// the rest. It also returns that volume's value.
func withoutMean(pool *parallel.Pool, g Geometry, views *mrcio.Volume, offset float64) (*mrcio.Volume, float64) {
	paths := NewProjector(pool, g).PathLengths()
	profile := meanOverY(views)
	floats.AddConst(-offset, profile)
	mean := floats.Dot(paths, profile) / max(floats.Dot(paths, paths), 1)
	centred := mrcio.NewVolume(views.NX, views.NY, views.NZ)
	pool.For(views.NZ*views.NY, func(_, line int) {
		for u, path := range paths[line/views.NY*views.NX:][:views.NX] {
			centred.Data[line*views.NX+u] = float32(float64(views.Data[line*views.NX+u]) - offset - mean*path)
		}
	})
	return centred, mean
}

// meanOverY returns the mean of each column of the views, [view][u].
func meanOverY(views *mrcio.Volume) []float64 {
	profile := make([]float64, views.NZ*views.NX)
	for line := range views.NZ * views.NY {
		sums := profile[line/views.NY*views.NX:][:views.NX]
		for u, value := range views.Data[line*views.NX:][:views.NX] {
			sums[u] += float64(value)
		}
	}
	floats.Scale(1/float64(views.NY), profile)
	return profile
}

// estimateOffset finds a constant that was added to all views. A regression on the path lengths alone would take a dense centre for
// a negative offset. So it uses generalised least squares, in which any smooth volume may explain the views.
func estimateOffset(ctx context.Context, pool *parallel.Pool, g Geometry, views *mrcio.Volume) (float64, error) {
	const voxels, sigma, damping, steps = 64 * 64, 2, 0.1, 50
	const data, path, constant = 0, 1, 2 // the lanes that hold the views and the two regressors
	g, factor := coarseGeometry(g, voxels)
	views, level := coarseViews(pool, views, g.Width, factor)
	operator := NewOperator(pool, g)
	profile := meanOverY(views)
	paths := operator.PathLengths()
	inputs := imageops.NewBand(len(paths))
	meanPath := max(stat.Mean(paths, nil), 1)
	for i := range inputs {
		inputs[i][data], inputs[i][path], inputs[i][constant] = float32(profile[i]), float32(paths[i]/meanPath-1), 1
	}
	fit := newBandFit(operator, sigma, 1)
	copy(fit.residual, inputs)
	if err := fit.solve(ctx, []lanes{uniformLanes(damping)}, steps); err != nil {
		return 0, err
	}
	operator.Forward(fit.solution, fit.correction(fit.shifted[0].solution))
	// cost is the least-squares objective as a bilinear form of two lanes.
	cost := func(a, b int) (sum float64) {
		for i := range inputs {
			in, x, fitted := &inputs[i], &fit.shifted[0].solution[i], &fit.solution[i]
			sum += float64(in[a]-fitted[a])*float64(in[b]-fitted[b]) + damping*float64(x[a]*fitted[b]+x[b]*fitted[a])/2
		}
		return sum
	}
	pp, pc, cc := cost(path, path), cost(path, constant), cost(constant, constant)
	dp, dc := cost(data, path), cost(data, constant)
	determinant := pp*cc - pc*pc
	if !(determinant > 1e-6*pp*cc) { // All paths are equally long, so an offset can't be told from a mean.
		return 0, nil
	}
	return level + (dc*(pp+pc)-dp*(cc+pc))/determinant, nil
}
