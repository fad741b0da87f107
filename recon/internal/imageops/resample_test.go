package imageops

import (
	"math"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

func TestHalvingAndDoublingKeepACoarseWaveInPlace(t *testing.T) {
	pool := parallel.New(2)
	defer pool.Close()
	volume := mrcio.NewVolume(31, 20, 26)
	for i := range volume.Data {
		volume.Data[i] = float32(math.Sin(0.3*float64(i%31) - 0.2*float64(i/31%20) + 0.25*float64(i/31/20)))
	}
	halved := Halved(pool, volume)
	if size := BoxOf(halved).Size; size != [3]int{13, 10, 16} {
		t.Fatalf("the half has the size %v", size)
	}
	inner := BoxOf(volume).Centred([3]int{18, 12, 22})
	residual := Crop(Doubled(pool, halved, BoxOf(volume).Size), inner)
	AddScaled(residual.Data, -1, Crop(volume, inner).Data)
	if off := math.Sqrt(Energy(residual.Data) / float64(len(residual.Data))); off > 0.02 {
		t.Errorf("the wave is off by %g", off)
	}
}
