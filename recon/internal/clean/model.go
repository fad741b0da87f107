package clean

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Background parts the views of a slab into three: what isn't specimen, the specimen's coarse density, and its detail.
// The coarse density is kept as a volume, so the network and the fit need only the detail. Nil parts nothing.
type Background struct {
	Extent
	Factors []float64 // that each view is multiplied by
	// OutsideShare is how much of the binned views' variance, shading aside, came from above and below the box.
	OutsideShare float64

	views   *binnedViews
	outside *mrcio.Volume // binned views, in the stack's units
	box     imageops.Box
	density *mrcio.Volume // binned, with the box at its centre, in the result's units
}

// FindBackground gives the model of some views.
func FindBackground(ctx context.Context, pool *parallel.Pool, views tomo.Views, occlusions *Occlusions) (m *Background, err error) {
	v := newBinnedViews(pool, views, occlusions)
	m = &Background{views: v, box: imageops.Box{Size: [3]int{views.Geometry.NZ, views.Stack.NY, views.Geometry.NX}}}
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

// density reconstructs the coarse part of the levels. Views tell little of its depth, and least squares in a plain
// box piles on the faces what it can't place. So unless the box predicts clearly better, a prior that tapers off in z is taken.
func (v *binnedViews) density(ctx context.Context) (*mrcio.Volume, error) {
	const steps, clearGain = 12, 0.9
	coarse, depths := v.coarse(v.levels, SplitSigma), []depth{{}, {margin: (v.box.NZ + 1) / 2, tapered: true}}
	v.removeShading(coarse)
	var errors [2]float64
	for i, trial := range depths {
		missed, err := v.predict(ctx, coarse, trial)
		if err != nil {
			return nil, err
		}
		imageops.AddScaled(missed.Data, -1, coarse.Data)
		errors[i] = imageops.Energy(missed.Data)
	}
	chosen := depths[1]
	if errors[0] < clearGain*errors[1] {
		chosen = depths[0]
	}
	s := newSolver(v.pool, thickened(v.box, chosen.margin), v.weights, v.noise)
	// The coarse part has its variance in few frequencies, so each of them has many times as much.
	variance := 4 * math.Pi * v.sigma(SplitSigma) * v.sigma(SplitSigma) * meanSquare(coarse)
	density := s.filled(0)
	err := s.improve(ctx, density, chosen.variances(s, variance), coarse, steps)
	imageops.Rescale(density, v.unit/float64(v.factor), 0)
	return density, err
}

// Detail returns the detail of the model's views, or of the same views from half of the movie frames.
// It is 0 where they are occluded or empty.
func (m *Background) Detail(stack *mrcio.Volume) *mrcio.Volume {
	v, detail := m.views, imageops.Copy(stack)
	rest := newBins(v.pool, stack, v.factor).mean
	v.pool.For(stack.NZ, func(_, view int) {
		level, weights, outside := imageops.ViewOf(rest, view), imageops.ViewOf(v.weights, view), m.outside.Section(view)
		imageops.AddScaled(level.Pixels, -1, outside)
		shade := newShading(weights).of(level)
		imageops.AddScaled(level.Pixels, -1, shade.Pixels)
		for i, coarse := range smoothed(level, weights, v.sigma(SplitSigma)).Pixels {
			level.Pixels[i] = coarse + shade.Pixels[i] + outside[i]
		}
		addEnlargedView(detail.Section(view), -1, rest, view, stack, v.factor)
	})
	m.weigh(detail, m.Factors)
	return detail
}

// Mask clears the pixels of the model's views that are occluded or empty.
func (m *Background) Mask(stack *mrcio.Volume) {
	if m != nil {
		m.weigh(stack, nil)
	}
}

func (m *Background) weigh(stack *mrcio.Volume, factors []float64) {
	v := m.views
	v.pool.For(stack.NZ, func(_, view int) {
		weights, factor := make([]float32, stack.NX*stack.NY), float32(1)
		if factors != nil {
			factor = float32(factors[view])
		}
		addEnlargedView(weights, 1, v.weights, view, stack, v.factor)
		for i, weight := range weights {
			stack.Section(view)[i] *= factor * min(max(weight, 0), 1)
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
