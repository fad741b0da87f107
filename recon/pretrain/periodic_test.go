package pretrain

import (
	"math"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Pretraining is worth something only if its slabs look to the network as a real series of a wide slab does.
func TestAPeriodicSlabLooksLikeTheMiddleOfAWideOne(t *testing.T) {
	const nx, ny, nz, periods = 48, 16, 40, 9
	period, degrees := phantom.Render(phantom.Scatter(60, nx-8, ny-4, nz-8, 1), nx, ny, nz), phantom.Angles(-54, 60, 3)
	imageops.Rescale(period, 1, -period.Stats().Mean)
	wide := mrcio.NewVolume(periods*nx, ny, nz)
	for i := range wide.Data {
		wide.Data[i] = period.Data[i/wide.NX*nx+i%nx]
	}
	stack, err := phantom.RaySums(t.Context(), wide, degrees, 2*nx, (periods-4)*nx)
	if err != nil {
		t.Fatal(err)
	}
	slab := newPeriodicSlab(nil, imageops.BoxOf(period).Size, radians(degrees))
	slab.record(period)
	views := tomo.Views{Geometry: tomo.Geometry{NX: nx, NZ: nz, Width: stack.NX, Angles: degrees}, Stack: stack}
	observations := [2]ddw.Binned{slab, ddw.ObserveViews(nil, views, tomo.MeasuredRange(degrees))}
	for level := range 2 {
		var images [2]*mrcio.Volume
		for i, observation := range observations {
			images[i], err = observation.Residual(t.Context(), nil)
			if err != nil {
				t.Fatal(err)
			}
			observations[i] = observation.Halved()
		}
		gain := math.Sqrt(imageops.Energy(images[0].Data) / imageops.Energy(images[1].Data))
		if cosine := imageops.Cosine(images[0].Data, images[1].Data); cosine < 0.97 || math.Abs(gain-1) > 0.05 {
			t.Errorf("at level %d the WBPs correlate at %g, with a gain of %g", level, cosine, gain)
		}
	}
}
