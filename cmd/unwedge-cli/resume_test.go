package main

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/recon"
)

// twoEpochs is long enough to be killed between its checkpoints.
const twoEpochs = "reconstruct tilt_series.mrc --steps 100 --patch 8 --channels 4 --depth 1 --batch-size 1 --preset quick"

func TestAKilledRunResumes(t *testing.T) {
	enterSimulation(t)
	succeed(t, words(twoEpochs+" -o whole.mrc")...)
	for name, moment := range map[string]struct {
		after          string // a part of a line that the program prints
		writing, early bool
	}{
		"before training": {after: "Expected", early: true},
		"while training":  {after: "Epoch 2 "},
		"while writing":   {after: string(recon.StageReconcile), writing: true},
		"between outputs": {after: "Wrote"},
	} {
		folder := t.TempDir()
		output := filepath.Join(folder, "out.mrc")
		args := append(words(twoEpochs), "-o", output, "--wbp-output", filepath.Join(folder, "wbp.mrc"))
		cmd := startUntil(t, moment.after, args)
		if moment.writing {
			await(t, "a temporary file", func() bool { return matches(folder, ".unwedge-*.tmp") || matches(folder, "wbp.mrc") })
		}
		_ = cmd.Process.Kill() // It may have ended by itself.
		_ = cmd.Wait()         // Its error is the kill.
		if matches(folder, "out.mrc") {
			volume(t, output) // It is whole.
		}
		if matches(folder, "*.checkpoint") || !matches(folder, "out.mrc") {
			if got := succeed(t, args...); strings.Contains(got.stderr, "Epoch 1 ") && !moment.early {
				t.Errorf("killed %s, training began again:\n%s", name, got.stderr)
			}
		}
		if same := correlation(t, output, "whole.mrc"); same < 0.99 {
			t.Errorf("killed %s, the result correlates with an unbroken run's at %v", name, same)
		}
		if left, _ := filepath.Glob(filepath.Join(folder, "*")); len(slices.DeleteFunc(left, isLock)) != 3 {
			t.Errorf("killed %s, the run left %v", name, left)
		}
	}
}

func TestARunResumesAfterTheDiskFills(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file's size can't be limited")
	}
	enterSimulation(t)
	args := words(twoEpochs + " -o out.mrc --thickness 128")
	// The checkpoint is below the limit, whether a block is 512 or 1024 bytes, and the volume above.
	if out, err := limited(t, "-f 240", args...).CombinedOutput(); err == nil ||
		!strings.Contains(string(out), "run the same command again") || matches(".", "out.mrc") || matches(".", ".unwedge-*") {
		t.Fatalf("%v, leaving %q, after:\n%s", err, listing(t), out)
	}
	refuse(t, append(args, "--seed", "1"), "other settings", "--force")
	if got := succeed(t, args...); strings.Contains(got.stderr, "Epoch") || volume(t, "out.mrc").NZ != 128 {
		t.Errorf("the resumed run printed:\n%s", got.stderr)
	}
}

// isLock reports whether a file is the empty lock that a run leaves if it is killed just as it ends.
func isLock(path string) bool { return strings.HasSuffix(path, ".lock") }

// limited returns a command that runs the program under a limit, given as for ulimit.
func limited(t *testing.T, limit string, args ...string) *exec.Cmd {
	plain := program(t, args...)
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", "ulimit " + limit + ` && exec "$@"`, "sh"}, plain.Args...)...)
	cmd.Env = plain.Env
	return cmd
}

func matches(folder, pattern string) bool {
	found, _ := filepath.Glob(filepath.Join(folder, pattern))
	return len(found) > 0
}

// startUntil starts the program, and returns when it has printed a text.
func startUntil(t *testing.T, text string, args []string) *exec.Cmd {
	t.Helper()
	cmd := program(t, args...)
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			return cmd
		}
	}
	t.Fatalf("%q never printed %q: %v", args, text, cmd.Wait())
	return nil
}
