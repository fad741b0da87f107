package phantom

import (
	"math"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestRaySumsOfAGaussianAreExact(t *testing.T) {
	const sigma, x0, z0 = 2.0, 27.3, 9.6
	volume := mrcio.NewVolume(44, 2, 25)
	for z := range volume.NZ {
		for x := range volume.NX {
			dx, dz := float64(x)-x0, float64(z)-z0
			volume.Section(z)[volume.NX+x] = float32(math.Exp(-(dx*dx + dz*dz) / (2 * sigma * sigma)))
		}
	}
	angles := []float64{0, 45, -61.7, 90, 12}
	for _, field := range [][2]int{{0, 44}, {14, 15}} {
		left, width := field[0], field[1]
		views, err := RaySums(t.Context(), volume, angles, left, width)
		if err != nil {
			t.Fatal(err)
		}
		middle := float64(width-1) / 2
		for view, angle := range angles {
			sin, cos := math.Sincos(angle * math.Pi / 180)
			for u := range width {
				miss := float64(u) - middle - (x0-float64(left)-middle)*cos - (z0-12)*sin
				want := sigma * math.Sqrt(2*math.Pi) * math.Exp(-miss*miss/(2*sigma*sigma))
				if got := float64(views.At(u, 1, view)); math.Abs(got-want) > 0.005 || math.Abs(float64(views.At(u, 0, view))) > 1e-20 {
					t.Fatalf("field %v, %v°, pixel %d: %v; want %v, and an empty row 0", field, angle, u, got, want)
				}
			}
		}
	}
}

func TestCellIsSeededStandardisedAndCrowded(t *testing.T) {
	cell := func(seed uint64) *mrcio.Volume {
		volume, err := Cell(t.Context(), 70, 50, 40, seed)
		if err != nil {
			t.Fatal(err)
		}
		return volume
	}
	volume := cell(1)
	if !slices.Equal(volume.Data, cell(1).Data) || slices.Equal(volume.Data, cell(2).Data) {
		t.Error("the seed alone must decide the scene")
	}
	if stats := volume.Stats(); math.Abs(stats.Mean) > 1e-4 || math.Abs(stats.Deviation-1) > 1e-4 {
		t.Errorf("%+v; want mean 0 and deviation 1", stats)
	}
	for z := range volume.NZ {
		if slices.Max(volume.Section(z)) < 1 {
			t.Errorf("section %d is empty", z)
		}
	}
}

func TestCTFHasItsPeakAndZeroWhereTheDefocusPutsThem(t *testing.T) {
	// At 4 µm the phase reaches π at 28.4 Å, and half of that at 40.6 Å.
	for period, want := range map[float64]float64{1e9: 0.07, 40.6: 1, 28.4: 0, 23.1: -1} {
		views := mrcio.NewVolume(128, 2, 1)
		views.VoxelSize = 8
		for i := range views.Data {
			views.Data[i] = float32(math.Cos(2 * math.Pi * float64(i%128-64) * 8 / period))
		}
		if err := ApplyCTF(t.Context(), views, 4e4); err != nil || math.Abs(float64(views.Data[64])-want) > 0.02 {
			t.Errorf("a wave of %v Å passes at %v, %v; want %v", period, views.Data[64], err, want)
		}
	}
}

func TestCountsArePoissonAndDimWithTilt(t *testing.T) {
	views := mrcio.NewVolume(100, 100, 2)
	views.VoxelSize = 10
	Expose(views, []float64{0, 60}, 350, 1, 1)
	for view, want := range []float64{70 / math.E, 70 / math.E / math.E} {
		stats := (&mrcio.Volume{NX: 100, NY: 100, NZ: 1, Data: views.Section(view)}).Stats()
		if math.Abs(stats.Mean/want-1) > 0.02 || math.Abs(stats.Deviation*stats.Deviation/want-1) > 0.05 {
			t.Errorf("view %d: %+v; want a mean and a variance of %v", view, stats, want)
		}
	}
}
