// Package slurm writes batch scripts and submits them with sbatch.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/record"
)

// Job is a command with the resources that it needs. It is requeued if pre-empted.
type Job struct {
	Step    string // names the script and the logs; letters only
	CPUs    int
	Memory  int64 // bytes
	Time    time.Duration
	Command []string
	// Tasks makes the job an array. Each task adds one of them to the command.
	Tasks []string
	// AfterFailureToo runs the job even if the one before it in a chain failed.
	AfterFailureToo bool
}

func (j Job) logPattern() string {
	if len(j.Tasks) > 0 {
		return j.Step + "-%A-%a.log"
	}
	return j.Step + "-%j.log"
}

// Group is the jobs that keep their scripts and logs in one folder.
type Group struct {
	Name    string   // the jobs' name in the queue; letters, digits and dashes
	Folder  string   // absolute
	Options []string // for sbatch, where they overrule the scripts
}

// SetsMemory reports whether the user asks for memory by the CPU or by the GPU, which sbatch refuses beside --mem.
func (g Group) SetsMemory() bool {
	return os.Getenv("SBATCH_MEM_PER_CPU")+os.Getenv("SBATCH_MEM_PER_GPU") != "" ||
		slices.ContainsFunc(g.Options, func(option string) bool { return strings.HasPrefix(option, "--mem-per-") })
}

// script returns a job's batch script. The user's text appears only as quoted words, and never in a directive, which has no safe
// quoting.
func (g Group) script(job Job) string {
	command := record.Bash.Join(job.Command...)
	var memory, array, pick string
	if !g.SetsMemory() {
		memory = fmt.Sprintf("#SBATCH --mem=%dM\n", (job.Memory+1<<20-1)>>20)
	}
	if len(job.Tasks) > 0 {
		command += ` "$1"`
		array = fmt.Sprintf("#SBATCH --array=0-%d\n", len(job.Tasks)-1)
		pick = "set -- " + record.Bash.Join(job.Tasks...) + "\nshift \"$SLURM_ARRAY_TASK_ID\"\n"
	}
	return fmt.Sprintf(`#!/bin/bash
#SBATCH --job-name=%s
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=%d
%s#SBATCH --time=%d
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=%s
%sset -eu
%sexec %s
`, g.Name, job.CPUs, memory, int((job.Time+time.Minute-1)/time.Minute), job.logPattern(), array, pick, command)
}

// Write saves a job's script, and returns its path.
func (g Group) Write(job Job) (string, error) {
	if err := os.MkdirAll(g.Folder, 0o777); err != nil {
		return "", err
	}
	path := filepath.Join(g.Folder, job.Step+".sh")
	return path, safefile.WriteBytes(path, g.script(job))
}

// SubmitChain queues jobs that each wait for the one before, and keeps their numbers in
// the group's folder. If one is refused, none stays in the queue.
func (g Group) SubmitChain(ctx context.Context, jobs []Job) (chain Chain, err error) {
	for i, job := range jobs {
		var options []string
		switch {
		case i == 0:
		case job.AfterFailureToo:
			options = []string{"--dependency=afterany:" + chain[i-1].Number}
		default:
			options = []string{"--dependency=afterok:" + chain[i-1].Number, "--kill-on-invalid-dep=yes"}
		}
		// sbatch is never cancelled, since it might then queue a job without reporting its number.
		submitted, err := g.submit(context.WithoutCancel(ctx), job, options)
		if err == nil {
			chain = append(chain, submitted)
			err = cmp.Or(g.remember(chain), ctx.Err())
		}
		if err != nil {
			chain.cancel(context.WithoutCancel(ctx))
			return nil, err
		}
	}
	return chain, nil
}

func (g Group) submit(ctx context.Context, job Job, options []string) (Submitted, error) {
	if strings.Contains(g.Folder, `\`) {
		return Submitted{}, fmt.Errorf("%s: Slurm can't write logs to a path with a backslash; choose another folder", g.Folder)
	}
	script, err := g.Write(job)
	if err != nil {
		return Submitted{}, err
	}
	// Slurm expands a % anywhere in a log's path, the working folder included.
	log := filepath.Join(strings.ReplaceAll(g.Folder, "%", "%%"), job.logPattern())
	args := slices.Concat([]string{"--parsable", "--output=" + log}, g.Options, options, []string{script})
	out, err := run(ctx, g.Folder, "sbatch", args...)
	if err != nil {
		return Submitted{}, err
	}
	// Some sites' sbatch prints a notice first.
	submitted, ok := parseSubmitted(out[strings.LastIndex(out, "\n")+1:])
	if !ok {
		return Submitted{}, fmt.Errorf("sbatch gave no job number for %s, but %q", script, out)
	}
	return submitted, nil
}

func run(ctx context.Context, dir, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("there is no %s on the PATH; run this on a cluster's login node", program)
	case err != nil:
		return "", fmt.Errorf("%s failed (%w): %s", program, err, strings.ReplaceAll(strings.TrimSpace(stderr.String()), "\n", "\n  "))
	}
	return string(bytes.TrimSpace(out)), nil
}
