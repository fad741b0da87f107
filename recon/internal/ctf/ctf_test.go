package ctf

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func noise(seed uint64, nx, ny, nz int, pixel float64) *mrcio.Volume {
	v, random := mrcio.NewVolume(nx, ny, nz), rand.New(rand.NewPCG(seed, 1))
	for i := range v.Data {
		v.Data[i] = float32(random.NormFloat64())
	}
	v.VoxelSize = pixel
	return v
}

func filtered(views *mrcio.Volume, gain func(kx, ky float64) float64) *mrcio.Volume {
	result := imageops.Copy(views)
	mask := fft.NewMask(views.NX, views.NY, 1, func(ky, kx float64) float64 { return gain(kx/views.VoxelSize, ky/views.VoxelSize) })
	mask.ApplyToViews(nil, result, views)
	result.VoxelSize = views.VoxelSize
	return result
}

// scene describes views of amorphous matter. It has its own formula for the transfer.
type scene struct {
	tilts, defoci        []float64
	hand, axis           float64
	astigmatism, azimuth float64
	shift                float64
}

// image gives each pixel the nearest of a few defoci.
func (s scene) image(matter *mrcio.Volume) *mrcio.Volume {
	const step = 400
	views, levels := imageops.Copy(matter), map[float64]*mrcio.Volume{}
	views.VoxelSize = matter.VoxelSize
	sin, cos := math.Sincos(radians(s.axis))
	for i := range views.Data {
		x, y, view := i%views.NX, i/views.NX%views.NY, i/views.NX/views.NY
		u := matter.VoxelSize * (cos*float64(x-views.NX/2) + sin*float64(y-views.NY/2))
		defocus := step * math.Round((s.defoci[view]+s.hand*u*math.Tan(radians(s.tilts[view])))/step)
		if levels[defocus] == nil {
			levels[defocus] = filtered(matter, func(kx, ky float64) float64 {
				squared, along := kx*kx+ky*ky, defocus+s.astigmatism/2*math.Cos(2*(math.Atan2(ky, kx)-radians(s.azimuth)))
				return math.Sin(0.061849*squared*(along-5232*squared) + 0.07006 + radians(s.shift))
			})
		}
		views.Data[i] = levels[defocus].Data[i]
	}
	return views
}

func (s scene) estimate(t *testing.T, views *mrcio.Volume) (*Estimate, error) {
	spectra := must(NewSpectra(views.NX, views.NY, views.VoxelSize))
	for view, tilt := range s.tilts {
		spectra.Add(nil, views.Section(view), views.NX, tilt, mrcio.AxisTransform(s.axis).A[0])
	}
	return spectra.Estimate(t.Context(), UsualOptics())
}

func TestEstimateFindsDefocusHandAstigmatismAndPhaseShift(t *testing.T) {
	tilts, defoci := []float64{-50, -25, 0, 25, 50}, []float64{30000, 30800, 29600, 30400, 30000}
	for name, s := range map[string]scene{
		"IMOD's hand":    {tilts: tilts, defoci: defoci, hand: 1, axis: 84, astigmatism: 1600, azimuth: 35},
		"the other hand": {tilts: tilts, defoci: defoci, hand: -1, axis: -11},
		"a phase plate":  {tilts: make([]float64, 5), defoci: defoci, shift: 70},
	} {
		views := s.image(noise(1, 256, 256, 5, 5))
		imageops.AddScaled(views.Data, 0.7, noise(2, 256, 256, 5, 5).Data)
		views.Data[77], views.Data[99] = float32(math.NaN()), 1e3
		clear(views.Section(3))
		e, err := s.estimate(t, views)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if e.Hand != int(s.hand) || e.Views[3].Defocus != nil {
			t.Errorf("%s: the hand is %d, and the blank view has %v", name, e.Hand, e.Views[3].Defocus)
		}
		for _, view := range []int{0, 1, 2, 4} {
			d := e.Views[view].Defocus
			if d == nil || math.Abs(d.Mean-defoci[view]) > 200 || math.Abs(d.Astigmatism-s.astigmatism) > 250 ||
				math.Abs(d.Azimuth-s.azimuth) > 5 || math.Abs(d.PhaseShift-s.shift) > 6 {
				t.Errorf("%s: view %d has %+v, and its defocus is %g", name, view, d, defoci[view])
			}
		}
	}
}

func TestEstimateInventsNothing(t *testing.T) {
	s := scene{tilts: []float64{-30, 0, 30}, defoci: []float64{4e4, 4e4, 4e4}}
	for name, views := range map[string]*mrcio.Volume{
		"blank":    {NX: 128, NY: 128, NZ: 3, VoxelSize: 3, Data: make([]float32, 3*128*128)},
		"noise":    noise(3, 256, 256, 3, 2.5),
		"one zero": s.image(noise(4, 256, 256, 3, 10)),
		// The two leaflets of a membrane give evenly spaced dips.
		"a bilayer": filtered(noise(5, 256, 256, 3, 4), func(kx, ky float64) float64 {
			return 1 + 9*math.Abs(math.Cos(30*math.Pi*math.Hypot(kx, ky)))*math.Exp(-40*math.Hypot(kx, ky))
		}),
	} {
		if e, err := s.estimate(t, views); !errors.Is(err, ErrNoRings) {
			t.Errorf("%s: got %+v and %v", name, e, err)
		}
	}
}

// difference is the RMS of a - b over that of b, away from the edges.
func difference(a, b *mrcio.Volume) float64 {
	inner := imageops.BoxOf(a).Centred([3]int{a.NZ, a.NY - 24, a.NX - 24})
	a, b = imageops.Crop(a, inner), imageops.Crop(b, inner)
	imageops.AddScaled(a.Data, -1, b.Data)
	return math.Sqrt(imageops.Energy(a.Data) / imageops.Energy(b.Data))
}

func TestFilterAgreesWithTheSimulator(t *testing.T) {
	views := noise(6, 150, 171, 1, 10)
	want := imageops.Copy(views)
	want.VoxelSize = 10
	must(0, phantom.ApplyCTF(t.Context(), want, 4e4))
	correction := Uniform(UsualOptics(), mrcio.Defocus{Mean: 4e4}, 1, 0, "").Correction([]float64{0}, 10, false)
	must(0, correction.Image(t.Context(), nil, views, []int{0}, 0))
	if got := difference(views, want); got > 0.02 {
		t.Errorf("they differ by %.3f", got)
	}
}

func TestFilterFollowsTheSlopeAndTheAstigmatism(t *testing.T) {
	s, matter := scene{tilts: []float64{60}, defoci: []float64{3e4}, hand: 1, astigmatism: 5000, azimuth: 20}, noise(7, 256, 96, 1, 7)
	want := s.image(matter)
	// The raw view had its azimuth at 110°, and was turned by -90°.
	raw := mrcio.Defocus{Mean: 3e4, Astigmatism: 5000, Azimuth: 110}
	for hand, limits := range map[int][2]float64{1: {0, 0.08}, -1: {0.3, 2}} {
		views := imageops.Copy(matter)
		known := &Transfer{Optics: UsualOptics(), Defoci: []mrcio.Defocus{raw}, Hand: hand}
		known.Turn([]mrcio.Transform{mrcio.AxisTransform(90)})
		must(0, known.Correction(s.tilts, 7, false).Image(t.Context(), nil, views, []int{0}, 0))
		if got := difference(views, want); got < limits[0] || got > limits[1] {
			t.Errorf("with a hand of %d they differ by %.3f", hand, got)
		}
	}
}

func TestDeconvolutionHasEachProgramsGain(t *testing.T) {
	// A wave of 80 Å at 4 µm has a transfer of 0.4408. Warp assumes a ratio of 82.08 there, and IsoNet one of 1.642.
	volume, wave := mrcio.NewVolume(32, 2, 2), func(i int) float64 { return math.Cos(math.Pi * (float64(i%32) + 0.5) / 4) }
	volume.VoxelSize = 10
	for d, gain := range map[Deconvolution]float64{WarpDeconvolution(): 2.135, IsoNetDeconvolution(): 1} {
		for i := range volume.Data {
			volume.Data[i] = float32(3 + wave(i))
		}
		must(0, d.Apply(t.Context(), nil, volume, UsualOptics(), mrcio.Defocus{Mean: 4e4}, false))
		for i, value := range volume.Data {
			if want := 3 + gain*wave(i); math.Abs(float64(value)-want) > 0.005 {
				t.Fatalf("%+v: voxel %d is %g; want %g", d, i, value, want)
			}
		}
	}
	if got := IsoNetDeconvolution().gain(0.4408, 1.0/80, 10); math.Abs(got-0.5487) > 1e-3 {
		t.Errorf("IsoNet's gain, before it restores the deviation, is %g", got)
	}
}

func TestRestoreAndFlipUndoTheSimulatedTransferOfTheListedView(t *testing.T) {
	// At 4 µm the first zero lies at 28 Å, so a wave of 40 Å keeps its sign and one of 23 Å is reversed.
	known := &Transfer{Optics: UsualOptics(), Defoci: []mrcio.Defocus{{Mean: 1e4}, {Mean: 4e4}}}
	correction := known.Correction([]float64{0, 0}, 10, false)
	for _, cycles := range []float64{32, 55} {
		wave := mrcio.NewVolume(128, 32, 1)
		wave.VoxelSize = 10
		for i := range wave.Data {
			wave.Data[i] = float32(math.Cos(2 * math.Pi * cycles * (float64(i%128) + 0.5) / 128))
		}
		imaged := scene{tilts: []float64{0}, defoci: []float64{4e4}}.image(wave)
		restored, flipped := imageops.Copy(imaged), imageops.Copy(imaged)
		must(0, correction.Restore(t.Context(), nil, restored, []int{1}))
		must(0, correction.Flip(t.Context(), nil, flipped, []int{1}))
		// The regulariser is at most 0.102, and the transfer is near ±1 at both waves.
		if off := difference(restored, wave); off > 0.12 {
			t.Errorf("a wave of %g cycles is restored with an error of %.3f", cycles, off)
		}
		if off := difference(flipped, wave); off > 0.06 {
			t.Errorf("a wave of %g cycles is flipped with an error of %.3f", cycles, off)
		}
	}
}
