package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestBatchGoesToRelionAndComesBack(t *testing.T) {
	enterSimulation(t)
	must(t, os.Mkdir("session", 0o700))
	for _, name := range []string{"A", "B", "C"} {
		must(t, os.WriteFile("session/"+name+".mrc", contents(t, "tilt_series.mrc"), 0o600))
		must(t, os.WriteFile("session/"+name+".tlt", contents(t, "tilt_angles.txt"), 0o600))
	}
	succeed(t, words("batch session -o results --method wbp --pixel-size 10")...)
	must(t, os.WriteFile("results/decisions.json", []byte(`{"version": 1, "reject": ["../session/B.mrc"]}`), 0o600))
	must(t, os.WriteFile("C.txt", []byte("4 5 6\n7 8 9\n"), 0o600))

	export := words("export-all results -o out --points C.txt")
	if got := succeed(t, export...); !strings.Contains(got.stderr, "B.mrc: it was rejected") {
		t.Errorf("the rejected series is not named:\n%s", got.stderr)
	}
	if particles := string(contents(t, "out/particles.star")); strings.Count(particles, "\nC") != 2 {
		t.Errorf("the particles are:\n%s", particles)
	}
	refuse(t, export, "out", "--force")
	succeed(t, append(export, "--force")...)
	if got := succeed(t, "info", "out/tomograms.star"); !strings.Contains(got.stdout, "RELION") {
		t.Errorf("info says:\n%s", got.stdout)
	}

	succeed(t, words("batch out/tomograms.star -o again --method wbp")...)
	if made, _ := filepath.Glob("again/*.mrc"); len(made) != 2 {
		t.Fatalf("the project gave %q", made)
	}
	if quality := correlation(t, "again/C_wbp.mrc", "results/C_wbp.mrc"); quality < 0.999 {
		t.Errorf("the project's tomogram correlates with the first at %v", quality)
	}
}

func TestZarrGoesOutAndComesIn(t *testing.T) {
	enterSimulation(t)
	succeed(t, words("export truth.mrc -o truth.zarr --bin 2")...)
	refuse(t, words("export truth.mrc -o truth.zarr"), "truth.zarr", "--force")
	succeed(t, words("export truth.mrc -o truth.zarr --force")...)
	succeed(t, words("export truth.zarr -o back.mrc")...)
	want, err := mrcio.Read("truth.mrc")
	must(t, err)
	got, err := mrcio.Read("back.mrc")
	must(t, err)
	if !slices.Equal(got.Data, want.Data) {
		t.Error("the samples have changed")
	}
	refuse(t, words("export truth.zarr -o truth.zarr --force"), "truth.zarr", "input")
	refuse(t, words("reconstruct tilt_series.mrc --method wbp -o wbp.zarr"), "wbp.zarr", "export")
}
