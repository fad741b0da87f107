package ddw

import (
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/testvolume"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

// bound gives the quick preset's plan, and its network with no weights.
func bound(t *testing.T) (Plan, *Network) {
	pool := parallel.New(2)
	backend := engine.New(pool)
	t.Cleanup(pool.Close)
	t.Cleanup(backend.Finalize)
	choices := Choices{Preset: Quick}
	plan := choices.Plan(choices.Design(), true)
	return plan, Network{Design: plan.Design, TileVoxels: DefaultTileVoxels}.Bind(backend, pool)
}

var sixty = wbp.Range{Low: -60, High: 60}

// halvesOf cuts a wedge from a specimen, and adds noise of a deviation to each half.
func halvesOf(t *testing.T, n *Network, specimen *mrcio.Volume, noise float64) *Source {
	var halves [2]*mrcio.Volume
	for half := range halves {
		halves[half] = testvolume.AddNoise(MeasuredPart(n.pool, specimen, sixty), noise, uint64(half))
	}
	source, _, err := FromTomograms(t.Context(), n.pool, halves, sixty, false)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func cell(t *testing.T, nx, ny, nz int) *mrcio.Volume {
	specimen, err := phantom.Cell(t.Context(), nx, ny, nz, 7)
	if err != nil {
		t.Fatal(err)
	}
	return specimen
}

func TestTheStartIsWhateverPredictsTheOtherHalfBest(t *testing.T) {
	dark := cell(t, 32, 32, 32)
	grid.Rescale(dark, -1, 0)
	// Voxels that are all unrelated are like no specimen that the prior has seen, and it takes them for noise.
	speckle := testvolume.AddNoise(mrcio.NewVolume(32, 32, 32), 1, 9)
	for specimen, wanted := range map[*mrcio.Volume]Contrast{cell(t, 32, 32, 32): Bright, dark: Dark, speckle: ""} {
		plan, n := bound(t)
		_, found, err := plan.Start(t.Context(), n, halvesOf(t, n, specimen, 0.5))
		if err != nil || plan.Pretrained != wanted || found.Used != (wanted != "") {
			t.Errorf("the start is %q and not %q, with %+v and %v", plan.Pretrained, wanted, found, err)
		}
	}
}

func TestThePretrainedNetworkIsKeptWhereAFilterHasDampedTheFineNoise(t *testing.T) {
	plan, n := bound(t)
	var halves [2]*mrcio.Volume
	for half := range halves {
		halves[half] = MeasuredPart(n.pool, testvolume.AddNoise(cell(t, 32, 32, 36), 20, uint64(half)), sixty)
		smooth := grid.Copy(halves[half])
		grid.Smooth(n.pool, smooth, 2)
		grid.AddScaled(halves[half].Data, 30, smooth.Data)
	}
	source, _, err := FromTomograms(t.Context(), n.pool, halves, sixty, false)
	if err != nil {
		t.Fatal(err)
	}
	_, found, err := plan.Start(t.Context(), n, source)
	if err != nil || !found.Used {
		t.Errorf("got %+v and %v", found, err)
	}
}

func TestCoarsePassesFillMoreOfTheWedge(t *testing.T) {
	_, n := bound(t)
	n.Weights, n.Passes = Bright.weights(), 1
	specimen, angles := grid.Doubled(n.pool, cell(t, 64, 16, 32), [3]int{64, 32, 128}), testvolume.Angles(-60, 60, 3)
	stack, err := phantom.RaySums(t.Context(), specimen, angles, 0, specimen.NX)
	if err != nil {
		t.Fatal(err)
	}
	all := projection.Views{Geometry: projection.Geometry{NX: 128, NZ: 64, Width: 128, Angles: angles}, Stack: testvolume.AddNoise(stack, 8, 1)}
	source, err := FromViews(t.Context(), n.pool, [3]projection.Views{all.Halves()[0], all.Halves()[1], all}, sixty, false, true)
	if err != nil {
		t.Fatal(err)
	}
	observation := source.Observe(All, source.Box)
	estimate, err := n.Estimate(t.Context(), observation, Effort{Flips: 1})
	if err != nil {
		t.Fatal(err)
	}
	grid.Rescale(specimen, 1/source.Scale, 0)
	before := testvolume.Error(estimate, specimen)
	err = n.refill(t.Context(), observation, newWedge(sixty), estimate, 1, cost.Unreported)
	if after := testvolume.Error(estimate, specimen); err != nil || after > 0.92*before {
		t.Errorf("the error goes from %g to %g, with %v", before, after, err)
	}
}
