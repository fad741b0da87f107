package slurm

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// Submitted is a job that Slurm has accepted. It is known by its number, since a site may change its name and other jobs may share
// that.
type Submitted struct {
	Number  string
	Cluster string // if sbatch named one
}

var submittedPattern = regexp.MustCompile(`^(\d+)(?:;([\w.-]*))?$`)

// parseSubmitted reads a line as sbatch --parsable prints it.
func parseSubmitted(line string) (Submitted, bool) {
	parts := submittedPattern.FindStringSubmatch(strings.TrimSpace(line))
	if parts == nil {
		return Submitted{}, false
	}
	return Submitted{parts[1], parts[2]}, true
}

// Chain is a list of jobs that each wait for the one before, and so are on one cluster.
type Chain []Submitted

func (g Group) numbersPath() string { return filepath.Join(g.Folder, "jobs.txt") }

func (g Group) remember(chain Chain) error {
	var text string
	for _, job := range chain {
		text += strings.TrimSuffix(job.Number+";"+job.Cluster, ";") + "\n"
	}
	return safefile.WriteBytes(g.numbersPath(), text)
}

// Queued returns the jobs of the group's last chain that are still waiting or running.
func (g Group) Queued(ctx context.Context) (Chain, error) {
	text, _ := os.ReadFile(g.numbersPath()) // With no file, none was submitted.
	var chain Chain
	for line := range strings.Lines(string(text)) {
		if job, ok := parseSubmitted(line); ok {
			chain = append(chain, job)
		}
	}
	return chain.queued(ctx)
}

// arguments returns the arguments that name the jobs to squeue or to scancel.
func (c Chain) arguments(program string) (args []string) {
	var numbers []string
	for _, job := range c {
		numbers = append(numbers, job.Number)
	}
	if c[0].Cluster != "" {
		args = []string{"--clusters=" + c[0].Cluster}
	}
	if program == "squeue" {
		return append(args, "--jobs="+strings.Join(numbers, ","))
	}
	return append(args, numbers...)
}

// Command returns a command line for the user, which runs squeue or scancel on the jobs.
func (c Chain) Command(program string) string {
	return program + " " + strings.Join(c.arguments(program), " ")
}

func (c Chain) cancel(ctx context.Context) {
	if len(c) > 0 {
		_, _ = run(ctx, "", "scancel", c.arguments("scancel")...) // The caller reports the error that made it cancel.
	}
}

func (c Chain) queued(ctx context.Context) (Chain, error) {
	if len(c) == 0 {
		return nil, nil
	}
	out, err := run(ctx, "", "squeue", append([]string{"--noheader", "--format=%i"}, c.arguments("squeue")...)...)
	if err != nil && strings.Contains(err.Error(), "Invalid job id") { // Slurm forgets a job soon after its end.
		return nil, nil
	}
	listed := map[string]bool{}
	for _, id := range strings.Fields(out) {
		number, _, _ := strings.Cut(id, "_") // A task of an array is listed as NUMBER_TASK.
		listed[number] = true
	}
	return slices.DeleteFunc(slices.Clone(c), func(job Submitted) bool { return !listed[job.Number] }), err
}

// Wait returns when the last job has ended.
func (c Chain) Wait(ctx context.Context) error {
	const longestPause, mostFailures = time.Minute, 5 // A busy controller drops a request now and then.
	failures := 0
	for pause := time.Second; ; pause = min(longestPause, pause*6/5) {
		switch queued, err := c.queued(ctx); {
		case err != nil:
			failures++
			if failures == mostFailures {
				return err
			}
		case len(queued) > 0:
			failures = 0
		default:
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
