package reconcile

import (
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const width, height, thickness = 64, 48, 48

func viewsOf(blobs []phantom.Blob, angles []float64, noise float64) tomo.Views {
	return tomo.Views{
		Geometry: tomo.Geometry{NX: width, NZ: thickness, Width: width, Angles: angles},
		Stack:    phantom.AddNoise(phantom.Views(blobs, width, height, angles, 0), noise, uint64(len(angles))),
	}
}

func score(t *testing.T, views tomo.Views, volume *mrcio.Volume) (variance, detail float64) {
	t.Helper()
	variance, details, err := scoreImaged(t.Context(), nil, views, volume, asProjected)
	if err != nil {
		t.Fatal(err)
	}
	return variance, slices.Min(details)
}

func TestCoarseDensitySwampsTheVarianceButNotTheDetail(t *testing.T) {
	fine, coarse := phantom.Scatter(300, width-20, height, thickness-10, 1), []phantom.Blob{{X: 5, Sigma: 8, Peak: 1.5}}
	views := viewsOf(append(fine, coarse...), []float64{-20, 10}, 0.1)
	coarseVariance, coarseDetail := score(t, views, phantom.Render(coarse, width, height, thickness))
	fineVariance, fineDetail := score(t, views, phantom.Render(fine, width, height, thickness))
	if coarseVariance < 2*fineVariance || fineDetail < coarseDetail+0.3 {
		t.Errorf("the coarse density scores %g and %g in detail, and the fine one %g and %g", coarseVariance, coarseDetail,
			fineVariance, fineDetail)
	}
}

func TestTheWienerFilterBeatsAWBPOfNoisyViews(t *testing.T) {
	blobs, angles := phantom.Scatter(150, width-20, height, thickness-10, 1), phantom.Angles(-60, 60, 4)
	views, unseen := viewsOf(blobs, angles, 12), viewsOf(blobs, []float64{-30, 10}, 0)
	filtered, err := Wiener(t.Context(), nil, views)
	if err != nil {
		t.Fatal(err)
	}
	plain, err := tomo.NewWBP(nil, views.Geometry, tomo.HammingFilter, tomo.MeasuredRange(angles)).Reconstruct(t.Context(), views.Stack,
		nil)
	if err != nil {
		t.Fatal(err)
	}
	_, got := score(t, unseen, filtered)
	if _, least := score(t, unseen, plain); got < least+0.03 {
		t.Errorf("the filter scores %g, and the WBP %g", got, least)
	}
}
