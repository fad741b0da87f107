package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

func TestDefaultSimulationIsTheDemo(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "simulate", "-o", "new/folder")
	written, err := mrcio.Read("new/folder/tilt_series.mrc")
	must(t, err)
	demo, _, err := recon.Demo()
	must(t, err)
	if !slices.Equal(written.Data, demo.Views.Data) {
		t.Error("the views differ")
	}
}

func TestSimulateFromAVolumeAndAnyAngles(t *testing.T) {
	enterSimulation(t)
	must(t, os.WriteFile("mine.tlt", []byte("0\n-7.5\n31\n"), 0o600))
	for angles, want := range map[string][]float64{"mine.tlt": {0, -7.5, 31}, "0.3:0:0.1": {0.3, 0.2, 0.1, 0}, "-10:15:10": {-10, 0, 10}} {
		succeed(t, "simulate", "-o", "again", "--force", "--volume", "truth.mrc", "--field", "20", "--angles", angles)
		got, err := mrcio.ReadAngles("again/tilt_angles.txt")
		must(t, err)
		header, err := mrcio.ReadHeader("again/tilt_series.mrc")
		must(t, err)
		if !slices.Equal(got, want) || header.NX != 20 || header.NY != 16 || header.NZ != len(want) {
			t.Errorf("%s: %v, %+v", angles, got, header)
		}
	}
}

func TestSimulateRefusals(t *testing.T) {
	enterSimulation(t)
	for line, cause := range map[string]string{
		"-o .":                            "--force",
		"-o . --force --volume truth.mrc": "is an input",
		"-o truth.mrc":                    "truth.mrc",
		"-o new --size 64x64":             "256x256x100",
		"-o new --flaws":                  "give a dose",
		"-o new --size 10000":             "too much",
		"-o new --angles -60:60:0":        "FIRST:LAST:STEP",
		"-o new --angles -60:60":          "FIRST:LAST:STEP",
	} {
		refuse(t, append([]string{"simulate"}, strings.Fields(line)...), cause)
	}
}

func TestSimulatedSlabsOpenAsTheyWereMade(t *testing.T) {
	t.Chdir(t.TempDir())
	plain, lamella := recon.DefaultSimulation(), recon.LamellaSimulation()
	plain.Slab = true
	flawed := lamella
	flawed.Flaws = true
	for flags, simulation := range map[string]recon.Simulation{"--slab": plain, "--lamella": lamella, "--lamella --flaws": flawed} {
		simulation.NX, simulation.NY, simulation.NZ = 64, 32, 20
		want, _, err := recon.Simulate(t.Context(), simulation)
		must(t, err)
		succeed(t, strings.Fields("simulate -o . --force --size 64x32x20 "+flags)...)
		raw, err := recon.Open(t.Context(), ".", recon.OpenOptions{})
		must(t, err)
		got, err := recon.Prepare(t.Context(), raw, recon.Work{})
		must(t, err)
		if got.Thickness != 20 || got.FromCounts != want.FromCounts || len(got.Warnings) > 0 ||
			!slices.Equal(got.Views.Data, want.Views.Data) {
			t.Errorf("%s: a thickness of %d, counts %v, warnings %q; want 20 and the same views", flags, got.Thickness, got.FromCounts,
				got.Warnings)
		}
	}
	succeed(t, "simulate", "-o", ".", "--force", "--size", "24")
	if _, err := os.Stat("tilt.com"); err == nil {
		t.Error("the slab's tilt.com still lies beside a cube")
	}
}
