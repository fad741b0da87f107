package benchmark

import (
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
)

func TestRankingCountsThePairsInTheTruthsOrder(t *testing.T) {
	var results [3]*recon.Result
	for i, variance := range []float64{0.3, 0.1, 0.2} { // Only its last pair is in the truth's order.
		held := &evidence.HeldOut{Result: variance}
		held.Detail.Result.All = float64(i)
		results[i] = &recon.Result{Record: &recon.Record{Evidence: evidence.Evidence{HeldOut: held}}}
	}
	var s suite
	if cells := s.rank(results, [3]float64{10, 20, 30}); s.pairs != 3 || s.byDetail != 3 || s.byVariance != 1 {
		t.Errorf("%+v, with the cells %s", s, cells)
	}
}

func TestNoBeadLiesInTheScoredVoxels(t *testing.T) {
	volume := mrcio.NewVolume(side, side, side)
	volume.Data = slices.Repeat([]float32{1}, len(volume.Data))
	scored := cube{beads: true, scoredAsBeads: true}.placeBeads(volume)
	isChanged := func(index int) bool { return volume.Data[index] != 1 }
	if slices.Max(volume.Data) < 21 || slices.ContainsFunc(scored, isChanged) || len(scored) < len(volume.Data)*98/100 {
		t.Errorf("the densest voxel is %g, and %d voxels are scored", slices.Max(volume.Data), len(scored))
	}
}
