package main

import (
	"bytes"
	"encoding/csv"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// results has a name that a careless script would take apart.
const results = "Bob's $HOME 50%"

var seriesNames = []string{"TS_01", "two words", "it's", "$HOME", "`pwd`", "=1+1", "a;b", "-n", "broken", "TS_10"}

// enterSession moves to a new folder whose "session" holds ten series, with "broken" cut off.
// It returns a function that mends that one.
func enterSession(t *testing.T) (mend func()) {
	t.Chdir(t.TempDir())
	succeed(t, words("simulate -o . --size 16x8x16 --angles=-60:60:10")...)
	stack, angles := contents(t, "tilt_series.mrc"), contents(t, "tilt_angles.txt")
	must(t, os.Mkdir("session", 0o700))
	for _, name := range seriesNames {
		must(t, os.WriteFile(filepath.Join("session", name+".mrc"), stack, 0o600))
		must(t, os.WriteFile(filepath.Join("session", name+".tlt"), angles, 0o600))
	}
	broken := filepath.Join("session", "broken.mrc")
	must(t, os.Truncate(broken, 3000))
	return func() { must(t, os.WriteFile(broken, stack, 0o600)) }
}

func tomogramTimes() map[string]time.Time {
	times := map[string]time.Time{}
	for _, name := range seriesNames {
		if info, err := os.Stat(filepath.Join(results, name+"_ddw.mrc")); err == nil {
			times[name] = info.ModTime()
		}
	}
	return times
}

func checkBatchOfTen(t *testing.T, more ...string) {
	mend := enterSession(t)
	args := append(append(words("batch session"+tiny), "-o", results), more...)
	got := invoke(t, args...)
	_, message, _ := strings.Cut(got.stderr, "error: ")
	first := tomogramTimes()
	if got.code != exitFailure || len(first) != 9 || !strings.Contains(message, "1 of 10") || !strings.Contains(message, "cut off") {
		t.Fatalf("exit %d with %d tomograms:\n%s", got.code, len(first), got.stderr)
	}
	rows, err := csv.NewReader(bytes.NewReader(contents(t, filepath.Join(results, "results.csv")))).ReadAll()
	must(t, err)
	statuses := map[string]string{}
	for _, row := range rows[1:] {
		statuses[row[0]] = row[1]
	}
	if len(statuses) != 10 || statuses["broken"] != "failed" || statuses["'=1+1"] != "done" {
		t.Errorf("the table says %v", statuses)
	}
	sheet, err := png.DecodeConfig(bytes.NewReader(contents(t, filepath.Join(results, "contact_sheet.png"))))
	if err != nil || sheet.Width < 1000 {
		t.Errorf("the contact sheet: %+v, %v", sheet, err)
	}
	if quality := correlation(t, filepath.Join(results, "$HOME_ddw.mrc"), "truth.mrc"); quality < 0.6 {
		t.Errorf("a tomogram correlates with the truth at %v", quality)
	}

	mend()
	model := contents(t, filepath.Join(results, "fitted.model"))
	succeed(t, args...)
	second := tomogramTimes()
	for name, written := range first {
		if !second[name].Equal(written) {
			t.Errorf("%s was done again", name)
		}
	}
	if len(second) != 10 || !bytes.Equal(model, contents(t, filepath.Join(results, "fitted.model"))) {
		t.Errorf("the second run left %d tomograms, or fitted again", len(second))
	}
}

func TestBatchCarriesOnPastABadSeries(t *testing.T) { checkBatchOfTen(t) }

func TestBatchRefusesWhatWouldLoseData(t *testing.T) {
	enterSession(t)
	must(t, os.Mkdir("out", 0o700))
	must(t, os.WriteFile(filepath.Join("out", "TS_01_wbp.mrc"), []byte("precious"), 0o600))
	refuse(t, words("batch session -o out --method wbp"), "TS_01_wbp.mrc", "--force")
	if got := succeed(t, words("batch session -o other --dry-run")...); strings.Count(got.stdout, "waiting") != 10 ||
		matches(".", "other") {
		t.Errorf("a dry run left %q, after:\n%s", listing(t), got.stdout)
	}
	refuse(t, words("batch out -o other"), "no tilt series")
	refuse(t, words("batch session -o other --wait"), "--slurm")
	refuse(t, words("batch session -o other --model truth.mrc"), "truth.mrc")
}

// needSlurm also lets the jobs run this test binary as the program.
func needSlurm(t *testing.T) {
	if os.Getenv("UNWEDGE_TEST_SLURM") == "" {
		t.Skip("run make test-slurm, which starts a Slurm for this test")
	}
	t.Setenv(asProgram, "1")
}

func TestSlurmCarriesOnPastABadSeries(t *testing.T) {
	needSlurm(t)
	checkBatchOfTen(t, "--slurm", "--wait", "--threads=1")
}

func TestSlurmResumesAPreemptedFit(t *testing.T) {
	needSlurm(t)
	enterSimulation(t)
	args := words("batch tilt_series.mrc -o out --slurm --threads 2 --steps 1000 --patch 16 --channels 8 --depth 1 --preset quick")
	succeed(t, args...)
	refuse(t, args, "still in Slurm's queue")
	fitLog := func() string {
		logs, _ := filepath.Glob("out/slurm/fit-*.log")
		if len(logs) == 0 {
			return ""
		}
		return string(contents(t, logs[0]))
	}
	await(t, "the second epoch", func() bool { return strings.Contains(fitLog(), "Epoch 2 ") })
	if out, err := exec.CommandContext(t.Context(), "sbatch", "--partition=urgent", "--mem=10M", "--output=/dev/null",
		"--wrap=true").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	await(t, "the report", func() bool { return matches("out", "contact_sheet.png") })
	if log := fitLog(); strings.Count(log, "Fitting a model") != 2 || strings.Count(log, "Epoch 1 ") != 1 {
		t.Errorf("want two starts and one first epoch in:\n%s", log)
	}
	if quality := correlation(t, "out/tilt_series_ddw.mrc", "truth.mrc"); quality < 0.7 {
		t.Errorf("the tomogram correlates with the truth at %v", quality)
	}
}

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !happened(); time.Sleep(200 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}
