package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/measure"
	"github.com/unwedge/unwedge/recon/record"
)

// brief makes a training run as short as can be, for tests of all but its quality.
const brief = " --steps 4 --patch 16 --channels 8 --depth 1 --preset quick"

func words(line string) []string { return strings.Fields(line) }

func volume(t *testing.T, path string) *mrcio.Volume {
	t.Helper()
	read, err := mrcio.Read(path)
	must(t, err)
	return read
}

func correlation(t *testing.T, a, b string) float64 {
	t.Helper()
	value, err := measure.Correlation(volume(t, a), volume(t, b))
	must(t, err)
	return value
}

func recordedSettings(t *testing.T, output string) recon.Settings {
	t.Helper()
	var itsRecord struct{ Settings recon.Settings }
	must(t, json.Unmarshal(contents(t, record.PathFor(output)), &itsRecord))
	return itsRecord.Settings
}

func TestReconstructWritesAllThatIsAskedFor(t *testing.T) {
	enterSimulation(t)
	got := succeed(t, words("reconstruct tilt_series.mrc -o out.mrc --wbp-output wbp.mrc --save-model out.model "+
		"--disagreement doubt.mrc --hold-out --seed 7"+brief)...)
	if !strings.Contains(got.stderr, "Expected: about") || !strings.Contains(got.stdout, "Held-out views") {
		t.Errorf("no estimate or no held-out figures in %+v", got)
	}
	if refined, wbp := score(t, "out.mrc").PSNR, score(t, "wbp.mrc").PSNR; refined <= wbp {
		t.Errorf("%.2f dB, against the WBP's %.2f", refined, wbp)
	}
	if stats := volume(t, "doubt.mrc").Stats(); stats.Min < 0 || stats.Max == 0 {
		t.Errorf("the disagreement is %+v", stats)
	}
	if seed := recordedSettings(t, "out.mrc").Seed; seed != 7 || slices.Contains(listing(t), "out.mrc.checkpoint") {
		t.Errorf("seed %d, files %q", seed, listing(t))
	}
	succeed(t, words("apply tilt_series.mrc --model out.model -o applied.mrc --preset quick")...)
	if same := correlation(t, "applied.mrc", "out.mrc"); same < 0.9 {
		t.Errorf("the saved model's result correlates with the run's at %v", same)
	}
	got = succeed(t, words("fit tilt_series.mrc tilt_series.mrc --model out.model -o more.model"+brief)...)
	if !strings.Contains(got.stdout, "after 8 steps") {
		t.Errorf("training further printed %q", got.stdout)
	}
	refuse(t, words("apply tilt_series.mrc --model out.model -o out.model --force"), "is an input")
	refuse(t, words("apply tilt_series.mrc --model truth.mrc -o a.mrc"), "truth.mrc", "model")
}

func TestADryRunOnlyEstimates(t *testing.T) {
	enterSimulation(t)
	before := listing(t)
	got := succeed(t, words("reconstruct tilt_series.mrc -o out.mrc --dry-run --memory 2G")...)
	if !strings.HasPrefix(got.stdout, "Expected: about") || !slices.Equal(before, listing(t)) {
		t.Errorf("printed %q and left %q", got.stdout, listing(t))
	}
	refuse(t, words("reconstruct tilt_series.mrc -o out.mrc --memory 1M"), "tilt_series.mrc", "memory")
	refuse(t, words("reconstruct tilt_series.mrc -o out.mrc --memory 8"), "as in 8G")
	refuse(t, words("reconstruct tilt_series.mrc -o out.mrc --method wbp --save-model m"), "--save-model", "ddw")
}
