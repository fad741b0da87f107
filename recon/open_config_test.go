package recon

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/testvolume"
)

func TestDDWConfigFindsItsFiles(t *testing.T) {
	f := enterSeriesFolder(t)
	f.must(os.Mkdir("project", 0o777))
	f.saveText("project/even.mrc", "")
	f.saveText("project/config.yaml", `
shared: {tomo0_files: [./even.mrc], tomo1_files: [./TS.mrc], subtomo_size: 32, gpu: 0}
prepare_data: {subtomo_extraction_strides: [6, 6, 18], val_fraction: 0.25}
fit_model: {num_epochs: 20, batch_size: 2}`)
	config, err := ReadDDWConfig("project/config.yaml")
	f.must(err)
	if want := []DDWPair{{Even: filepath.Join("project", "even.mrc"), Odd: "TS.mrc"}}; !slices.Equal(config.Pairs, want) {
		t.Errorf("got %v", config.Pairs)
	}
	if got := config.Ignored(true); !slices.Equal(got, []string{"shared.gpu"}) || len(config.Ignored(false)) != 6 {
		t.Errorf("got %v and %v", got, config.Ignored(false))
	}
	// Patches of 46 fit 4 x 4 x 2 times; 24 of them are trained on, in 12 batches.
	if got := config.Steps(&mrcio.Volume{NX: 64, NY: 64, NZ: 64}); got != 240 {
		t.Errorf("got %d steps", got)
	}
}

func TestDDWConfigRefusesAPathThatMeansTwoFiles(t *testing.T) {
	f := enterSeriesFolder(t)
	f.must(os.Mkdir("project", 0o777))
	f.saveText("project/TS.mrc", "")
	f.saveText("project/config.yaml", "shared: {tomo0_files: [even.mrc], tomo1_files: [TS.mrc]}")
	_, err := ReadDDWConfig("project/config.yaml")
	f.expectWords(fmt.Sprint(err), "config.yaml: its TS.mrc could be", "full path")
}

func TestDDWTutorialsConfig(t *testing.T) {
	got, err := ReadDDWConfig(testvolume.Shared(t, "data/sidecars/ddw_tutorial_config.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	if got.Wedge != 50 || got.Seed != 42 || got.LearningRate != 4e-4 || filepath.Base(got.Pairs[0].Mask) != "mask.mrc" ||
		got.Channels != 64 || got.Depth != 3 || got.Patch != 96 || got.Batch != 5 {
		t.Errorf("got %+v", got)
	}
}
