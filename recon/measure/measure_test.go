package measure

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
)

// noisyPair returns white noise of deviation 1, and the same plus other noise of that deviation.
func noisyPair(nx, ny, nz int) (noisy, truth *mrcio.Volume) {
	random := rand.New(rand.NewPCG(1, 2))
	noisy, truth = mrcio.NewVolume(nx, ny, nz), mrcio.NewVolume(nx, ny, nz)
	for i := range truth.Data {
		truth.Data[i] = float32(random.NormFloat64()) + 3
		noisy.Data[i] = truth.Data[i] + float32(random.NormFloat64())
	}
	return noisy, truth
}

func TestPSNRAndCorrelationByHand(t *testing.T) {
	truth := &mrcio.Volume{NX: 4, NY: 1, NZ: 1, Data: []float32{0, 10, 0, 10}}
	shifted := &mrcio.Volume{NX: 4, NY: 1, NZ: 1, Data: []float32{1, 11, 1, 11}}
	if got, err := PSNR(shifted, truth); err != nil || math.Abs(got-20) > 1e-9 {
		t.Errorf("PSNR = %v, %v; want 20", got, err)
	}
	if got, err := PSNR(truth, truth); err != nil || !math.IsInf(got, 1) {
		t.Errorf("PSNR of equals = %v, %v; want +Inf", got, err)
	}
	other := &mrcio.Volume{NX: 4, NY: 1, NZ: 1, Data: []float32{2, 0, 1, 1}}
	if got, err := Correlation(other, truth); err != nil || math.Abs(got+math.Sqrt(0.5)) > 1e-9 {
		t.Errorf("Correlation = %v, %v; want -√½", got, err)
	}
}

func TestSSIMMatchesItsDefinition(t *testing.T) {
	for _, size := range [][3]int{{9, 45, 10}, {12, 8, 1}} {
		v, truth := noisyPair(size[0], size[1], size[2])
		stats, depth := truth.Stats(), min(7, truth.NZ)
		span := stats.Max - stats.Min
		c1, c2 := 1e-4*span*span, 9e-4*span*span
		var scores []float64
		for i := range v.Data {
			x, y, z := i%v.NX, i/v.NX%v.NY, i/v.NX/v.NY
			if x+7 > v.NX || y+7 > v.NY || z+depth > v.NZ {
				continue
			}
			var a, b []float64
			for j := range 49 * depth {
				a = append(a, float64(v.At(x+j%7, y+j/7%7, z+j/49)))
				b = append(b, float64(truth.At(x+j%7, y+j/7%7, z+j/49)))
			}
			meanA, varianceA := stat.MeanVariance(a, nil)
			meanB, varianceB := stat.MeanVariance(b, nil)
			scores = append(scores, (2*meanA*meanB+c1)*(2*stat.Covariance(a, b, nil)+c2)/
				((meanA*meanA+meanB*meanB+c1)*(varianceA+varianceB+c2)))
		}
		if got, err := SSIM(v, truth); err != nil || math.Abs(got-stat.Mean(scores, nil)) > 1e-9 {
			t.Errorf("%v: SSIM = %v, %v; want %v", size, got, err, stat.Mean(scores, nil))
		}
	}
}

func TestFSCOfEqualSignalAndNoise(t *testing.T) {
	for _, size := range [][3]int{{40, 35, 30}, {300, 32, 32}} {
		noisy, truth := noisyPair(size[0], size[1], size[2])
		for i := range noisy.Data {
			noisy.Data[i] *= 1e-9
		}
		shells, err := FSC(noisy, truth)
		if err != nil || shells[len(shells)-1].Frequency != 0.5 {
			t.Fatalf("%v: %v, %v", size, shells, err)
		}
		for _, shell := range shells[len(shells)/2:] {
			if math.Abs(shell.Correlation-math.Sqrt(0.5)) > 0.07 {
				t.Errorf("%v: %+v; want √½", size, shell)
			}
		}
	}
}

func TestFSCPutsAWaveInItsShell(t *testing.T) {
	v, truth := noisyPair(32, 20, 16)
	for i := range v.Data {
		z := i / (32 * 20)
		v.Data[i] = truth.Data[i] + float32(100*math.Sin(2*math.Pi*0.25*float64(z)))
	}
	shells, err := FSC(v, truth)
	if err != nil {
		t.Fatal(err)
	}
	for _, shell := range shells {
		if spoiled := shell.Correlation < 0.999; spoiled != (shell.Frequency == 0.25) {
			t.Errorf("%+v; only the shell at 0.25 should be below 1", shell)
		}
	}
}

func TestRefusals(t *testing.T) {
	v, truth := noisyPair(4, 4, 4)
	v.Data[5] = float32(math.NaN())
	for cause, pair := range map[string][2]*mrcio.Volume{
		"NaN":          {v, truth},
		"sizes differ": {mrcio.NewVolume(4, 2, 8), truth},
		"one value":    {truth, mrcio.NewVolume(4, 4, 4)},
		"empty":        {nil, truth},
	} {
		for _, score := range []func(v, truth *mrcio.Volume) (float64, error){PSNR, SSIM} {
			if _, err := score(pair[0], pair[1]); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v; want an error about %q", err, cause)
			}
		}
	}
}

func BenchmarkScores(b *testing.B) {
	v, truth := noisyPair(1024, 128, 128)
	for name, score := range map[string]func(v, truth *mrcio.Volume) (float64, error){
		"PSNR": PSNR, "SSIM": SSIM,
		"FSC": func(v, truth *mrcio.Volume) (float64, error) { _, err := FSC(v, truth); return 0, err },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := score(v, truth); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
