package tomo

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

// The reference is the textbook's x += C P' R (views - P x), where R and C divide by the sums of P's rows and columns.
func TestSIRTIteratesAsTheDenseFormulaDoes(t *testing.T) {
	const ny, iterations = 2, 6
	g := Geometry{NX: 9, NZ: 6, Width: 8, Angles: []float64{-50, -15, 20, 45}, ShiftZ: 0.3}
	views := phantom.AddNoise(mrcio.NewVolume(g.Width, ny, len(g.Angles)), 1, 1)
	p := denseProjector(t, g, ny)
	var gain mat.Dense
	gain.Apply(func(voxel, ray int, weight float64) float64 {
		return weight / max(mat.Sum(p.ColView(voxel)), 1) / max(mat.Sum(p.RowView(ray)), 1)
	}, p.T())
	want := mat.NewVecDense(g.NX*ny*g.NZ, nil)
	for range iterations {
		var residual, update mat.VecDense
		residual.MulVec(p, want)
		residual.SubVec(vector(views), &residual)
		update.MulVec(&gain, &residual)
		want.AddVec(want, &update)
	}
	if off := distance(must(runSIRT(t.Context(), nil, g, views, iterations, nil)), want); !(off < 1e-5) {
		t.Errorf("the volume is off by %g", off)
	}
}

func TestSIRTStopsNearTheIterationThatIsClosestToTheTruth(t *testing.T) {
	var counts []int
	for _, noise := range []float64{1, 10} {
		g, truth, views := scene(Box, 0, noise)
		centred, mean, err := Centre(t.Context(), nil, g, views)
		must(0, err)
		least := math.Inf(1)
		for iterations := 1; iterations <= 64; iterations *= 2 {
			volume := must(runSIRT(t.Context(), nil, g, centred, iterations, nil))
			imageops.Rescale(volume, 1, mean)
			least = min(least, phantom.Error(volume, truth))
		}
		volume, iterations, err := SIRT(t.Context(), nil, Views{g, views}, nil)
		if off := phantom.Error(must(volume, err), truth); off > 1.1*least {
			t.Errorf("at noise %g, %d iterations are off by %g, and the best count by %g", noise, iterations, off, least)
		}
		counts = append(counts, iterations)
	}
	if counts[1] >= counts[0] {
		t.Errorf("noisier views get %d iterations, and cleaner ones %d", counts[1], counts[0])
	}
}
