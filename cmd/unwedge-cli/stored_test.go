package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unwedge/unwedge/recon/record"
)

// eachStoredVersion enters a copy of what each version of the formats left of three runs that were killed:
// a job and a batch after their first epoch, and a batch after its first series.
// Version 1 is release 0.1.0's, and version 2 is that of 0.2.0.
func eachStoredVersion(t *testing.T, test func(t *testing.T)) {
	versions, err := filepath.Glob("testdata/version*")
	if err != nil || len(versions) == 0 {
		t.Fatal(versions, err)
	}
	for _, version := range versions {
		t.Run(filepath.Base(version), func(t *testing.T) {
			folder := t.TempDir()
			must(t, os.CopyFS(folder, os.DirFS(version)))
			t.Chdir(folder)
			test(t)
		})
	}
}

func TestStoredCheckpointsResume(t *testing.T) {
	eachStoredVersion(t, func(t *testing.T) {
		for _, line := range []string{"reconstruct data/a.mrc -o a.mrc" + tiny, "batch data -o fitting" + tiny} {
			refuse(t, words(line+" --seed 5"), "other", "--force")
			if got := succeed(t, words(line)...).stderr; strings.Contains(got, "Epoch 1 ") || !strings.Contains(got, "Epoch 2 ") {
				t.Errorf("%s printed:\n%s", line, got)
			}
		}
	})
}

func TestAStoredBatchKeepsWhatItFinished(t *testing.T) {
	eachStoredVersion(t, func(t *testing.T) {
		const line = "batch data -o applying" + tiny
		kept := keeps(t, "applying/a_ddw.mrc", "applying/a_ddw.json", "applying/fitted.model")
		refuse(t, words(line+" --flip-angles"), "other settings")
		expectWork(t, line, "b")
		expectWork(t, line, "")
		kept()
		writeTinySeries(t, "data/a", "3")
		expectWork(t, line, "a")
	})
}

func TestAStoredBatchSeesASidecarThatCameLater(t *testing.T) {
	eachStoredVersion(t, func(t *testing.T) {
		for _, path := range []string{"data/a.mrc", "data/a.tlt", "applying/a_ddw.mrc"} {
			must(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
		}
		put(t, "data/a.xf", alignment("1"))
		expectWork(t, "batch data -o applying"+tiny, "a b")
	})
}

func TestStoredRecordsOpenWhole(t *testing.T) {
	eachStoredVersion(t, func(t *testing.T) {
		itsRecord, err := record.Load("applying/a_ddw.json")
		must(t, err)
		describes, err := record.Describes(itsRecord, "applying/a_ddw.mrc")
		if err != nil || !describes || itsRecord.Steps != 40 || itsRecord.Settings.Channels != 2 || itsRecord.Size != [3]int{12, 8, 12} ||
			!strings.Contains(itsRecord.Inputs[0], "a.mrc: 9 views") || itsRecord.Measured != [2]float64{-67.5, 67.5} ||
			itsRecord.Seconds == 0 {
			t.Errorf("%+v, %v", itsRecord, err)
		}
		if path := record.PathFor("applying/a_ddw.rec"); path != "applying/a_ddw.rec.json" {
			t.Errorf("another volume's record would be %s", path)
		}
	})
}

// Release 0.1.0 read XAXISTILT with the other sign, so its checkpoint describes another geometry.
func TestACheckpointOfVersion1ResumesWithAnXAxisTilt(t *testing.T) {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS("testdata/version1")))
	t.Chdir(folder)
	put(t, "slanted.com", "XAXISTILT 5\n")
	const line = "reconstruct data/a.mrc -o slanted.mrc --tilt-com slanted.com" + tiny
	refuse(t, words(line+" --x-axis-tilt 2"), "0.1.0", "--force")
	if got := succeed(t, words(line)...).stderr; strings.Contains(got, "Epoch 1 ") || !strings.Contains(got, "Epoch 2 ") {
		t.Errorf("it printed:\n%s", got)
	}
}

// commands.txt has a line for each command of a release, with its flags. A flag may go only with an upgrade step.
func TestReleasedCommandsAndFlagsStay(t *testing.T) {
	changelog := string(contents(t, "../../CHANGELOG.md"))
	eachStoredVersion(t, func(t *testing.T) {
		for line := range strings.Lines(string(contents(t, "commands.txt"))) {
			name := words(line)[0]
			help := words(succeed(t, name, "--help").stdout)
			for _, flag := range words(line)[1:] {
				if !slices.Contains(help, flag) && !strings.Contains(changelog, "| `"+flag+"` is removed") {
					t.Errorf("%s has lost %s, and the changelog has no upgrade step for it", name, flag)
				}
			}
		}
	})
}
