package reconcile

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Wiener returns the best linear reconstruction for the views' own signal and noise, apart from its mean.
func Wiener(ctx context.Context, pool *parallel.Pool, views tomo.Views) (volume *mrcio.Volume, err error) {
	box := imageops.Box{Size: [3]int{views.Geometry.NZ, views.Stack.NY, views.Geometry.NX}}
	var model *clean.Background
	margin := 0
	if views.Geometry.Rays != tomo.Slab {
		views.Stack, _, err = tomo.Centre(ctx, pool, views.Geometry, views.Stack)
	} else {
		model, err = clean.FindBackground(ctx, pool, views, nil)
		if err == nil {
			views.Stack = model.Detail(views.Stack)
			margin = model.Margin
		}
	}
	if err != nil {
		return nil, err
	}
	f, err := newWienerFilter(ctx, pool, views.Halves(), margin)
	if err != nil {
		return nil, err
	}
	volume, err = f.reconstruct(ctx, pool, views, model.Mask)
	if err == nil {
		model.AddDensity(volume, box)
	}
	return volume, err
}

// wienerFilter is the Wiener filter of one series.
type wienerFilter struct {
	margin   int
	dampings Curve // the logarithm of noise over signal, in each shell
}

// newWienerFilter measures the views' signal and noise. The signal is the part that both halves share.
func newWienerFilter(ctx context.Context, pool *parallel.Pool, halves [2]tomo.Views, margin int) (wienerFilter, error) {
	const leastSignal, mostSignal = 0.003, 0.95 // shares of a view's power
	c := wienerFilter{margin: margin}
	slabs := c.slabsOf(pool, halves)
	// A probe of white noise measures the geometry's effect on a signal of unit power.
	probe := imageops.Copy(halves[0].Stack)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range probe.Data {
		probe.Data[i] = float32(random.NormFloat64())
	}
	own := imageops.Copy(halves[0].Stack)
	other := imageops.Copy(halves[1].Stack)
	var predicted, crossed, returned *mrcio.Volume
	for _, job := range []struct {
		result **mrcio.Volume
		views  *mrcio.Volume
		to     *tomo.Operator
	}{{&predicted, own, slabs[1]}, {&crossed, probe, slabs[1]}, {&returned, probe, slabs[0]}} {
		var err error
		*job.result, err = slabs[0].Reproject(ctx, job.views, job.to)
		if err != nil {
			return c, err
		}
	}
	if err := toCosines(ctx, pool, predicted, crossed, returned, probe, own, other); err != nil {
		return c, err
	}
	response := Response(slabs[0].Geometry())
	even := func(across float64) float64 { return 1 / response(across) }
	flat := func(float64) float64 { return 1 }
	shared := shellMeans(predicted, other, even)
	overlap := shellMeans(crossed, crossed, even)
	power := shellMeans(own, own, flat)
	rays := shellMeans(probe, returned, flat)
	for shell := range c.dampings {
		signal := shared[shell] / overlap[shell] * rays[shell] / power[shell]
		if !(signal > leastSignal) { // This also catches the NaN of a shell with no coefficient.
			signal = leastSignal
		}
		signal = min(signal, mostSignal)
		c.dampings[shell] = math.Log(max(rays[shell], 1e-2*float64(slabs[0].Geometry().NZ)) * (1 - signal) / signal)
	}
	return c, nil
}

// slabsOf returns a projector for each half, on one common support.
func (c wienerFilter) slabsOf(pool *parallel.Pool, halves [2]tomo.Views) (slabs [2]*tomo.Operator) {
	supports := [2]tomo.Geometry{halves[0].Geometry.Support(c.margin), halves[1].Geometry.Support(c.margin)}
	for half, support := range supports {
		support.NX = max(supports[0].NX, supports[1].NX)
		slabs[half] = tomo.NewOperator(pool, support)
	}
	return slabs
}

func toCosines(ctx context.Context, pool *parallel.Pool, stacks ...*mrcio.Volume) error {
	for _, stack := range stacks {
		if err := fft.CosineOfViews(ctx, pool, stack, false); err != nil {
			return err
		}
	}
	return nil
}

// shellMeans averages the products of two transformed stacks, with a weight for each frequency across the tilt axis.
func shellMeans(a, b *mrcio.Volume, weight func(across float64) float64) (means Curve) {
	var counts Curve
	shells := ScalesOfCosines(a.NX, a.NY, 0)
	weights := make([]float64, a.NX)
	for x := range weights {
		weights[x] = weight(float64(x) / float64(2*a.NX))
	}
	for view := range a.NZ {
		for i, value := range a.Section(view) {
			means[shells[i]] += weights[i%a.NX] * float64(value) * float64(b.Section(view)[i])
			counts[shells[i]]++
		}
	}
	for shell, count := range counts {
		means[shell] /= max(count, 1)
	}
	return means
}

// reconstruct returns the Wiener estimate of some views' volume. The function mask clears the pixels that hold no data.
func (c wienerFilter) reconstruct(ctx context.Context, pool *parallel.Pool, views tomo.Views,
	mask func(*mrcio.Volume)) (*mrcio.Volume, error) {
	data := imageops.Copy(views.Stack)
	volume := views.Box().NewVolume()
	mask(data)
	s := tomo.NewOperator(pool, views.Geometry.Support(c.margin))
	solution, err := solveWiener(ctx, pool, s, data, c.dampings)
	if err != nil {
		return nil, err
	}
	return volume, s.AddBackProjection(ctx, volume, solution)
}
