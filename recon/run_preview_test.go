package recon

import (
	"context"
	"errors"
	"testing"

	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/measure"
)

func TestALargeVolumePreviewsTheSlicesOnScreen(t *testing.T) {
	const nx, ny, nz = 260, 256, 32
	blobs, angles := phantom.Scatter(900, nx, ny-20, nz-10, 1), phantom.Angles(-60, 60, 10)
	truth := phantom.Render(blobs, nx, ny, nz)
	boxes := []Box{{X: 20, Y: 30, Z: 9, NX: 90, NY: 70, NZ: 1}, {Y: 200, NX: nx, NY: 1, NZ: nz}, {X: 99, Y: -5, NX: 1, NY: 300, NZ: nz}}
	for _, tilt := range []float64{0, 7} {
		var got Epoch
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Run(ctx, Job{
			Series: &Series{Views: phantom.Views(blobs, nx, ny, angles, tilt), Angles: angles, Thickness: nz, XAxisTilt: tilt,
				FromCounts: true},
			Settings: brief, Previews: true, OnScreen: func() []Box { return boxes },
			OnEpoch: func(e Epoch) { got = e; cancel() },
		})
		if !errors.Is(err, context.Canceled) || got.Preview != nil || len(got.PreviewBlocks) != len(boxes) {
			t.Fatalf("the job ends with %v, and its epoch has %d blocks", err, len(got.PreviewBlocks))
		}
		for _, block := range got.PreviewBlocks {
			box := imageops.BoxOf(block.Volume)
			box.Min = [3]int{block.Z, block.Y, block.X}
			if correlation := must(measure.Correlation(block.Volume, imageops.Crop(truth, box)))(t); correlation < 0.6 {
				t.Errorf("at an X-axis tilt of %g°, the block %v correlates with the truth at %g", tilt, box, correlation)
			}
		}
	}
}
