package clean

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Background separates the views of a slab into three parts: the specimen's detail, its coarse density, and
// everything that isn't specimen. The coarse density is kept as a volume, so the network and the fit need only
// the detail. A nil Background masks nothing and adds no density.
type Background struct {
	Extent
	Factors []float64 // by which each view is multiplied
	// OutsideShare is the share of the binned views' variance, apart from shading, that came from above and below the box.
	OutsideShare float64

	views   *binnedViews
	outside *mrcio.Volume // the binned views of the mass outside the box, in the stack's units
	box     imageops.Box
	density *mrcio.Volume // binned, with the box at its centre, in the result's units
}

// FindBackground fits the background of a slab's views. The occlusions may be nil.
func FindBackground(ctx context.Context, pool *parallel.Pool, views tomo.Views, occlusions *Occlusions) (m *Background, err error) {
	v := newBinnedViews(pool, views, occlusions)
	m = &Background{views: v, box: views.Box()}
	outside, far, err := v.outsideMass(ctx)
	if err != nil {
		return nil, err
	}
	m.Extent, err = v.without(far).extent(ctx)
	if err != nil {
		return nil, err
	}
	before := imageops.Energy(v.levels.Data)
	v = v.without(outside)
	m.OutsideShare = max(0, 1-(imageops.Energy(v.levels.Data)+1e-9)/(before+1e-9))
	m.outside = outside
	imageops.Rescale(m.outside, v.unit, 0)
	m.Factors, err = v.factors(ctx, depth{margin: m.Margin / v.factor})
	if err != nil {
		return nil, err
	}
	for view, factor := range m.Factors {
		imageops.Rescale(&mrcio.Volume{Data: v.levels.Section(view)}, factor, 0)
	}
	m.density, err = v.density(ctx)
	return m, err
}

// density reconstructs the coarse part of the views. The views say little about its depth, and least squares in a plain box piles up on the
// faces whatever it can't place. So it takes a prior that tapers off in z, unless the plain box predicts clearly better.
func (v *binnedViews) density(ctx context.Context) (*mrcio.Volume, error) {
	const steps, clearGain = 12, 0.9
	coarse := v.coarse(SplitSigma)
	depths := []depth{{}, {margin: (v.box.NZ + 1) / 2, tapered: true}}
	v.shadings.remove(v.pool, coarse)
	var errors [2]float64
	for i, trial := range depths {
		residual, err := v.predict(ctx, coarse, trial)
		if err != nil {
			return nil, err
		}
		imageops.AddScaled(residual.Data, -1, coarse.Data)
		errors[i] = imageops.Energy(residual.Data)
	}
	chosen := depths[1]
	if errors[0] < clearGain*errors[1] {
		chosen = depths[0]
	}
	fit := newVolumeFit(v.pool, v.box.Support(chosen.margin), v.shadings, v.noise)
	// The coarse part has its variance in few frequencies, so the variance of each is many times the mean.
	variance := 4 * math.Pi * v.sigma(SplitSigma) * v.sigma(SplitSigma) * meanSquare(coarse)
	density := fit.uniform(0)
	err := fit.improve(ctx, density, chosen.variances(fit, variance), coarse, steps)
	imageops.Rescale(density, v.unit/float64(v.factor), 0)
	return density, err
}

// Detail returns the detail of the fitted views, or of the same views from half of the movie frames. It is 0
// where they are occluded or empty.
func (m *Background) Detail(stack *mrcio.Volume) *mrcio.Volume {
	v := m.views
	detail := imageops.Copy(stack)
	rest := newBins(v.pool, stack, v.factor).mean
	v.pool.For(stack.NZ, func(_, view int) {
		level := imageops.ViewOf(rest, view)
		weights := imageops.ViewOf(v.weights, view)
		outside := m.outside.Section(view)
		imageops.AddScaled(level.Pixels, -1, outside)
		shade := v.shadings[view].of(level)
		imageops.AddScaled(level.Pixels, -1, shade.Pixels)
		for i, coarse := range smoothed(level, weights, v.sigma(SplitSigma)).Pixels {
			level.Pixels[i] = coarse + shade.Pixels[i] + outside[i]
		}
		addEnlargedView(detail.Section(view), -1, rest, view, stack, v.factor)
	})
	m.weigh(detail, m.Factors)
	return detail
}

// Mask clears the pixels of a stack that are occluded or empty in the fitted views.
func (m *Background) Mask(stack *mrcio.Volume) {
	if m != nil {
		m.weigh(stack, nil)
	}
}

func (m *Background) weigh(stack *mrcio.Volume, factors []float64) {
	v := m.views
	v.pool.For(stack.NZ, func(_, view int) {
		weights := make([]float32, stack.NX*stack.NY)
		factor := float32(1)
		if factors != nil {
			factor = float32(factors[view])
		}
		addEnlargedView(weights, 1, v.weights, view, stack, v.factor)
		for i, weight := range weights {
			stack.Section(view)[i] *= factor * imageops.Unit(weight)
		}
	})
}

// AddDensity adds the coarse density to a volume that holds a part of the box.
func (m *Background) AddDensity(volume *mrcio.Volume, part imageops.Box) {
	if m == nil {
		return
	}
	var taps [3][]cubicTap
	for axis, bins := range imageops.BoxOf(m.density).Size {
		taps[axis] = cubicTaps(part.Min[axis], part.Size[axis], m.box.Size[axis], bins, m.views.factor)
	}
	m.views.pool.For(volume.NZ, func(_, z int) {
		section := make([]float32, m.density.NX*m.density.NY)
		taps[0][z].blend(section, m.density.Data)
		addEnlarged(volume.Section(z), 1, section, m.density.NX, taps[1], taps[2])
	})
}

// searched returns the volume in which mass outside a box is looked for.
func searched(box tomo.Geometry) tomo.Geometry {
	const reach = 1.25 // thicknesses above and below the box
	box.Rays = tomo.Slab
	return box.Support(int(reach * float64(box.NZ)))
}

// outsideMass returns the views of all mass above and below the box, such as frost. It also returns the views of
// the mass that lies over a quarter of the thickness away, which can't be specimen.
//
// It fits a much larger volume in rounds, and takes each round's variances from the energy of the last fit. Empty space
// thus loses variance and compact mass gains it, while the box always keeps at least the specimen's.
func (v *binnedViews) outsideMass(ctx context.Context) (all, far *mrcio.Volume, err error) {
	const rounds, steps = 7, 4
	g := searched(v.box)
	fit := newVolumeFit(v.pool, g, v.shadings, v.noise)
	margin := (g.NZ - v.box.NZ) / 2
	volume, variances := fit.uniform(0), fit.uniform(1/float64(g.NZ))
	area := volume.NX * volume.NY
	specimen := float32(v.noise / float64(v.box.NZ))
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
		if err := fit.improve(ctx, volume, variances, v.levels, steps); err != nil {
			return nil, nil, err
		}
	}
	clear(volume.Data[margin*area : (g.NZ-margin)*area])
	all, err = fit.operator.Project(ctx, volume)
	if err != nil {
		return nil, nil, err
	}
	margin = max(0, margin-(v.box.NZ+3)/4)
	clear(volume.Data[margin*area : (g.NZ-margin)*area])
	far, err = fit.operator.Project(ctx, volume)
	return all, far, err
}
