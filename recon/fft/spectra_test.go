package fft

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

func noise(nx, ny, nz int) *mrcio.Volume {
	random := rand.New(rand.NewPCG(1, 1))
	volume := mrcio.NewVolume(nx, ny, nz)
	for i := range volume.Data {
		volume.Data[i] = float32(random.NormFloat64())
	}
	return volume
}

func TestCorrelationIsTheSumOfProductsAtEachShift(t *testing.T) {
	const width, height, count = 6, 9, PlaneLanes + 3
	images := noise(width, height, count)
	// Equal pairs of columns have nothing at the Nyquist frequency, which is not stored.
	for i := 0; i < len(images.Data); i += 2 {
		images.Data[i+1] = images.Data[i]
	}
	spectra := NewSpectra(nil, width, height, count)
	spectra.Forward(images)
	pairs := [][2]int{{0, 1}, {count - 1, 2}, {4, 4}}
	maps := mrcio.NewVolume(width, height, len(pairs))
	NewSpectra(nil, width, height, len(pairs)).Correlate(maps, spectra, spectra, pairs)
	for p, pair := range pairs {
		for shift, got := range maps.Section(p) {
			var want float32
			for i, value := range images.Section(pair[0]) {
				want += value * images.At((i+shift)%width, (i/width+shift/width)%height, pair[1])
			}
			if got /= width * height / 2; math.Abs(float64(got-want)) > 1e-3 {
				t.Fatalf("pair %v has %g at shift %d, want %g", pair, got, shift, want)
			}
		}
	}
}

func TestTheCosineTransformFollowsItsDefinitionAndComesBack(t *testing.T) {
	const nx, ny, nz = 5, 4, 3
	original, volume := noise(nx, ny, nz), noise(nx, ny, nz)
	wave := func(k, i, n int) float64 {
		return math.Sqrt(float64(min(k+1, 2))/float64(n)) * math.Cos(math.Pi*float64(k)*(float64(i)+0.5)/float64(n))
	}
	if err := CosineOfVolume(t.Context(), nil, volume, false); err != nil {
		t.Fatal(err)
	}
	for k, got := range volume.Data {
		want := 0.0
		for i, value := range original.Data {
			want += float64(value) * wave(k%nx, i%nx, nx) * wave(k/nx%ny, i/nx%ny, ny) * wave(k/nx/ny, i/nx/ny, nz)
		}
		if math.Abs(float64(got)-want) > 1e-5 {
			t.Fatalf("coefficient %d is %g, want %g", k, got, want)
		}
	}
	err := CosineOfVolume(t.Context(), nil, volume, true)
	if imageops.AddScaled(volume.Data, -1, original.Data); err != nil || imageops.Energy(volume.Data) > 1e-9 {
		t.Errorf("the inverse is off by %.3g, %v", volume.Data, err)
	}
}
