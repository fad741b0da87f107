package tomo

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

const (
	// surveyVoxels is the size of the XZ plane that is surveyed. The ray models differ in coarse detail, and binning
	// lifts that above the noise.
	surveyVoxels = 32 * 32
	// A slab wins only if its error is below slabGain times a box's. In a tie a box is safer, since it uses every ray.
	slabGain = 0.997
	// The specimen may be cut off if a thicker volume's error is below cutOffGain times the best one.
	cutOffGain = 0.97
)

var surveyPriors = priorGrid{blurs: []float64{0.6}, dampings: []float64{0.25, 1, 4, 16, 64, 256, 4096}, steps: 15, freeOffsets: true}

// SurveyFindings describes the specimen's shape, as the views show it.
type SurveyFindings struct {
	Rays   Rays
	CutOff bool // a thicker volume predicts the views clearly better
	// Offsets is a constant in each view that doesn't come from the specimen. It is nil if the offsets are negligible.
	Offsets []float64
}

// Survey finds the ray model under which a fit to each half of the views best predicts the other half. A
// geometry that is already a slab stays one.
//
// Here a box so wide that it explains every ray stands in for a slab. All models are thus scored on the same
// rays, including the outer ones, on which they differ most.
func Survey(ctx context.Context, pool *parallel.Pool, whole Geometry, views *mrcio.Volume) (SurveyFindings, error) {
	models := []Rays{Box, RotatedBox, Slab}
	if whole.Rays == Slab {
		models = models[2:]
	}
	g, factor := coarseGeometry(whole, surveyVoxels)
	coarse, level := coarseViews(pool, views, g.Width, factor)

	findings := SurveyFindings{Rays: models[0]}
	least := math.Inf(1)
	for _, g.Rays = range models {
		score, err := predictionError(ctx, pool, g, coarse)
		if err != nil {
			return findings, err
		}
		if score < least && (g.Rays != Slab || score < slabGain*least) {
			findings.Rays, least = g.Rays, score
		}
	}
	g.Rays = findings.Rays
	if g.Rays == RotatedBox {
		g.Rays = Box // A box that is too thin can pass for a rotated one.
	}
	g.NZ += 2 * (g.NZ/5 + 1)
	thicker, err := predictionError(ctx, pool, g, coarse)
	if err != nil {
		return findings, err
	}
	findings.CutOff = thicker < cutOffGain*least
	if math.Abs(level) > coarse.Stats().Deviation {
		whole.Rays = findings.Rays
		findings.Offsets, err = viewOffsets(ctx, pool, whole, views)
	}
	return findings, err
}

// viewOffsets returns each view's mean for a slab. Otherwise it returns the views' common offset, or nil if that is small.
func viewOffsets(ctx context.Context, pool *parallel.Pool, g Geometry, views *mrcio.Volume) ([]float64, error) {
	offsets := make([]float64, views.NZ)
	profile := meanOverY(views)
	if g.Rays == Slab {
		for view := range offsets {
			offsets[view] = stat.Mean(profile[view*views.NX:][:views.NX], nil)
		}
		return offsets, nil
	}
	offset, err := estimateOffset(ctx, pool, g, views)
	if err != nil || math.Abs(offset) < stat.StdDev(profile, nil) {
		return nil, err
	}
	floats.AddConst(offset, offsets)
	return offsets, nil
}

// predictionError returns the squared error with which each half of the views predicts the other, under the best prior.
func predictionError(ctx context.Context, pool *parallel.Pool, g Geometry, views *mrcio.Volume) (float64, error) {
	if g.Rays == Slab {
		g = g.Widened()
		views = withoutViewMeans(pool, views)
	} else {
		paths := NewProjector(pool, g).PathLengths()
		profile := meanOverY(views)
		offset := 0.0
		if stat.Variance(paths, nil) > 1e-6 {
			offset, _ = stat.LinearRegression(paths, profile, nil, false)
		}
		views, _ = withoutMean(pool, g, views, offset)
	}
	_, score, err := NewCrossValidation(pool, Views{g, views}.Halves()).search(ctx, [2]*mrcio.Volume{}, surveyPriors)
	return score, err
}
