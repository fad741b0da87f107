package recon

import (
	"math"
	"strings"
	"testing"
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
		"size":      func(s *Simulation) { s.NY = -1 },
		"too much":  func(s *Simulation) { s.NX, s.NY, s.NZ = 9000, 9000, 9000 },
		"field":     func(s *Simulation) { s.Field = 65 },
		"no angles": func(s *Simulation) { s.Angles = nil },
		"degrees":   func(s *Simulation) { s.Angles[3] = math.NaN() },
		"noise":     func(s *Simulation) { s.Noise = -1 },
	} {
		simulation := DefaultSimulation()
		spoil(&simulation)
		if _, _, err := Simulate(t.Context(), simulation); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v; want an error about %q", err, cause)
		}
	}
}
