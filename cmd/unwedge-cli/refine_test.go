package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

// enterHalves moves to a new folder that holds even.mrc, odd.mrc and their truth.
func enterHalves(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, words("simulate -o . --size 32")...)
	for first, name := range []string{"odd.mrc", "even.mrc"} {
		args := wbpArgs("-o", name, "--filter", "hamming")
		for view := first + 1; view <= 41; view += 2 {
			args = append(args, fmt.Sprint("--exclude=", view))
		}
		succeed(t, args...)
	}
}

func TestRefineAndApplyTakeHalves(t *testing.T) {
	enterHalves(t)
	succeed(t, words("refine even.mrc odd.mrc --angles tilt_angles.txt -o out.mrc --save-model out.model --preset instant")...)
	// With a network that returns its input, the filters alone reach 0.75.
	if quality := correlation(t, "out.mrc", "truth.mrc"); quality < 0.9 {
		t.Errorf("the result correlates with the truth at %v", quality)
	}
	got := succeed(t, words("apply even.mrc odd.mrc --model out.model -o applied.mrc --preset instant")...)
	if same := correlation(t, "applied.mrc", "out.mrc"); same < 0.99 || !strings.Contains(got.stderr, "57° wide") {
		t.Errorf("correlation %v, after:\n%s", same, got.stderr)
	}
	succeed(t, words("apply even.mrc --model out.model -o raw.mrc --raw")...)
	if same := correlation(t, "raw.mrc", "even.mrc"); same < 0.8 {
		t.Errorf("the network's output correlates with its input at %v", same)
	}

	must(t, mrcio.Write("small.mrc", mrcio.NewVolume(32, 32, 16), ""))
	must(t, mrcio.Write("blank.mrc", mrcio.NewVolume(32, 32, 32), ""))
	for line, cause := range map[string]string{
		"refine tilt_series.mrc tilt_series.mrc --wedge 60 -o a.mrc":       "is a tilt series",
		"refine even.mrc -o a.mrc":                                         "two half-set",
		"refine even.mrc odd.mrc -o a.mrc":                                 "--wedge",
		"refine even.mrc small.mrc --wedge 60 -o a.mrc":                    "same size",
		"refine even.mrc odd.mrc --wedge 60 -o odd.mrc --force":            "is an input",
		"refine even.mrc odd.mrc --wedge 60 -o a.mrc --mask blank.mrc":     "blank.mrc",
		"refine even.mrc odd.mrc --wedge 60 -o a.mrc --mask a --mask b":    "count of masks is 2",
		"fit even.mrc odd.mrc even.mrc --wedge 60 -o a.model":              "no other half",
		"apply even.mrc --model out.model -o a.mrc --wbp-output other.mrc": "no views",
	} {
		refuse(t, words(line), cause)
	}
}

func TestWarpsFolderStandsForItsHalves(t *testing.T) {
	enterHalves(t)
	for from, to := range map[string]string{"even.mrc": "even", "odd.mrc": "odd", "truth.mrc": "."} {
		must(t, os.MkdirAll(filepath.Join("reconstruction", to), 0o777))
		must(t, os.Rename(from, filepath.Join("reconstruction", to, "TS_10.00Apx.mrc")))
	}
	even, odd := filepath.Join("reconstruction", "even", "TS_10.00Apx.mrc"), filepath.Join("reconstruction", "odd", "TS_10.00Apx.mrc")
	for _, line := range []string{
		"refine reconstruction -o a.mrc", "refine reconstruction/TS_10.00Apx.mrc -o a.mrc", "refine " + even + " " + odd + " -o a.mrc",
		"fit reconstruction -o a.model", "fit reconstruction/TS_10.00Apx.mrc -o a.model",
	} {
		got := succeed(t, words(line+" --wedge 60 --dry-run")...)
		if strings.Count(got.stderr, even) != 1 || strings.Count(got.stderr, odd) != 1 {
			t.Errorf("%s:\n%s", line, got.stderr)
		}
	}
	refuse(t, words("fit reconstruction -o a.model"), "--wedge")
	refuse(t, words("batch reconstruction -o out"), "half-set", "wedge")
}

func TestConfigurationMayRefineOtherTomogramsThanItFitsOn(t *testing.T) {
	enterHalves(t)
	for _, half := range []string{"even", "odd"} {
		volume, err := mrcio.Read(half + ".mrc")
		must(t, err)
		for i := range volume.Data {
			volume.Data[i] *= -1
		}
		must(t, mrcio.Write("other_"+half+".mrc", volume, ""))
	}
	must(t, os.WriteFile("c.yaml", []byte("shared: {tomo0_files: even.mrc, tomo1_files: odd.mrc, mw_angle: 60}\n"+
		"refine_tomogram: {tomo0_files: other_even.mrc, tomo1_files: other_odd.mrc}\n"), 0o600))
	succeed(t, words("refine --config c.yaml -o out.mrc"+brief)...)
	if same := correlation(t, "out.mrc", "truth.mrc"); same > -0.5 {
		t.Errorf("the result correlates with the truth at %v, so it isn't from the negated halves", same)
	}
}

func TestFlagsWinOverTheConfiguration(t *testing.T) {
	enterHalves(t)
	const config = `shared:
  tomo0_files: [%s]
  tomo1_files: [%s]
  mw_angle: 60
  seed: 42
  gpu: 0
  subtomo_size: 16
fit_model:
  unet_params_dict: {chans: 4, num_downsample_layers: 2}
  num_epochs: 3
  batch_size: 2
`
	must(t, os.WriteFile("one.yaml", fmt.Appendf(nil, config, "even.mrc", "odd.mrc"), 0o600))
	got := succeed(t, words("refine --config one.yaml -o ours.mrc"+brief)...)
	if s := recordedSettings(t, "ours.mrc"); s.Seed != 42 || s.Channels == 4 || !strings.Contains(got.stderr, "shared.gpu") ||
		!strings.Contains(got.stderr, "chans") {
		t.Errorf("%+v, after:\n%s", s, got.stderr)
	}
	got = succeed(t, words("refine --config one.yaml -o paper.mrc --recipe paper --seed 0 --depth 1")...)
	if s := recordedSettings(t, "paper.mrc"); s.Seed != 0 || s.Channels != 4 || s.Depth != 1 || s.Steps != 3 ||
		s.Network != recon.NetworkPaper || strings.Contains(got.stderr, "chans") {
		t.Errorf("%+v, after:\n%s", s, got.stderr)
	}

	must(t, os.WriteFile("two.yaml", fmt.Appendf(nil, config, "even.mrc, odd.mrc", "odd.mrc, even.mrc"), 0o600))
	refuse(t, words("refine --config two.yaml -o both.mrc"), "2 tomograms", "folder")
	succeed(t, words("refine --config two.yaml -o both"+brief)...)
	if same := correlation(t, filepath.Join("both", "1_even_refined.mrc"), filepath.Join("both", "2_odd_refined.mrc")); same < 0.99 {
		t.Errorf("swapped halves correlate at %v", same)
	}
}
