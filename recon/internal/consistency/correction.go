package consistency

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/fft"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/scales"
)

// Correction suits one series.
type Correction struct {
	// Shares is how much of the correction is made at each scale. With all of it, a fit from zeros is the Wiener filter.
	Shares scales.Curve

	margin   int
	signal   scales.Curve // its share of a view's power
	dampings scales.Curve // logarithms of Λ, for a view of a half
	// framed says that the halves are movie frames, so that a whole view has half of their noise.
	framed bool
}

// NewCorrection measures the views' signal and noise: the signal is what each half's views share with the other's.
func NewCorrection(ctx context.Context, pool *parallel.Pool, halves [2]projection.Views, margin int) (Correction, error) {
	const leastSignal, mostSignal = 0.003, 0.95 // shares of a view's power
	c := Correction{Shares: scales.Uniform(1), margin: margin, framed: slices.Equal(halves[0].Geometry.Angles, halves[1].Geometry.Angles)}
	slabs := c.slabsOf(pool, halves)
	// White noise shows what the geometry does to any signal of unit power.
	probe, random := grid.Copy(halves[0].Stack), rand.New(rand.NewPCG(1, 1))
	for i := range probe.Data {
		probe.Data[i] = float32(random.NormFloat64())
	}
	own, other := grid.Copy(halves[0].Stack), grid.Copy(halves[1].Stack)
	var predicted, crossed, returned *mrcio.Volume
	for _, job := range []struct {
		result **mrcio.Volume
		views  *mrcio.Volume
		to     *slab
	}{{&predicted, own, slabs[1]}, {&crossed, probe, slabs[1]}, {&returned, probe, slabs[0]}} {
		var err error
		*job.result, err = slabs[0].reproject(ctx, job.views, job.to)
		if err != nil {
			return c, err
		}
	}
	if err := toCosines(ctx, pool, predicted, crossed, returned, probe, own, other); err != nil {
		return c, err
	}
	even := func(across float64) float64 { return 1 / response(slabs[0].geometry, across) }
	flat := func(float64) float64 { return 1 }
	shared, overlap := shellMeans(predicted, other, even), shellMeans(crossed, crossed, even)
	power, rays := shellMeans(own, own, flat), shellMeans(probe, returned, flat)
	for shell := range c.dampings {
		signal := shared[shell] / overlap[shell] * rays[shell] / power[shell]
		if !(signal > leastSignal) { // as also in a shell with no coefficient
			signal = leastSignal
		}
		signal = min(signal, mostSignal)
		c.signal[shell] = signal
		c.dampings[shell] = math.Log(max(rays[shell], 1e-2*float64(slabs[0].geometry.NZ)) * (1 - signal) / signal)
	}
	return c, nil
}

// slabsOf gives both halves one support.
func (c Correction) slabsOf(pool *parallel.Pool, halves [2]projection.Views) (slabs [2]*slab) {
	supports := [2]projection.Geometry{Support(halves[0].Geometry, c.margin), Support(halves[1].Geometry, c.margin)}
	for half, support := range supports {
		support.NX = max(supports[0].NX, supports[1].NX)
		slabs[half] = newSlab(pool, support)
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
func shellMeans(a, b *mrcio.Volume, weight func(across float64) float64) (means scales.Curve) {
	var counts scales.Curve
	shells, weights := scales.OfCosines(a.NX, a.NY, 0), make([]float64, a.NX)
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

// residual is the views less the projection of their box.
func residual(ctx context.Context, pool *parallel.Pool, views projection.Views, volume *mrcio.Volume) (*mrcio.Volume, error) {
	if views.Geometry.Rays == projection.Slab {
		views.Geometry.Rays = projection.Box
	}
	missed, err := projection.New(pool, views.Geometry).Project(ctx, volume)
	if err != nil {
		return nil, err
	}
	grid.Rescale(missed, -1, 0)
	grid.AddScaled(missed.Data, 1, views.Stack.Data)
	return missed, nil
}

// Apply corrects a volume in place. Mask clears the pixels of a stack that are no data.
func (c Correction) Apply(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, views projection.Views, mask func(*mrcio.Volume), progress func(float64)) error {
	missed, err := residual(ctx, pool, views, volume)
	if err != nil {
		return err
	}
	mask(missed)
	s := newSlab(pool, Support(views.Geometry, c.margin))
	solution, err := s.solve(ctx, missed, c.wholeDampings(), func(done float64) { progress(0.9 * done) })
	if err != nil {
		return err
	}
	viewFilter(solution, func(_, radius float64) float64 { return c.Shares.At(radius) }).ApplyToViews(pool, solution, solution)
	return s.addTo(ctx, volume, solution)
}

// AddToLayer adds the Wiener estimate from some views to the sections of a volume from one to before another. It uses up the views.
func (c Correction) AddToLayer(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, from, to int, views projection.Views) error {
	solution, err := newSlab(pool, Support(views.Geometry, c.margin)).solve(ctx, views.Stack, c.wholeDampings(), func(float64) {})
	if err != nil {
		return err
	}
	section, g := volume.NX*volume.NY, views.Geometry.Layer(from, to)
	g.Rays = projection.Box
	return newSlab(pool, g).addTo(ctx, &mrcio.Volume{NX: volume.NX, NY: volume.NY, NZ: to - from, Data: volume.Data[from*section : to*section]}, solution)
}

// wholeDampings are those for the views from all frames.
func (c Correction) wholeDampings() scales.Curve {
	for shell := 0; c.framed && shell < scales.Count; shell++ {
		c.dampings[shell] -= math.Ln2
	}
	return c.dampings
}
