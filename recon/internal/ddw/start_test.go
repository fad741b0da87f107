package ddw

import (
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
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

var sixty = tomo.TiltRange{Low: -60, High: 60}

// halvesOf cuts a wedge from a specimen, and adds noise of a deviation to each half.
func halvesOf(t *testing.T, n *Network, specimen *mrcio.Volume, noise float64) *Source {
	var halves [2]*mrcio.Volume
	for half := range halves {
		halves[half] = phantom.AddNoise(MeasuredPart(n.pool, specimen, sixty), noise, uint64(half))
	}
	source, _, err := FromTomograms(t.Context(), n.pool, halves, sixty, Ours)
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
	imageops.Rescale(dark, -1, 0)
	// Voxels that are all unrelated are like no specimen that the prior has seen, and it takes them for noise.
	speckle := phantom.AddNoise(mrcio.NewVolume(32, 32, 32), 1, 9)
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
		halves[half] = MeasuredPart(n.pool, phantom.AddNoise(cell(t, 32, 32, 36), 20, uint64(half)), sixty)
		smooth := imageops.Copy(halves[half])
		imageops.Smooth(n.pool, smooth, 2)
		imageops.AddScaled(halves[half].Data, 30, smooth.Data)
	}
	source, _, err := FromTomograms(t.Context(), n.pool, halves, sixty, Ours)
	if err != nil {
		t.Fatal(err)
	}
	_, found, err := plan.Start(t.Context(), n, source)
	if err != nil || !found.Used {
		t.Errorf("got %+v and %v", found, err)
	}
}
