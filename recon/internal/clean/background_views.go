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
	// searchedVoxels bounds the size of the binned volume in which mass outside the box is looked for.
	searchedVoxels = 4 << 20
	// DetailSigma is the σ, in pixels, of the Gaussian that separates detail from coarse density when views are compared.
	DetailSigma = 12
	// SplitSigma is the σ, in pixels, of the coarse part that is withheld from the network. It is large because the
	// network needs the density of a whole vesicle to tell where the vesicle ends.
	SplitSigma = 48.0
)

// binFactor returns 4 unless the views are tiny or huge. Views 3° apart can't tell whether finer detail lies outside the box.
func binFactor(g tomo.Geometry, height int) int {
	wide := searched(g)
	return max(min(4, g.Width/24), 1, int(math.Ceil(math.Cbrt(float64(wide.NX)*float64(wide.NZ)*float64(height)/searchedVoxels))))
}

// binnedViews are the views to which the background is fitted. Everything in it is coarse, so binning loses nothing.
type binnedViews struct {
	pool     *parallel.Pool
	factor   int
	box      tomo.Geometry // in bins
	weights  *mrcio.Volume // 1 for the bins that show the specimen, or else 0
	shadings shadings
	levels   *mrcio.Volume // the bins' means without their shading, in units of their deviation
	unit     float64       // that deviation
	noise    float64       // a bin's variance, in those units
	// roughness is each view's mean squared step between pixels.
	roughness []float32
}

func newBinnedViews(pool *parallel.Pool, views tomo.Views, occlusions *Occlusions) *binnedViews {
	b := newBins(pool, views.Stack, binFactor(views.Geometry, views.Stack.NY))
	v := &binnedViews{pool: pool, factor: b.factor, box: binnedGeometry(views.Geometry, b.factor), weights: b.recorded(), levels: b.mean}
	v.roughness = make([]float32, b.mean.NZ)
	occlusions.mask(v.weights, b.factor)
	v.shadings = make(shadings, b.mean.NZ)
	pool.For(b.mean.NZ, func(_, view int) {
		weights := imageops.ViewOf(v.weights, view)
		copy(weights.Pixels, eroded(weights).Pixels) // The bins at a border's edge are partly filled.
		v.shadings[view] = newShading(weights)
		v.shadings[view].remove(imageops.ViewOf(v.levels, view))
		v.roughness[view] = quantile(pixelsWhere(imageops.ViewOf(b.roughness, view), weights), 0.5)
	})
	v.unit = max(v.levels.Stats().Deviation, math.SmallestNonzeroFloat32)
	imageops.Rescale(v.levels, 1/v.unit, 0)
	// A quarter of the finest variance is taken to be noise. The rest is mostly specimen that is too fine for the bins.
	steps := newBins(pool, v.levels, max(v.levels.NX, v.levels.NY)).roughness.Data
	v.noise = max(float64(quantile(steps, 0.5))/8, 1e-4)
	return v
}

// sigma converts a blur's σ from pixels to bins, of which it spans at least 1.5.
func (v *binnedViews) sigma(pixels float64) float64 { return max(pixels/float64(v.factor), 1.5) }

// coarse returns the views' levels blurred by a σ in pixels.
func (v *binnedViews) coarse(sigma float64) *mrcio.Volume {
	coarse := imageops.Copy(v.levels)
	v.pool.For(coarse.NZ, func(_, view int) {
		copy(coarse.Section(view), smoothed(imageops.ViewOf(v.levels, view), imageops.ViewOf(v.weights, view), v.sigma(sigma)).Pixels)
	})
	return coarse
}

// detail returns the levels minus their coarse part.
func (v *binnedViews) detail() *mrcio.Volume {
	detail := v.coarse(DetailSigma)
	for i, weight := range v.weights.Data {
		detail.Data[i] = weight * (v.levels.Data[i] - detail.Data[i])
	}
	return detail
}

// without returns the views minus other views, with the shading of the difference removed.
func (v binnedViews) without(others *mrcio.Volume) *binnedViews {
	v.levels = imageops.Copy(v.levels)
	imageops.AddScaled(v.levels.Data, -1, others.Data)
	v.shadings.remove(v.pool, v.levels)
	return &v
}

func meanSquare(v *mrcio.Volume) float64 {
	return max(imageops.Energy(v.Data)/float64(len(v.Data)), 1e-12)
}

// depth is a prior on where in z the specimen lies.
type depth struct {
	margin  int  // bins beyond each face
	tapered bool // the specimen is less likely the further from the middle
}

// variances returns each voxel's share of a ray's variance.
func (d depth) variances(fit *volumeFit, variance float64) *mrcio.Volume {
	volume := fit.uniform(variance / float64(fit.operator.Geometry().NZ))
	for z := 0; d.tapered && z < volume.NZ; z++ {
		away := (float64(z) - float64(volume.NZ-1)/2) / (0.35 * float64(volume.NZ-2*d.margin))
		imageops.Rescale(&mrcio.Volume{Data: volume.Section(z)}, 2*math.Exp(-away*away/2), 0)
	}
	return volume
}

// predict returns each view as the other half of the views predicts it.
func (v *binnedViews) predict(ctx context.Context, views *mrcio.Volume, d depth) (*mrcio.Volume, error) {
	const steps = 4
	g := v.box.Support(d.margin)
	halves := g.Halves()
	variance := meanSquare(views)
	var fits [2]*volumeFit
	for half, indices := range halves {
		var own shadings
		for _, view := range indices {
			own = append(own, v.shadings[view])
		}
		fits[half] = newVolumeFit(v.pool, g.Select(indices), own, variance/4)
	}
	predicted := imageops.BoxOf(views).NewVolume()
	for half, fit := range fits {
		volume := fit.uniform(0)
		if err := fit.improve(ctx, volume, d.variances(fit, variance), tomo.SelectViews(views, halves[half]), steps); err != nil {
			return nil, err
		}
		others, err := fits[1-half].operator.Project(ctx, volume)
		if err != nil {
			return nil, err
		}
		for i, view := range halves[1-half] {
			copy(predicted.Section(view), others.Section(i))
		}
	}
	v.shadings.remove(v.pool, predicted)
	return predicted, nil
}

// Extent says whether a box is thick enough, as judged by the views' detail.
type Extent struct {
	// Margin is how many voxels must be added on each side in z to predict the views clearly better.
	Margin int
	// Agreement is the correlation of each view's detail with its prediction from the other half of the views.
	Agreement float64
}

// Disagrees reports whether the views agree so little that a thicker box can't be the remedy.
func (e Extent) Disagrees() bool { return e.Agreement < 0.2 }

// FindExtent tests a box against its views. Frost also makes a thicker box predict them better, so it returns a
// margin only if [GrowFaces] confirms that.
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
