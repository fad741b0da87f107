package heldout

import (
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/testvolume"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

const width, height, thickness = 64, 48, 48

func viewsOf(blobs []testvolume.Blob, angles []float64, noise float64) projection.Views {
	return projection.Views{
		Geometry: projection.Geometry{NX: width, NZ: thickness, Width: width, Angles: angles},
		Stack:    testvolume.AddNoise(testvolume.Views(blobs, width, height, angles, 0), noise, uint64(len(angles))),
	}
}

func score(t *testing.T, views projection.Views, volume *mrcio.Volume) (variance, detail float64) {
	t.Helper()
	variance, details, err := scoreImaged(t.Context(), nil, views, volume, asProjected)
	if err != nil {
		t.Fatal(err)
	}
	return variance, slices.Min(details)
}

func TestCoarseDensitySwampsTheVarianceButNotTheDetail(t *testing.T) {
	fine, coarse := testvolume.Scatter(300, width-20, height, thickness-10, 1), []testvolume.Blob{{X: 5, Sigma: 8, Peak: 1.5}}
	views := viewsOf(append(fine, coarse...), []float64{-20, 10}, 0.1)
	coarseVariance, coarseDetail := score(t, views, testvolume.Render(coarse, width, height, thickness))
	fineVariance, fineDetail := score(t, views, testvolume.Render(fine, width, height, thickness))
	if coarseVariance < 2*fineVariance || fineDetail < coarseDetail+0.3 {
		t.Errorf("the coarse density scores %g and %g in detail, and the fine one %g and %g", coarseVariance, coarseDetail, fineVariance, fineDetail)
	}
}

func TestTheWienerFilterBeatsAWBPOfNoisyViews(t *testing.T) {
	blobs, angles := testvolume.Scatter(150, width-20, height, thickness-10, 1), testvolume.Angles(-60, 60, 4)
	views, unseen := viewsOf(blobs, angles, 12), viewsOf(blobs, []float64{-30, 10}, 0)
	filtered, err := Wiener(t.Context(), nil, views)
	if err != nil {
		t.Fatal(err)
	}
	plain, err := wbp.New(nil, views.Geometry, wbp.Hamming, wbp.MeasuredRange(angles)).Reconstruct(t.Context(), views.Stack, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, got := score(t, unseen, filtered)
	if _, least := score(t, unseen, plain); got < least+0.03 {
		t.Errorf("the filter scores %g, and the WBP %g", got, least)
	}
}
