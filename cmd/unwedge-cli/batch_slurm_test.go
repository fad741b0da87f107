package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// fakeSlurm keeps its queue in a file. As at some sites, it gives every job a name of its own.
func fakeSlurm(t *testing.T) (folder string) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-ins are for a POSIX shell")
	}
	folder = t.TempDir()
	put(t, filepath.Join(folder, "queue"), "")
	for name, script := range map[string]string{
		"sbatch":  `n=$((101 + $(wc -l <queue))); [ ! -e refuse-$n ] && echo $n >>queue && echo $n`,
		"squeue":  `for n in $(cat queue); do case "$*" in *--jobs=*$n*) echo $n;; esac; done`,
		"scancel": `echo "$*" >cancelled`,
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\ncd \"$(dirname \"$0\")\"\n"+script+"\n"), 0o700))
	}
	t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	return folder
}

func TestJobsAreFollowedByTheirNumbers(t *testing.T) {
	enterTinySession(t)
	slurm := fakeSlurm(t)
	args := words(wbpBatch + " --slurm --sbatch=--job-name=mine")
	succeed(t, args...)
	refuse(t, args, "still in Slurm's queue", "scancel 101 102")
	refuse(t, words(wbpBatch), "still in Slurm's queue")

	put(t, filepath.Join(slurm, "queue"), "")
	put(t, filepath.Join(slurm, "refuse-102"), "")
	refuse(t, args, "sbatch failed")
	if got := string(contents(t, filepath.Join(slurm, "cancelled"))); got != "101\n" {
		t.Errorf("scancel was given %q", got)
	}
}

func TestMemoryByTheCPUReplacesOurs(t *testing.T) {
	enterTinySession(t)
	for option, want := range map[string]bool{"--mem-per-cpu=2G": false, "--partition=cpu": true} {
		succeed(t, words(wbpBatch+" --slurm --dry-run --sbatch="+option)...)
		if script := string(contents(t, "out/slurm/apply.sh")); strings.Contains(script, "--mem=") != want {
			t.Errorf("with %s, the script is:\n%s", option, script)
		}
	}
}

func TestTheStepsOfABatchMakeItWhole(t *testing.T) {
	enterTinySession(t)
	const line = "batch data -o out" + tiny
	succeed(t, words(line+" --slurm --dry-run")...)
	for _, step := range []string{"fit", "apply b", "apply a", "report"} {
		succeed(t, words("batch-step out "+step)...)
	}
	expectStatuses(t, map[string]string{"a": "done", "b": "done"})
	expectWork(t, line, "")
}
