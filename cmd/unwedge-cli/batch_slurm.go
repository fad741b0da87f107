package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/cmd/unwedge-cli/internal/slurm"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
)

// A job asks for more than the estimate, since a node may be slower than the machine that submits.
const (
	timeFactor    = 3
	spareTime     = 10 * time.Minute
	memoryPercent = 130
	spareMemory   = 512 << 20

	defaultSlurmThreads = 8
)

// The steps of a batch, each of which is a job.
const (
	stepFit    = "fit"
	stepApply  = "apply"
	stepReport = "report"
)

type slurmFlags struct {
	wanted, wait bool
	options      []string
}

func (f *slurmFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.wanted, "slurm", false, "submit the work to Slurm: a fitting job, then a job array with a task for each series")
	flags.StringArrayVar(&f.options, "sbatch", nil, "pass an `OPTION` to sbatch, as in --sbatch=--partition=cpu; may be repeated")
	flags.BoolVar(&f.wait, "wait", false, "with --slurm, wait for the jobs, and fail if a series does")
	setHeading(cmd, "Slurm", "slurm", "sbatch", "wait")
}

func slurmFolder(batchFolder string) string { return filepath.Join(batchFolder, "slurm") }

func (f *slurmFlags) group(folder string) slurm.Group {
	folder = safefile.Resolve(folder)
	hash := sha256.Sum256([]byte(folder))
	return slurm.Group{Name: fmt.Sprintf("unwedge-%x", hash[:4]), Folder: slurmFolder(folder), Options: f.options}
}

// prepare makes the checks that must come before the folder's plan changes. It returns the settings with the jobs' thread count.
func (f *slurmFlags) prepare(cmd *cobra.Command, folder string, settings recon.Settings, dryRun bool) (recon.Settings, error) {
	if !f.wanted && (f.wait || len(f.options) > 0) {
		return settings, errors.New("--wait and --sbatch go with --slurm; add that")
	}
	if f.wanted {
		settings.Threads = cmp.Or(settings.Threads, min(runtime.NumCPU(), defaultSlurmThreads))
	}
	return settings, f.checkQueue(cmd.Context(), folder, dryRun)
}

func (f *slurmFlags) checkQueue(ctx context.Context, folder string, dryRun bool) error {
	queued, err := f.group(folder).Queued(ctx)
	switch {
	case len(queued) > 0:
		return fmt.Errorf("%s: jobs for this folder are still in Slurm's queue; wait for them, or end them with: %s",
			folder, queued.Command("scancel"))
	case !f.wanted || dryRun:
		return nil // A folder that was once used on a cluster may be used where there is none.
	}
	return err
}

func (f *slurmFlags) submit(cmd *cobra.Command, b *batch.Batch, settings recon.Settings, dryRun bool) error {
	jobs, err := slurmJobs(cmd.Context(), b, settings)
	if err != nil {
		return err
	}
	group := f.group(b.Folder)
	if dryRun {
		for _, job := range jobs {
			path, err := group.Write(job)
			if err != nil {
				return err
			}
			say(cmd, "Wrote %s (%s)", path, describeSlurmJob(group, job))
		}
		return nil
	}
	// The queue is checked again now that the folder is locked, so no other batch can submit in between.
	if err := f.checkQueue(cmd.Context(), b.Folder, false); err != nil {
		return err
	}
	// The jobs may wait for days, and until then the table mustn't call an outdated series done.
	if err := b.WriteTable(); err != nil {
		return err
	}
	chain, err := group.SubmitChain(cmd.Context(), jobs)
	if err != nil {
		return err
	}
	for i, job := range jobs {
		say(cmd, "Submitted job %s, %s (%s)", chain[i].Number, job.Step, describeSlurmJob(group, job))
	}
	say(cmd, "The logs are in %s", group.Folder)
	say(cmd, "Follow the jobs with: %s", chain.Command("squeue"))
	if !f.wait {
		return nil
	}
	if err := chain.Wait(cmd.Context()); err != nil {
		cmd.PrintErrln("The jobs go on. End them with:", chain.Command("scancel"))
		return err
	}
	if err := b.Refresh(); err != nil {
		return err
	}
	return reportSteps(cmd, b)
}

func describeSlurmJob(group slurm.Group, job slurm.Job) string {
	memory := byteSize(job.Memory).String()
	if group.SetsMemory() {
		memory = "as you gave it"
	}
	text := fmt.Sprintf("CPUs: %d, memory: %s, time: up to %s", job.CPUs, memory, roughly(job.Time))
	if len(job.Tasks) > 0 {
		text = fmt.Sprintf("%d series; for each, %s", len(job.Tasks), text)
	}
	return text
}

// slurmJobs returns a job for each step that is due, in order.
func slurmJobs(ctx context.Context, b *batch.Batch, settings recon.Settings) ([]slurm.Job, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	fit, each, err := b.Estimate(ctx, true)
	if err != nil {
		return nil, err
	}
	newJob := func(step string, threads int, estimate recon.Estimate) slurm.Job {
		return slurm.Job{
			Step: step, CPUs: threads, Command: []string{program, "batch-step", "--", b.Folder, step},
			Time: (timeFactor*estimate.Time + spareTime).Round(time.Minute), Memory: estimate.Memory*memoryPercent/100 + spareMemory,
		}
	}
	var jobs []slurm.Job
	if b.NeedsFit() {
		jobs = append(jobs, newJob(stepFit, settings.Threads, fit))
	}
	apply := newJob(stepApply, settings.Threads, each)
	for _, item := range b.Items {
		if item.Due() {
			apply.Tasks = append(apply.Tasks, item.Name)
		}
	}
	report := newJob(stepReport, 1, recon.Estimate{Time: time.Duration(len(b.Items)) * 5 * time.Second})
	report.AfterFailureToo = true
	return append(jobs, apply, report), nil
}

// newBatchStepCommand returns the hidden command that the Slurm scripts run. Its settings come from the plan in DIR.
func newBatchStepCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "batch-step DIR fit|apply|report [NAME]",
		Short:  "Do one step of the batch that is planned in a folder",
		Hidden: true,
		Args:   takes("DIR", "the step", "[NAME]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := batch.Load(args[0], args[2:]...)
			if err != nil {
				return err
			}
			// A site's options may have given the job other CPUs than the plan asked for.
			cpus, _ := strconv.ParseUint(os.Getenv("SLURM_CPUS_PER_TASK"), 10, 10)
			keepUnder(b.UseThreads(int(cpus)).Memory)
			watcher := watchBatch(newProgressDisplay(cmd), len(b.Items))
			switch args[1] {
			case stepFit:
				return b.Fit(cmd.Context(), watcher)
			case stepApply:
				return processByName(cmd.Context(), b, strings.Join(args[2:], ""), watcher)
			case stepReport:
				return reportSteps(cmd, b)
			}
			return fmt.Errorf("there is no step %q; usage: %s", args[1], cmd.UseLine())
		},
	}
}

func processByName(ctx context.Context, b *batch.Batch, name string, watcher batch.Watcher) error {
	index := slices.IndexFunc(b.Items, func(item batch.Item) bool { return item.Name == name })
	if index < 0 {
		return fmt.Errorf("%s: the batch has no series %q; submit it again", b.Folder, name)
	}
	if !b.Items[index].Due() { // The task was pre-empted just after it had finished.
		return nil
	}
	if err := b.Process(ctx, index, watcher); err != nil || !b.Items[index].Due() {
		return err
	}
	return errors.New(b.Items[index].Problem)
}
