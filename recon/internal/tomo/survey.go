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
	// surveyVoxels is the size of the XZ plane that is surveyed. What tells the
	// models apart is coarse, and binning lifts it above the noise.
	surveyVoxels = 32 * 32
	// slabGain is the share of the error that a slab must leave, at most, to win:
	// in a tie a box is safer, since it uses every ray.
	slabGain = 0.997
	// cutOffGain is the same for a thicker volume, to raise a doubt.
	cutOffGain = 0.97
)

var surveyTrials = trials{blurs: []float64{0.6}, dampings: []float64{0.25, 1, 4, 16, 64, 256, 4096}, steps: 15, freeOffsets: true}

// SurveyFindings is what the views say of the specimen's shape.
type SurveyFindings struct {
	Rays   Rays
	CutOff bool // a thicker volume predicts the views clearly better
	// Offsets is a constant for each view that says nothing of the specimen, or nil if there is none to speak of.
	Offsets []float64
}

// Survey finds the ray model under which a fit to each half of the views best
// predicts the other half. A geometry that is already a slab stays one.
//
// Here a slab is stood for by a box so wide that it explains every ray. All models
// are then scored on the same rays, among them the outer ones on which they differ most.
func Survey(ctx context.Context, pool *parallel.Pool, whole Geometry, views *mrcio.Volume) (SurveyFindings, error) {
	models := []Rays{Box, RotatedBox, Slab}
	if whole.Rays == Slab {
		models = models[2:]
	}
	g, factor := coarseGeometry(whole, surveyVoxels)
	coarse, level := coarseViews(pool, views, g.Width, factor)

	findings, least := SurveyFindings{Rays: models[0]}, math.Inf(1)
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
		g.Rays = Box // a box that is too thin can pass for a rotated one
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

// viewOffsets gives each view's mean for a slab, and otherwise their common offset if it stands out.
func viewOffsets(ctx context.Context, pool *parallel.Pool, g Geometry, views *mrcio.Volume) ([]float64, error) {
	offsets, profile := make([]float64, views.NZ), meanOverY(views)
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

func predictionError(ctx context.Context, pool *parallel.Pool, g Geometry, views *mrcio.Volume) (float64, error) {
	if g.Rays == Slab {
		g, views = g.Widened(), withoutViewMeans(pool, views)
	} else {
		paths, profile := NewProjector(pool, g).PathLengths(), meanOverY(views)
		offset := 0.0
		if stat.Variance(paths, nil) > 1e-6 {
			offset, _ = stat.LinearRegression(paths, profile, nil, false)
		}
		views, _ = withoutMean(pool, g, views, offset)
	}
	_, score, err := NewCrossValidation(pool, Views{g, views}.Halves()).search(ctx, [2]*mrcio.Volume{}, surveyTrials)
	return score, err
}
