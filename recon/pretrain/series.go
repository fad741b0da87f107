package main

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

// height is few lines of y, since each is a problem of its own and more specimens teach more.
const height = 32

// dice draws the conditions of a series.
type dice struct{ *rand.Rand }

func (d dice) chance(share float64) bool         { return d.Float64() < share }
func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }
func (d dice) logBetween(low, high float64) float64 {
	return low * math.Pow(high/low, d.Float64())
}

// simulate makes a specimen and a noisy series of it, and observes that as a run would: a box by projection, and a slab mostly through masks.
func simulate(ctx context.Context, pool *parallel.Pool, random *rand.Rand) (known ddw.Known, err error) {
	d := dice{random}
	isSlab := d.chance(0.42)
	g := projection.Geometry{NX: 64, NZ: 64, Angles: d.angles()}
	switch {
	case isSlab:
		g.NX, g.NZ, g.Rays = 80+16*d.IntN(2), 48+16*d.IntN(4), projection.Slab
	case d.chance(0.3):
		g.NX, g.NZ = 48, 48
	}
	if !isSlab && d.chance(0.25) {
		g.Rays = projection.RotatedBox
	}
	g.Width = g.NX
	known.Truth, err = d.specimen(ctx, g)
	if err != nil {
		return known, err
	}
	stack, err := project(ctx, pool, known.Truth, g)
	if err != nil {
		return known, err
	}
	deviation := stack.Stats().Deviation * d.noiseLevel(isSlab)
	if d.chance(0.025) { // nothing but noise
		clear(stack.Data)
		clear(known.Truth.Data)
	}
	d.addNoise(pool, stack, g.Angles, deviation, isSlab || d.chance(0.1))

	all := projection.Views{Geometry: g, Stack: stack}
	halves, masked := all.Halves(), isSlab && d.chance(0.85) || d.chance(0.08)
	source, err := ddw.FromViews(ctx, pool, [3]projection.Views{halves[0], halves[1], all}, wbp.MeasuredRange(g.Angles), false, masked)
	if err != nil {
		return known, err
	}
	grid.Rescale(known.Truth, 1/source.Scale, 0)
	part := ddw.All
	if d.chance(0.3) {
		part = ddw.Part(d.IntN(2))
	}
	known.Observation, known.Passes = source.Observe(part, source.Box), 2+d.IntN(4)
	if masked {
		known.Passes = 1 + d.IntN(5)/2
	}
	return known, nil
}

func (d dice) angles() (angles []float64) {
	low, high, step := -60.0, 60.0, []float64{1.5, 2, 2, 3, 3, 3, 3, 3, 4, 5}[d.IntN(10)]
	if d.chance(0.55) {
		low, high = -d.between(39, 72), d.between(39, 72)
	}
	for angle := low; angle < high+step/2; angle += step {
		angles = append(angles, angle)
	}
	return angles
}

// specimen is as the network should give it: with what the microscope and the steps before it did to the
// spectrum, since those act alike in every direction and it can't know them.
func (d dice) specimen(ctx context.Context, g projection.Geometry) (*mrcio.Volume, error) {
	volume, err := phantom.Varied(ctx, g.NX, height, g.NZ, d.Rand)
	if err != nil {
		return nil, err
	}
	isSlab := g.Rays == projection.Slab
	if isSlab && d.chance(0.6) || d.chance(0.08) {
		d.mill(volume)
	}
	blur, coarse, transfer := max(0, d.between(-0.3, 0.9)), 0.0, func(float64) float64 { return 1 }
	switch {
	case isSlab: // Its background is out of the views, and the coarsest density with it.
		coarse = 1
	case d.chance(0.2):
		coarse = d.Float64()
	}
	if isSlab && d.chance(0.6) || d.chance(0.1) {
		transfer = d.contrastTransfer()
	}
	phantom.Filter(volume, func(f float64) float64 {
		gaussian := func(sigma float64) float64 { return math.Exp(-2 * math.Pi * math.Pi * sigma * sigma * f * f) }
		return gaussian(blur) * (1 - coarse*gaussian(12)) * transfer(f)
	})
	grid.Rescale(volume, 1, -volume.Stats().Mean)
	return volume, nil
}

// mill leaves a sloping layer of the specimen, with empty ice above and below.
func (d dice) mill(volume *mrcio.Volume) {
	stats := volume.Stats()
	ice, half, slope := float32(max(stats.Min, stats.Mean-stats.Deviation/2)), d.between(0.15, 0.45)*float64(volume.NZ), d.between(-0.2, 0.2)
	for i, value := range volume.Data {
		depth := half - math.Abs(float64(i/volume.NX/volume.NY-volume.NZ/2)-slope*float64(i%volume.NX-volume.NX/2))
		volume.Data[i] = (value - ice) * float32(min(max(depth/2, 0), 1))
	}
}

// contrastTransfer is a CTF as it is, with its phases flipped, or after a Wiener filter.
func (d dice) contrastTransfer() func(frequency float64) float64 {
	firstZero, amplitudeContrast, kind, floor := d.logBetween(0.2, 0.9), d.between(0.07, 0.3), d.IntN(4), d.logBetween(0.01, 0.2)
	return func(f float64) float64 {
		c := math.Sin(amplitudeContrast + (math.Pi-amplitudeContrast)*f*f/(firstZero*firstZero))
		return [4]float64{c, math.Abs(c), c * c / (c*c + floor), c * c / (c*c + floor)}[kind]
	}
}

func project(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, g projection.Geometry) (*mrcio.Volume, error) {
	switch g.Rays {
	case projection.RotatedBox:
		return projection.New(pool, g).Project(ctx, volume)
	case projection.Slab:
		volume = phantom.Widened(volume, phantom.SlabWidth(g.NX, g.NZ, g.Angles))
	}
	return phantom.RaySums(ctx, volume, g.Angles, (volume.NX-g.NX)/2, g.NX)
}

// noiseLevel is the noise's deviation over the views'.
func (d dice) noiseLevel(isSlab bool) float64 {
	switch {
	case isSlab:
		return d.logBetween(0.4, 5)
	case d.chance(0.3):
		return d.logBetween(0.01, 0.25)
	}
	return d.logBetween(0.25, 3.5)
}

// addNoise adds white noise. If it is to be like a microscope's, it grows with the tilt, and
// neighbouring pixels share some: resampling and a detector smooth it, and deconvolution does more.
func (d dice) addNoise(pool *parallel.Pool, stack *mrcio.Volume, angles []float64, deviation float64, likeMicroscope bool) {
	var growth, shared, smoothed float64
	noise := grid.BoxOf(stack).NewVolume()
	for i := range noise.Data {
		noise.Data[i] = float32(d.NormFloat64())
	}
	smooth, passes := grid.Copy(noise), 1+d.IntN(2)*d.IntN(8)
	if likeMicroscope {
		growth, shared = d.between(0, 0.7), max(0, d.between(-0.3, 0.9))
		smoothed = shared * d.between(1, 1+float64(passes)/2)
	}
	for view, angle := range angles {
		image := &mrcio.Volume{NX: stack.NX, NY: stack.NY, NZ: 1, Data: smooth.Section(view)}
		grid.Smooth(pool, image, passes)
		level := deviation * math.Pow(math.Cos(angle*math.Pi/180), -growth)
		grid.AddScaled(stack.Section(view), float32(level*(1-shared)), noise.Section(view))
		grid.AddScaled(stack.Section(view), float32(level*smoothed), image.Data)
	}
}
