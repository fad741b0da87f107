package ddw

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

func newPool(t *testing.T) *parallel.Pool {
	pool := parallel.New(0)
	t.Cleanup(pool.Close)
	return pool
}

func noise(nx, ny, nz int, seed uint64) *mrcio.Volume {
	return phantom.AddNoise(mrcio.NewVolume(nx, ny, nz), 1, seed)
}

// randomNetwork has no layer of zeros, so that every layer counts.
func randomNetwork(pool *parallel.Pool, a unet.Architecture, passes int) *Network {
	random := rand.New(rand.NewPCG(1, 2))
	weights := a.InitialWeights(random)
	for i, weight := range weights {
		if weight == 0 {
			weights[i] = float32(random.NormFloat64() / 4)
		}
	}
	return Network{Design: Design{Architecture: a, Passes: passes, Patch: 16}, Weights: weights,
		TileVoxels: DefaultTileVoxels}.Bind(engine.New(pool), pool)
}

func TestTilesEqualTheWhole(t *testing.T) {
	pool, a := newPool(t), unet.Default
	a.Recycles = true
	network := randomNetwork(pool, a, 2)
	for _, volume := range []*mrcio.Volume{noise(101, 70, 6, 1), noise(7, 9, 130, 2)} {
		observation := ObserveTomogram(pool, volume, tomo.TiltRange{Low: -50, High: 60})
		var results [2]*mrcio.Volume
		for i, voxels := range []int{DefaultTileVoxels, 1} {
			network.TileVoxels = voxels
			if tiled := len(network.tiles(imageops.BoxOf(volume))) > 1; tiled != (i == 1) {
				t.Fatalf("with tiles of %d voxels, tiled is %v", voxels, tiled)
			}
			var err error
			results[i], err = network.Estimate(t.Context(), observation, Effort{Levels: []Level{{Passes: 2, Flips: 2}}})
			if err != nil {
				t.Fatal(err)
			}
		}
		limit := 1e-4 * results[0].Stats().Deviation
		for i, want := range results[0].Data {
			if off := math.Abs(float64(results[1].Data[i] - want)); !(off <= limit) {
				t.Fatalf("voxel %d is off by %g, and the limit is %g", i, off, limit)
			}
		}
	}
}

func TestTileSharesAddUpToOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		network := Network{Design: Design{Architecture: unet.Default, Patch: 8 + 4*random.IntN(8)}, TileVoxels: 1 + random.IntN(60_000)}
		if random.IntN(2) == 0 {
			network.Kind = unet.Paper
		}
		whole := imageops.Box{Size: [3]int{1 + random.IntN(12), 1 + random.IntN(90), 1 + random.IntN(150)}}
		sum := whole.NewVolume()
		for _, tile := range network.tiles(whole) {
			ones := tile.NewVolume()
			imageops.Rescale(ones, 0, 1)
			tile.add(nil, sum, whole, ones.Data, flips[random.IntN(8)], 1)
		}
		if stats := sum.Stats(); math.Abs(stats.Mean-1) > 1e-6 || stats.Deviation > 1e-6 {
			t.Fatalf("%s tiles of %v add up to %+v", network.Kind, whole.Size, stats)
		}
	}
}

func TestEightFlipsMakeTheNetworkSymmetric(t *testing.T) {
	network, volume := randomNetwork(newPool(t), unet.Default, 1), noise(12, 8, 16, 1)
	mirror := func(v *mrcio.Volume) *mrcio.Volume {
		mirrored := imageops.BoxOf(v).NewVolume()
		flip(5).gather(nil, mirrored.Data, []*mrcio.Volume{v}, imageops.BoxOf(v))
		return mirrored
	}
	estimate := func(v *mrcio.Volume, flips int) *mrcio.Volume {
		out := imageops.BoxOf(v).NewVolume()
		if err := network.forward(t.Context(), out, imageops.BoxOf(v), []*mrcio.Volume{v}, Level{Flips: flips}, nil); err != nil {
			t.Fatal(err)
		}
		return out
	}
	asymmetry := func(flips int) float64 {
		return phantom.Error(mirror(estimate(mirror(volume), flips)), estimate(volume, flips))
	}
	if with, without := asymmetry(8), asymmetry(1); with > 1e-5 || without < 0.01 {
		t.Errorf("the mirrored result is off by %g, and with no flips by %g", with, without)
	}
}
