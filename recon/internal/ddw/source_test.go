package ddw

import (
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// The race detector can't see into the kernels, so this compares results.
func TestCubesSideBySideComeOutAsOneByOne(t *testing.T) {
	const side, cubes = 16, 200
	pool := parallel.New(8)
	defer pool.Close()
	g := tomo.Geometry{NX: side, NZ: side, Width: side, Angles: phantom.Angles(-60, 60, 3)}
	views := tomo.Views{Geometry: g, Stack: noise(side, side, len(g.Angles), 1)}
	source, err := FromViews(t.Context(), pool, views, [2]*mrcio.Volume{}, tomo.MeasuredRange(g.Angles), 0, Ours)
	if err != nil {
		t.Fatal(err)
	}
	network := randomNetwork(pool, unet.Architecture{Kind: unet.Light, Channels: 8, Depth: 1, Residual: true, Recycles: true}, 2)
	estimate := func(cube int) (*mrcio.Volume, error) {
		observation, err := source.observeAnew(t.Context(), Even, noise(side, side, side, uint64(cube)))
		if err != nil {
			return nil, err
		}
		return network.Estimate(t.Context(), observation, Effort{Levels: network.Levels(source.Box)})
	}
	var together [cubes]*mrcio.Volume
	if err := pool.Branch(cubes, func(cube int) (err error) { together[cube], err = estimate(cube); return err }); err != nil {
		t.Fatal(err)
	}
	for cube, got := range together {
		if want, err := estimate(cube); err != nil || !slices.Equal(got.Data, want.Data) {
			t.Fatalf("cube %d comes out otherwise on its own, with the error %v", cube, err)
		}
	}
}
