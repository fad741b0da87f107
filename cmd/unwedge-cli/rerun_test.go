package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
)

// tiny trains for two epochs, in a moment.
const tiny = " --steps 40 --patch 8 --channels 2 --depth 1 --batch-size 1 --preset quick"

// writeTinySeries makes a stack of nine views of 12 x 8, and its angles.
func writeTinySeries(t *testing.T, stem, seed string) {
	t.Helper()
	made := t.TempDir()
	succeed(t, "simulate", "-o", made, "--size", "12x8x8", "--angles=-60:60:15", "--seed", seed)
	must(t, os.MkdirAll(filepath.Dir(stem), 0o700))
	put(t, stem+".mrc", string(contents(t, filepath.Join(made, "tilt_series.mrc"))))
	put(t, stem+".tlt", string(contents(t, filepath.Join(made, "tilt_angles.txt"))))
}

func enterTinySeries(t *testing.T) {
	t.Chdir(t.TempDir())
	writeTinySeries(t, "TS", "1")
}

func put(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// listener calls a function when a text is first printed.
type listener struct {
	bytes.Buffer
	text  string
	heard func()
}

func (l *listener) Write(data []byte) (int, error) {
	if heard := l.heard; heard != nil && strings.Contains(string(data), l.text) {
		l.heard = nil
		heard()
	}
	return l.Buffer.Write(data)
}

// WriteString keeps io.WriteString from going past Write.
func (l *listener) WriteString(text string) (int, error) { return l.Write([]byte(text)) }

// during runs a command, which waits for a function once it has printed a text.
func during(t *testing.T, line, text string, do func(stop func())) outcome {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	out := &listener{text: text, heard: func() { do(stop) }}
	code := execute(ctx, words(line), out, out)
	if out.heard != nil {
		t.Fatalf("%q never printed %q:\n%s", line, text, out)
	}
	return outcome{code: code, stderr: out.String()}
}

func interrupt(t *testing.T, line, text string) {
	t.Helper()
	if got := during(t, line, text, func(stop func()) { stop() }); got.code == 0 {
		t.Fatalf("%q ended by itself:\n%s", line, got.stderr)
	}
}

// keeps returns a check that files are still as they are now.
func keeps(t *testing.T, paths ...string) func() {
	t.Helper()
	var before [][]byte
	for _, path := range paths {
		before = append(before, contents(t, path))
	}
	return func() {
		t.Helper()
		for i, path := range paths {
			if now, err := os.ReadFile(path); err != nil || !bytes.Equal(now, before[i]) {
				t.Errorf("%s was not kept (%v)", path, err)
			}
		}
	}
}

const tinyJob = "reconstruct TS.mrc -o out.mrc" + tiny

func TestTheSameJobCarriesOnByItself(t *testing.T) {
	enterTinySeries(t)
	interrupt(t, tinyJob, "Epoch 1 ")
	if got := succeed(t, words(tinyJob+" --threads 1 --strength 0.2 --pixel-size 7")...); strings.Contains(got.stderr, "Epoch 1 ") ||
		matches(".", "*.checkpoint") {
		t.Errorf("it left %q after:\n%s", listing(t), got.stderr)
	}
}

func TestAnotherJobLeavesACheckpointAlone(t *testing.T) {
	enterTinySeries(t)
	for i, name := range []string{"left.mrc", "right.mrc"} {
		mask := mrcio.NewVolume(12, 8, 12)
		for voxel := range mask.Data {
			mask.Data[voxel] = float32((voxel/6 + i) % 2)
		}
		must(t, mrcio.Write(name, mask, ""))
	}
	job := tinyJob + " --mask left.mrc"
	interrupt(t, job, "Epoch 1 ")
	kept := keeps(t, "out.mrc.checkpoint")
	for _, other := range []string{job + " --seed 2", tinyJob + " --mask right.mrc", job + " --hot-pixels yes",
		"reconstruct TS.mrc -o out.mrc --method wbp"} {
		refuse(t, words(other), "out.mrc.checkpoint", "--force")
		kept()
	}
	refuse(t, words(job+" --seed 2 --force --memory 1M"), "memory")
	kept()
	if got := succeed(t, words(job+" --seed 2 --force")...); !strings.Contains(got.stderr, "Epoch 1 ") {
		t.Errorf("the forced job printed:\n%s", got.stderr)
	}
}

func TestResumingReplacesNoNewerFile(t *testing.T) {
	enterTinySeries(t)
	interrupt(t, tinyJob, "Epoch 1 ")
	put(t, "out.mrc", "precious")
	defer keeps(t, "out.mrc")()
	refuse(t, words(tinyJob), "out.mrc", "--force")
	refuse(t, words(tinyJob+" --method wbp"), "out.mrc", "--force")
}

func TestAUsersFileIsNoCheckpoint(t *testing.T) {
	enterTinySeries(t)
	put(t, "out.mrc.checkpoint", "my notes")
	defer keeps(t, "out.mrc.checkpoint")()
	refuse(t, words(tinyJob), "out.mrc.checkpoint", "move it")
	refuse(t, words(tinyJob+" --force"), "out.mrc.checkpoint", "move it")
	succeed(t, words(tinyJob+" --method wbp")...)
}

func TestAnOutputHasOneRunAtATime(t *testing.T) {
	enterTinySeries(t)
	for first, second := range map[string]string{
		tinyJob:                    "reconstruct TS.mrc -o ./out.mrc --method wbp --force",
		"fit TS.mrc -o m" + tiny:   "reconstruct TS.mrc -o other.mrc --save-model m" + tiny,
		"batch TS.mrc -o b" + tiny: "batch TS.mrc -o b --force" + tiny,
	} {
		if got := during(t, first, "Epoch 1 ", func(func()) { refuse(t, words(second), "another", "wait") }); got.code != 0 {
			t.Errorf("%s printed:\n%s", first, got.stderr)
		}
	}
	for output, line := range map[string]string{
		"a.png": "slices TS.mrc -o a.png", "b.png": "slices TS.mrc -o b.png --figure", "truth.mrc": "simulate -o . --size 8",
		"b/TS.xf": "align TS.mrc -o b", "a.defocus": "ctf TS.mrc -o a.defocus", "a.tif": "export TS.mrc -o a.tif",
	} {
		unlock, err := safefile.Lock(output)
		must(t, err)
		refuse(t, words(line), output, "another run")
		unlock()
	}
	if matches(".", ".unwedge-*") {
		t.Error("a lock was left")
	}
}

func TestAVolumeThatCannotHaveItsNameIsKept(t *testing.T) {
	for flags, precious := range map[string]string{" --method wbp": "out.mrc", " --method wbp --force": "out.mrc/in a folder"} {
		enterTinySeries(t)
		got := during(t, tinyJob+flags, "Expected", func(func()) {
			must(t, os.MkdirAll(filepath.Dir(precious), 0o700))
			put(t, precious, "precious")
		})
		kept, _ := filepath.Glob("out.kept-*.mrc")
		if got.code != exitFailure || len(kept) != 1 || !strings.Contains(got.stderr, kept[0]) ||
			string(contents(t, precious)) != "precious" || matches(".", "out.json") {
			t.Fatalf("it left %q after:\n%s", listing(t), got.stderr)
		}
		volume(t, kept[0])
	}
}

type shortRecord struct {
	Inputs   []string
	Settings struct{ FlipAngles bool }
}

func readShortRecord(t *testing.T, path string) (record shortRecord) {
	t.Helper()
	must(t, json.Unmarshal(contents(t, path), &record))
	return record
}

func TestARecordDescribesOnlyItsOwnVolume(t *testing.T) {
	enterTinySeries(t)
	const wbp = "reconstruct TS.mrc --method wbp "
	succeed(t, words(wbp+"-o d.mrc")...)
	succeed(t, words(wbp+"-o d.rec --flip-angles")...)
	if readShortRecord(t, "d.json").Settings.FlipAngles || !readShortRecord(t, "d.rec.json").Settings.FlipAngles {
		t.Error("d.mrc and d.rec have each other's records")
	}
	succeed(t, words(wbp+"-o e.mrc --wbp-output d.mrc --flip-angles --force")...)
	if matches(".", "d.json") {
		t.Error("a record outlived its volume")
	}
}

func TestAFailedWriteLeavesTheOldVolumeItsRecord(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file's size can't be limited")
	}
	enterTinySeries(t)
	args := words("reconstruct TS.mrc --method wbp -o out.mrc --thickness 100 --force")
	succeed(t, args...)
	defer keeps(t, "out.mrc", "out.json")()
	if out, err := limited(t, "-f 20", append(args, "--flip-angles")...).CombinedOutput(); err == nil {
		t.Errorf("it printed:\n%s", out)
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no name can hold them")
	}
	t.Chdir(t.TempDir())
	const name = "data/a\x1b[2J\r\a\u009b\nFORGED"
	writeTinySeries(t, name, "1")
	put(t, name+"2.mrc", "broken")
	put(t, name+"2.tlt", "1\n2\n")
	for _, args := range [][]string{
		{"reconstruct", name + ".mrc", "-o", name + "_rec.mrc", "--method", "wbp"}, {"reconstruct", name + "3.mrc", "-o", "x.mrc"},
		{"info", name + ".mrc"}, {"info", name + ".mrc", "--json"}, {"slices", name + ".mrc", "-o", name + ".png"},
		words("batch data -o out --method wbp --dry-run"), words("batch data -o out --method wbp"),
	} {
		got := invoke(t, args...)
		if text := got.stdout + got.stderr; strings.ContainsAny(text, "\x1b\r\a\u009b") || strings.Contains(text, "\nFORGED") ||
			text == "" {
			t.Errorf("%q printed %q", args, text)
		}
	}
}
