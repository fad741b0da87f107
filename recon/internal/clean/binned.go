package clean

import (
	"context"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const (
	// searchedVoxels bounds the binned volume in which outside mass is looked for.
	searchedVoxels = 4 << 20
	// DetailSigma is the Gaussian's σ, in pixels, that parts detail from coarse density. It is at least 1.5 bins.
	DetailSigma = 12
	// SplitSigma is that of the blur which the network doesn't get. It needs the density of a whole vesicle, to tell where that ends.
	SplitSigma = 48.0
)

// binFactor is 4 unless the views are tiny or huge. Finer detail from outside the box isn't told apart by views 3° apart.
func binFactor(g tomo.Geometry, height int) int {
	wide := searched(g)
	return max(min(4, g.Width/24), 1, int(math.Ceil(math.Cbrt(float64(wide.NX)*float64(wide.NZ)*float64(height)/searchedVoxels))))
}

// binnedViews are the views that the models are fitted to.
type binnedViews struct {
	pool    *parallel.Pool
	factor  int
	box     tomo.Geometry // in bins
	weights *mrcio.Volume // 1 for the bins that show the specimen, or else 0
	levels  *mrcio.Volume // with no shading, in units of their deviation
	unit    float64       // that deviation
	noise   float64       // a bin's variance, in those units
	// roughness is each view's mean squared step between pixels.
	roughness []float32
}

func newBinnedViews(pool *parallel.Pool, views tomo.Views, occlusions *Occlusions) *binnedViews {
	b := newBins(pool, views.Stack, binFactor(views.Geometry, views.Stack.NY))
	v := &binnedViews{pool: pool, factor: b.factor, box: binnedGeometry(views.Geometry, b.factor), weights: b.recorded(), levels: b.mean}
	v.box.Width, v.roughness = b.mean.NX, make([]float32, b.mean.NZ)
	occlusions.mask(v.weights, b.factor)
	pool.For(b.mean.NZ, func(_, view int) {
		weights := imageops.ViewOf(v.weights, view)
		copy(weights.Pixels, extreme(weights, -1, 1).Pixels) // The bins at a border's edge are partly filled.
		newShading(weights).remove(imageops.ViewOf(v.levels, view))
		v.roughness[view] = quantile(pixelsWhere(imageops.ViewOf(b.roughness, view), weights), 0.5)
	})
	v.unit = max(v.levels.Stats().Deviation, math.SmallestNonzeroFloat32)
	imageops.Rescale(v.levels, 1/v.unit, 0)
	// A quarter of the finest variance is taken for noise. The rest is mostly specimen that is too fine for the bins.
	steps := newBins(pool, v.levels, max(v.levels.NX, v.levels.NY)).roughness.Data
	v.noise = max(float64(quantile(steps, 0.5))/8, 1e-4)
	return v
}

func (v *binnedViews) sigma(pixels float64) float64 { return max(pixels/float64(v.factor), 1.5) }

// coarse is the part of binned views that is not detail.
func (v *binnedViews) coarse(views *mrcio.Volume, sigma float64) *mrcio.Volume {
	coarse := imageops.Copy(views)
	v.pool.For(views.NZ, func(_, view int) {
		copy(coarse.Section(view), smoothed(imageops.ViewOf(views, view), imageops.ViewOf(v.weights, view), v.sigma(sigma)).Pixels)
	})
	return coarse
}

// detail is the levels less their coarse part.
func (v *binnedViews) detail() *mrcio.Volume {
	detail := v.coarse(v.levels, DetailSigma)
	for i, weight := range v.weights.Data {
		detail.Data[i] = weight * (v.levels.Data[i] - detail.Data[i])
	}
	return detail
}

func (v *binnedViews) removeShading(views *mrcio.Volume) {
	v.pool.For(views.NZ, func(_, view int) { newShading(imageops.ViewOf(v.weights, view)).remove(imageops.ViewOf(views, view)) })
}

// without returns the views less others, and less the shading that this leaves.
func (v binnedViews) without(others *mrcio.Volume) *binnedViews {
	v.levels = imageops.Copy(v.levels)
	imageops.AddScaled(v.levels.Data, -1, others.Data)
	v.removeShading(v.levels)
	return &v
}

func meanSquare(v *mrcio.Volume) float64 {
	return max(imageops.Energy(v.Data)/float64(len(v.Data)), 1e-12)
}

// depth says where in z the specimen is expected.
type depth struct {
	margin  int  // bins beyond each face
	tapered bool // it is less likely the further from the middle
}

// variances gives each voxel its part of a ray's variance.
func (d depth) variances(s *solver, variance float64) *mrcio.Volume {
	volume := s.filled(variance / float64(s.operator.Geometry().NZ))
	for z := 0; d.tapered && z < volume.NZ; z++ {
		away := (float64(z) - float64(volume.NZ-1)/2) / (0.35 * float64(volume.NZ-2*d.margin))
		imageops.Rescale(&mrcio.Volume{Data: volume.Section(z)}, 2*math.Exp(-away*away/2), 0)
	}
	return volume
}

// predict gives each view as the other half of the views predicts it.
func (v *binnedViews) predict(ctx context.Context, views *mrcio.Volume, d depth) (*mrcio.Volume, error) {
	const steps = 4
	g, predicted := thickened(v.box, d.margin), imageops.BoxOf(views).NewVolume()
	variance := meanSquare(views)
	var solvers [2]*solver
	halves := g.Halves()
	for half, indices := range halves {
		solvers[half] = newSolver(v.pool, g.Select(indices), tomo.SelectViews(v.weights, indices), variance/4)
	}
	for half, s := range solvers {
		volume := s.filled(0)
		if err := s.improve(ctx, volume, d.variances(s, variance), tomo.SelectViews(views, halves[half]), steps); err != nil {
			return nil, err
		}
		others, err := solvers[1-half].operator.Project(ctx, volume)
		if err != nil {
			return nil, err
		}
		solvers[1-half].removeShading(others)
		for i, view := range halves[1-half] {
			copy(predicted.Section(view), others.Section(i))
		}
	}
	return predicted, nil
}

// Extent is what the views' detail says of the box.
type Extent struct {
	// Margin is how many more voxels on each side in z predict the views clearly better.
	Margin int
	// Agreement is the correlation of each view's detail with what the other half of the views predicts.
	Agreement float64
}

// Disagrees tells whether the views agree too little for a thicker box to be the remedy.
func (e Extent) Disagrees() bool { return e.Agreement < 0.2 }

// FindExtent judges a box by its views. Frost makes a thicker box predict them better too, so [GrowFaces] must confirm a margin.
func FindExtent(ctx context.Context, pool *parallel.Pool, views tomo.Views, occlusions *Occlusions) (Extent, error) {
	extent, err := newBinnedViews(pool, views, occlusions).extent(ctx)
	if err != nil || extent.Margin == 0 {
		return extent, err
	}
	g := views.Geometry
	box := Faces{Bottom: g.ShiftZ - float64(g.NZ)/2, Top: g.ShiftZ + float64(g.NZ)/2}
	grown, err := GrowFaces(ctx, pool, LevelledViews{Stack: views.Stack, Angles: g.Angles}, box)
	if grown == box {
		extent.Margin = 0
	}
	return extent, err
}

func (v *binnedViews) extent(ctx context.Context) (best Extent, err error) {
	const clearGain = 1.02
	detail := v.detail()
	for _, margin := range slices.Compact([]int{0, (v.box.NZ + 5) / 6, (v.box.NZ + 1) / 2}) {
		predicted, err := v.predict(ctx, detail, depth{margin: margin})
		if err != nil {
			return best, err
		}
		agreement := imageops.Cosine(predicted.Data, detail.Data)
		if margin > 0 && agreement <= clearGain*math.Abs(best.Agreement) {
			break
		}
		best = Extent{margin * v.factor, agreement}
	}
	return best, nil
}
