package ddw

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

func TestMaskAndLossMatchUpstream(t *testing.T) {
	read := func(name string) *mrcio.Volume {
		volume, err := mrcio.Read(phantom.Shared(t, "cases/ddw-checkpoint/"+name))
		if err != nil {
			t.Fatal(err)
		}
		return volume
	}
	const side = 32
	w, kept := newWedge(tomo.TiltRange{Low: -60, High: 60}), 0.0
	for i, want := range read("wedge_mask.mrc").Data {
		got := w.measured(fft.Frequency((i/side/side+side/2)%side, side), fft.Frequency((i+side/2)%side, side))
		kept += got
		if got != float64(want) {
			t.Fatalf("coefficient %d of the mask is %g", i, got)
		}
	}
	// An untrained light network halves its input, so a step's loss is that of the given output.
	batch := unet.NewBatch(1, side)
	imageops.AddScaled(batch.Source, 2, read("output.mrc").Data)
	batch.Target, batch.Weights = read("target.mrc").Data, publishedLoss.spectrum(w, permuting([3]int{2, 1, 0}), side)
	state := unet.NewState(unet.Default.InitialWeights(rand.New(rand.NewPCG(0, 0))))
	loss := unet.NewTrainer(engine.New(newPool(t)), unet.Default, unet.Optimiser{}, state, batch).Step(batch, 0, 0)
	if kept != 23264 || math.Abs(loss-0.229472) > 2e-6 {
		t.Errorf("the mask keeps %g coefficients, and the loss is %.6f", kept, loss)
	}
}

// The loss must ignore just what a rotated and flipped target lacks, for a lopsided wedge too.
func TestWeightsFollowTheTargetsWedge(t *testing.T) {
	const side = 16
	measured := tomo.TiltRange{Low: -20, High: 65}
	whole := noise(side, side, side, 1)
	missing := MeasuredPart(newPool(t), whole, measured)
	imageops.AddScaled(missing.Data, -1, whole.Data)
	for _, order := range permutations {
		for _, f := range flips {
			target, weights := imageops.Cube(side).NewVolume(), make([]float32, side*side*side)
			f.gather(nil, target.Data, []*mrcio.Volume{permute(missing, order)}, imageops.Cube(side))
			unflipped := lossWeights{hidden: 1}.spectrum(newWedge(measured), permuting(order), side)
			for kx := range side {
				f.spectrumSection(weights, unflipped, side, kx)
			}
			var counted, all float64
			for i, power := range powerSpectrum(target) {
				counted, all = counted+power*float64(weights[i]), all+power
			}
			// The Nyquist planes, which are their own opposites, count a little.
			if !(counted < 0.05*all) {
				t.Fatalf("rotation %v and flip %d count %g of the missing wedge", order, f, counted/all)
			}
		}
	}
}

// powerSpectrum is [kx][ky][kz], by the definition.
func powerSpectrum(v *mrcio.Volume) (powers []float64) {
	n := v.NX
	values := make([]complex128, len(v.Data))
	for i, value := range v.Data {
		values[i] = complex(float64(value), 0)
	}
	for range 3 {
		next := make([]complex128, len(values))
		for i := range next {
			for x := range n {
				sin, cos := math.Sincos(2 * math.Pi * float64(i/n/n*x) / float64(n))
				next[i] += values[i%(n*n)*n+x] * complex(cos, -sin)
			}
		}
		values = next
	}
	for i := range values {
		value := values[(i%n*n+i/n%n)*n+i/n/n]
		powers = append(powers, real(value)*real(value)+imag(value)*imag(value))
	}
	return powers
}

func TestASplineRotatesASmoothVolumeTruly(t *testing.T) {
	const side = 48
	matrix, blob := randomRotation(rand.New(rand.NewPCG(5, 6))), phantom.Blob{X: 2, Y: -3, Z: 1, Sigma: 1.5, Peak: 1}
	from := matrix.times([3]float64{blob.Z, blob.Y, blob.X})
	original := phantom.Render([]phantom.Blob{{Z: from[0], Y: from[1], X: from[2], Sigma: 1.5, Peak: 1}}, side, side, side)
	got := newSpline(original).rotated(newPool(t), matrix, [3]float64{23.5, 23.5, 23.5}, side)
	if off := phantom.Error(got, phantom.Render([]phantom.Blob{blob}, side, side, side)); off > 0.01 {
		t.Errorf("the rotated blob is off by %g", off)
	}
}
