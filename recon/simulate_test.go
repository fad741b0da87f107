package recon

import (
	"math"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/measure"
)

func TestDemoHasTheStatedNoise(t *testing.T) {
	noisy, truth, err := Demo()
	if err != nil {
		t.Fatal(err)
	}
	if views := noisy.Views; views.NX != 64 || views.NY != 64 || views.NZ != 41 || truth.NZ != 64 || noisy.Angles[40] != 60 {
		t.Fatalf("%d views of %d x %d at %v", views.NZ, views.NX, views.NY, noisy.Angles)
	}
	clean, _, err := Simulate(t.Context(), Simulation{Volume: truth, Angles: noisy.Angles})
	if err != nil {
		t.Fatal(err)
	}
	for i, value := range clean.Views.Data {
		noisy.Views.Data[i] -= value
	}
	if share := noisy.Views.Stats().Deviation / clean.Views.Stats().Deviation; math.Abs(share-0.5) > 0.01 {
		t.Errorf("the noise is %v of the views' deviation; want 0.5", share)
	}
}

func TestSimulatedSlabLinesUpWithItsTruth(t *testing.T) {
	series, truth, err := Simulate(t.Context(), Simulation{NX: 61, NY: 8, NZ: 12, Field: 20, Angles: []float64{0}})
	if err != nil || truth.NX != 20 {
		t.Fatalf("%v; want a truth 20 wide", err)
	}
	for i, got := range series.Views.Data {
		var want float32
		for z := range truth.NZ {
			want += truth.Section(z)[i]
		}
		if math.Abs(float64(got-want)) > 0.01 {
			t.Fatalf("pixel %d is %v; its column sums to %v", i, got, want)
		}
	}
}

func TestSimulateRefusesNonsense(t *testing.T) {
	for cause, spoil := range map[string]func(*Simulation){
		"size":        func(s *Simulation) { s.NY = -1 },
		"too much":    func(s *Simulation) { s.NX, s.NY, s.NZ = 9000, 9000, 9000 },
		"field":       func(s *Simulation) { s.Field = 65 },
		"no angles":   func(s *Simulation) { s.Angles = nil },
		"degrees":     func(s *Simulation) { s.Angles[3] = math.NaN() },
		"defocus":     func(s *Simulation) { s.Defocus = -4 },
		"a dose of":   func(s *Simulation) { s.Dose = math.NaN() },
		"only a slab": func(s *Simulation) { s.Dose = 3 },
		"voxel size":  func(s *Simulation) { s.Volume, s.Defocus = mrcio.NewVolume(8, 8, 8), 3 },
		"noise":       func(s *Simulation) { s.Noise = -1 },
	} {
		simulation := DefaultSimulation()
		spoil(&simulation)
		if _, _, err := Simulate(t.Context(), simulation); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v; want an error about %q", err, cause)
		}
	}
}

func TestSlabFillsTheFieldAtEveryTilt(t *testing.T) {
	solid := mrcio.NewVolume(20, 1, 24)
	for i := range solid.Data {
		solid.Data[i] = float32(i / 20 % 2) // the same all along x
	}
	series, truth, err := Simulate(t.Context(), Simulation{Volume: solid, Slab: true, Angles: []float64{-70, 0, 45}})
	if err != nil || truth.NX != 20 || series.Thickness != 24 || truth.At(0, 0, 0) != truth.At(0, 0, 1) {
		t.Fatalf("%v; want a truth 20 wide, with empty faces", err)
	}
	// A ray that left through a side would miss some of the layers, which sum to 0.
	if stats := series.Views.Stats(); max(-stats.Min, stats.Max) > 0.02 {
		t.Errorf("the views run from %v to %v; want 0 throughout", stats.Min, stats.Max)
	}
}

func TestCountsReconstructToTheTruthsScaleAndSign(t *testing.T) {
	simulation := LamellaSimulation()
	simulation.NY, simulation.Defocus, simulation.Dose = 16, 0, 100
	series, truth, err := Simulate(t.Context(), simulation)
	if err != nil {
		t.Fatal(err)
	}
	result, err := Run(t.Context(), Job{Series: series, Settings: Settings{Method: MethodWBP}})
	if err != nil {
		t.Fatal(err)
	}
	scores, err := measure.ScoreSlab(result.Volume, truth, -60, 60)
	// The wedge holds about a third of the power.
	if scale := result.Volume.Stats().Deviation / truth.Stats().Deviation; err != nil || scores.Measured < 0.9 || scale < 0.6 || scale > 1 {
		t.Errorf("%+v, %v, at %.2f of the truth's scale", scores, err, scale)
	}
}

func TestGridBarDarkensWhatIsCalledOccluded(t *testing.T) {
	simulation := LamellaSimulation()
	simulation.NY, simulation.Flaws = 16, true
	made, err := simulation.Make(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for view := range made.Stack.NZ {
		var counts, pixels [2]float64
		for i, occluded := range made.Occluded.Section(view) {
			counts[int(occluded)] += float64(made.Stack.Section(view)[i])
			pixels[int(occluded)]++
		}
		if (pixels[1] > 0) != (view < 3) || counts[1]/pixels[1] > 0.1*counts[0]/pixels[0] {
			t.Errorf("view %d: %v counts in %v clear and occluded pixels", view, counts, pixels)
		}
	}
}
