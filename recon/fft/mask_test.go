package fft_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

// lopsidedWedge is even, but not symmetric in kx alone.
func lopsidedWedge(kz, kx float64) float64 {
	if slope := kz / kx; slope < -0.7 || slope > 1.9 {
		return 0
	}
	return 1 - math.Hypot(kz, kx)
}

// convolve applies the mask's kernel in real space.
func convolve(m *fft.Mask, volume *mrcio.Volume) *mrcio.Volume {
	sizeZ, sizeX := m.PaddedSize()
	kernel := make([]float64, sizeZ*sizeX)
	for i := range kernel {
		for k := range kernel {
			kz, kx := fft.Frequency(k/sizeX, sizeZ), fft.Frequency(k%sizeX, sizeX)
			kernel[i] += lopsidedWedge(kz, kx) * math.Cos(2*math.Pi*(kz*float64(i/sizeX)+kx*float64(i%sizeX))) / float64(len(kernel))
		}
	}
	result := mrcio.NewVolume(volume.NX, volume.NY, volume.NZ)
	for i := range result.Data {
		x, y, z := i%volume.NX, i/volume.NX%volume.NY, i/volume.NX/volume.NY
		for j := range volume.NX * volume.NZ {
			weight := kernel[(z-j/volume.NX+sizeZ)%sizeZ*sizeX+(x-j%volume.NX+sizeX)%sizeX]
			result.Data[i] += float32(weight) * volume.At(j%volume.NX, y, j/volume.NX)
		}
	}
	return result
}

func TestMaskIsAConvolution(t *testing.T) {
	pool := parallel.New(3)
	defer pool.Close()
	random := rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(16) {
		volume := phantom.AddNoise(mrcio.NewVolume(1+random.IntN(18), 1+random.IntN(80), 1+random.IntN(13)), 1, seed)
		mask := fft.NewMask(volume.NX, volume.NZ, 1+float64(seed%2)/2, lopsidedWedge)
		want, got := convolve(mask, volume), mrcio.NewVolume(volume.NX, volume.NY, volume.NZ)
		mask.Apply(nil, got, volume)
		if off := phantom.Error(got, want); off > 1e-5 {
			t.Errorf("%d x %d x %d is off by %g", got.NX, got.NY, got.NZ, off)
		}
		if mask.Apply(pool, volume, volume); !slices.Equal(volume.Data, got.Data) {
			t.Error("the result differs in place on three threads")
		}
	}
}

func BenchmarkMask64(b *testing.B) {
	volume := phantom.AddNoise(mrcio.NewVolume(64, 64, 64), 1, 1)
	mask, result := fft.NewMask(64, 64, 1.5, lopsidedWedge), mrcio.NewVolume(64, 64, 64)
	for b.Loop() {
		mask.Apply(nil, result, volume)
	}
}
