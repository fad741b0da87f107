package measure

import (
	"math"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

func TestAWaveIsMeasuredOnlyOutsideTheWedge(t *testing.T) {
	// The wave (kx, kz) is measured by the view at atan(kz / kx).
	for _, c := range []struct{ kx, kz, kept float64 }{{4, 0, 1}, {3, 3, 1}, {3, -3, 0}, {0, 4, 0}} {
		wave := mrcio.NewVolume(32, 2, 32)
		for i := range wave.Data {
			wave.Data[i] = float32(5 + math.Cos(2*math.Pi*(c.kx*float64(i%32)+c.kz*float64(i/64))/32))
		}
		want := imageops.Copy(wave)
		imageops.Rescale(want, c.kept, 5*(1-c.kept))
		if off := phantom.Error(MeasuredPart(wave, -30, 60), want); off > 1e-4 {
			t.Errorf("%+v is off by %g", c, off)
		}
	}
}
