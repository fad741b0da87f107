package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// asProgram makes the test binary act as unwedge-cli, for tests that need a process.
const asProgram = "UNWEDGE_TEST_AS_PROGRAM"

// tellPeak, as the value of asProgram, has it end by printing its status. The peak that a parent is told includes the parent's own.
const tellPeak = "peak"

func TestMain(m *testing.M) {
	switch os.Getenv(asProgram) {
	case "":
	case tellPeak:
		code := runProcess()
		status, _ := os.ReadFile("/proc/self/status")
		_, _ = os.Stdout.Write(status) // The test fails without it.
		os.Exit(code)
	default:
		main()
	}
	os.Exit(m.Run())
}

func program(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(), asProgram+"=1")
	return cmd
}

type outcome struct {
	code           int
	stdout, stderr string
}

func invoke(t *testing.T, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	code := execute(t.Context(), args, &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func succeed(t *testing.T, args ...string) outcome {
	t.Helper()
	got := invoke(t, args...)
	if got.code != 0 {
		t.Fatalf("%q: exit %d\n%s", args, got.code, got.stderr)
	}
	return got
}

// refuse expects a failure whose error holds all the words.
func refuse(t *testing.T, args []string, words ...string) {
	t.Helper()
	got := invoke(t, args...)
	_, message, _ := strings.Cut(got.stderr, "error: ")
	if got.code != exitFailure || got.stdout != "" {
		t.Errorf("%q: exit %d, output %q; want a failure and no output", args, got.code, got.stdout)
	}
	for _, word := range words {
		if !strings.Contains(message, word) {
			t.Errorf("%q: the error %q lacks %q", args, message, word)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// enterSimulation moves to a new folder that holds a small simulated series.
func enterSimulation(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "simulate", "-o", ".", "--size", "32x16x32")
}

func listing(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob("*")
	must(t, err)
	return names
}
