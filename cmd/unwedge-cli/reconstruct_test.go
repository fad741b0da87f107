package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func wbpArgs(more ...string) []string {
	return append([]string{"reconstruct", "tilt_series.mrc", "--method", "wbp"}, more...)
}

func score(t *testing.T, path string) (scores comparison) {
	t.Helper()
	must(t, json.Unmarshal([]byte(succeed(t, "compare", path, "truth.mrc", "--json").stdout), &scores))
	return scores
}

func TestSimulateReconstructCompare(t *testing.T) {
	enterSimulation(t)
	got := succeed(t, wbpArgs("-o", "out.mrc", "--filter", "hamming", "--wbp-output", "wbp.mrc")...)
	if strings.ContainsAny(got.stderr, "\r\x1b") || !strings.Contains(got.stderr, "back-projecting") {
		t.Errorf("a log wants plain lines of progress, not %q", got.stderr)
	}
	scores := score(t, "out.mrc")
	if scores.Correlation < 0.6 || scores.PSNR < 14 || scores.SSIM < 0.1 || len(scores.FSC) != 16 ||
		scores.PSNR != score(t, "wbp.mrc").PSNR {
		t.Errorf("%+v", scores)
	}
	for _, flag := range []string{"--flip-angles", "--exclude=1,3-12"} {
		succeed(t, wbpArgs("-o", "out.mrc", "--filter", "hamming", "--force", flag)...)
		if worse := score(t, "out.mrc"); worse.Correlation > scores.Correlation-0.02 {
			t.Errorf("%s correlates at %v, against %v without", flag, worse.Correlation, scores.Correlation)
		}
	}
	if equal := succeed(t, "compare", "truth.mrc", "truth.mrc", "--json").stdout; !strings.Contains(equal, `"psnr":null`) {
		t.Errorf("equal volumes: %s", equal)
	}
	succeed(t, wbpArgs("-o", "thin.mrc", "--thickness", "10", "--region", "4,2,20,8")...)
	refuse(t, []string{"compare", "thin.mrc", "truth.mrc"}, "thin.mrc", "truth.mrc", "20 x 8 x 10")
}

func TestBadInputIsRefusedAndHarmsNothing(t *testing.T) {
	enterSimulation(t)
	stack, angles := contents(t, "tilt_series.mrc"), contents(t, "tilt_angles.txt")
	withSize := func(nx, ny, nz uint32) []byte {
		size, err := binary.Append(nil, binary.LittleEndian, []uint32{nx, ny, nz})
		must(t, err)
		return append(size, stack[12:]...)
	}
	for name, test := range map[string]struct {
		stack, angles []byte
		file, cause   string
	}{
		"cut off":      {stack[:len(stack)/2], angles, "bad.mrc", "cut off"},
		"empty":        {nil, angles, "bad.mrc", "empty"},
		"absurd sizes": {withSize(2e9, 2e9, 2e9), angles, "bad.mrc", "2000000000"},
		"angle count":  {stack, []byte("-30\n0\n30\n"), "bad.tlt", "41 views"},
		"equal angles": {stack, bytes.Repeat([]byte("5\n"), 41), "bad.tlt", "angles"},
		"single view":  {withSize(32, 16, 1)[:1024+4*32*16], []byte("0\n"), "bad.mrc", "view"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			must(t, os.WriteFile("bad.mrc", test.stack, 0o600))
			must(t, os.WriteFile("bad.tlt", test.angles, 0o600))
			must(t, os.WriteFile("out.mrc", []byte("precious"), 0o600))
			refuse(t, []string{"reconstruct", "bad.mrc", "-o", "out.mrc", "--force"}, test.file, test.cause)
			if string(contents(t, "out.mrc")) != "precious" || len(listing(t)) != 3 {
				t.Errorf("the folder changed: %q", listing(t))
			}
		})
	}
}

func TestOutputsAndFlagsAreCheckedBeforeAnyWork(t *testing.T) {
	enterSimulation(t)
	before, truth := listing(t), contents(t, "truth.mrc")
	for line, cause := range map[string]string{
		"-o truth.mrc":                     "truth.mrc: this file already exists",
		"-o a.mrc --wbp-output truth.mrc":  "--force",
		"-o a.mrc --wbp-output ./a.mrc":    "two outputs",
		"-o nowhere/a.mrc":                 "nowhere/a.mrc: cannot write",
		"-o truth.mrc/a.mrc":               "truth.mrc/a.mrc: cannot write",
		"-o . --force":                     "folder",
		"-o tilt_series.mrc --force":       "is an input",
		"-o tilt_angles.txt --force":       "is an input",
		"":                                 "output",
		"-o a.mrc odd.mrc more.mrc":        "too many",
		"-o a.mrc --preset slow":           "quick",
		"-o a.mrc --thickness -1":          "thickness",
		"-o a.mrc --exclude 0":             "count from 1",
		"-o a.mrc --exclude 7-5":           "rising",
		"-o a.mrc --exclude 42":            "42",
		"-o a.mrc --angles nothing.rawtlt": "nothing.rawtlt",
	} {
		refuse(t, append([]string{"reconstruct", "tilt_series.mrc"}, strings.Fields(line)...), cause)
	}
	if !slices.Equal(before, listing(t)) || !bytes.Equal(truth, contents(t, "truth.mrc")) {
		t.Errorf("the folder changed: %q", listing(t))
	}
}

func TestNaNPixelsAreRepairedWithAWarning(t *testing.T) {
	enterSimulation(t)
	stack := contents(t, "tilt_series.mrc")
	binary.LittleEndian.PutUint32(stack[9000:], math.Float32bits(float32(math.NaN())))
	must(t, os.WriteFile("tilt_series.mrc", stack, 0o600))
	if got := succeed(t, wbpArgs("-o", "out.mrc")...); !strings.Contains(got.stderr, "NaN") {
		t.Errorf("no warning in %q", got.stderr)
	}
	volume, err := mrcio.Read("out.mrc")
	must(t, err)
	if stats := volume.Stats(); stats.NonFinite > 0 || stats.Deviation == 0 {
		t.Errorf("%+v", stats)
	}
}

func TestSignalsStopCleanly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("one process can't send these signals to another")
	}
	t.Chdir(t.TempDir())
	succeed(t, "simulate", "-o", ".", "--size", "512x64x4", "--angles=-60:60:0.5")
	before := listing(t)
	for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		cmd := program(t, "reconstruct", "tilt_series.mrc", "-o", "out.mrc", "--thickness", "1024", "--method", "wbp")
		stderr, err := cmd.StderrPipe()
		must(t, err)
		must(t, cmd.Start())
		log := bufio.NewReader(stderr)
		_, err = log.ReadString('%') // The work has begun.
		must(t, err)
		must(t, cmd.Process.Signal(signal))
		rest, err := io.ReadAll(log)
		must(t, err)
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != want || !bytes.Contains(rest, []byte("stopped")) {
			t.Errorf("%v: %v, %q; want exit %d", signal, err, rest, want)
		}
		if !slices.Equal(before, listing(t)) {
			t.Errorf("%v left %q", signal, listing(t))
		}
	}
}
