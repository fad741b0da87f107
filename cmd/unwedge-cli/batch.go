package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/recon/setting"
	"github.com/unwedge/unwedge/viewer"
)

type batchFlags struct {
	choices
	output     outputFlags
	slurm      slurmFlags
	modelPath  string
	fitCount   int
	dryRun     bool
	watch      bool
	settleTime time.Duration
}

func newBatchCommand() *cobra.Command {
	var f batchFlags
	cmd := &cobra.Command{
		Use:   "batch FOLDER... -o DIR",
		Short: "Reconstruct every tilt series in some folders, here or on a Slurm cluster",
		Long: `Find the tilt series in the folders and below them, fit one model on a few, and apply it to all.
RELION 5's tomograms.star, or Warp's folder of .xml files, stands for its series.
DIR gets the tomograms, the model, results.csv and contact_sheet.png. A bad series doesn't stop the rest.
Run the same command again to do what failed, was interrupted, has changed or is new.
With --watch it goes on until Ctrl-C. Each series gets an instant result once it is complete, and is refined when none waits.`,
		Example: `  unwedge-cli batch session -o results
  unwedge-cli batch session -o results --watch
  unwedge-cli batch session -o results --slurm --threads 16 --sbatch=--partition=cpu`,
		Args: takes("FOLDER..."),
		RunE: f.run,
	}
	f.output.register(cmd, "the `DIR` to write to")
	flags := cmd.Flags()
	flags.Lookup("force").Usage = "do again what is done, the fit included"
	flags.StringVar(&f.modelPath, "model", "", "apply the model in this `FILE`, and fit none")
	flags.IntVar(&f.fitCount, "fit-on", batch.DefaultFitCount, "fit the model on `N` of the series")
	flags.BoolVar(&f.dryRun, "dry-run", false, "list the series and estimate the work; with --slurm, write the scripts but submit nothing")
	flags.BoolVar(&f.watch, "watch", false, "follow the folders, and take each series once it is complete")
	flags.DurationVar(&f.settleTime, "settle", batch.DefaultSettle, "with --watch, the least `TIME` for which files must stay unchanged")
	f.slurm.register(cmd)
	namesFile := func(row setting.Setting) bool { return row.Path != nil }
	addSettings(cmd, slices.DeleteFunc(recon.Table(&f.options, &f.settings), namesFile)...)
	cmd.MarkFlagsMutuallyExclusive("model", "fit-on")
	cmd.MarkFlagsMutuallyExclusive("watch", "slurm")
	cmd.MarkFlagsMutuallyExclusive("watch", "dry-run")
	return cmd
}

func (f *batchFlags) run(cmd *cobra.Command, inputs []string) error {
	if err := f.settle(); err != nil {
		return err
	}
	settings, err := f.slurm.prepare(cmd, f.output.path, f.settings, f.dryRun)
	if err != nil {
		return err
	}
	request := batch.Request{
		Inputs: inputs, Folder: f.output.path, Options: f.options, Settings: settings,
		ModelPath: f.modelPath, FitCount: f.fitCount, Redo: f.output.force,
	}
	switch {
	case f.settleTime <= 0:
		return fmt.Errorf("--settle is %v; give a time above 0, such as 2m", f.settleTime)
	case f.watch:
		return followFolders(cmd, request, f.settleTime)
	case cmd.Flags().Changed("settle"):
		return errors.New("--settle goes with --watch; add that")
	}
	plan := batch.Plan
	if f.dryRun && !f.slurm.wanted {
		plan = batch.Preview
	}
	b, err := plan(request)
	if err != nil {
		return withRemedyFlag(err)
	}
	defer b.Close()
	for _, skipped := range b.Skipped {
		cmd.PrintErrf("Passing over %s: %s\n", skipped.Stack, skipped.Reason)
	}
	for _, item := range b.Items {
		if item.Status == batch.Outdated {
			cmd.PrintErrf("%s is outdated: %s\n", item.Name, item.Problem)
		}
	}
	for _, warning := range b.Warnings {
		warn(cmd, warning)
	}
	due := b.CountDue()
	cmd.PrintErrf("Found %d tilt series: %d done, %d to do\n", len(b.Items), len(b.Items)-due, due)
	switch {
	case f.slurm.wanted && due > 0:
		return f.slurm.submit(cmd, b, settings, f.dryRun)
	case f.dryRun:
		return describeBatch(cmd, b, due)
	}
	display := newProgressDisplay(cmd)
	err = b.Run(cmd.Context(), watchBatch(display, len(b.Items)))
	display.clear()
	if err != nil {
		return err
	}
	return reportBatch(cmd, b)
}

// withRemedyFlag adds the flag that overcomes the refusal of a plan.
func withRemedyFlag(err error) error {
	switch {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%w, or replace it with --force", err)
	case errors.Is(err, batch.ErrOtherSettings):
		return fmt.Errorf("%w, or do it all again with --force", err)
	case errors.Is(err, recon.ErrNoWedge):
		return fmt.Errorf("%w with --wedge", err)
	}
	return err
}

func describeBatch(cmd *cobra.Command, b *batch.Batch, due int) error {
	for _, item := range b.Items {
		say(cmd, "%-11s %s -> %s", item.StatusWord(), item.Stack, item.Output)
	}
	if due == 0 {
		return nil
	}
	fit, each, err := b.Estimate(cmd.Context(), false)
	if err != nil {
		return err
	}
	fit.Time += time.Duration(due) * each.Time
	fit.Memory = max(fit.Memory, each.Memory)
	fit.Sketched = each.Sketched
	say(cmd, "%s", describeEstimate(fit))
	return nil
}

func watchBatch(display *progressDisplay, count int) batch.Watcher {
	return batch.Watcher{
		OnProgress: display.progress, OnEpoch: display.epoch, OnWarning: display.warning,
		OnFit: func(names []string) { display.say("Fitting a model on " + strings.Join(names, ", ")) },
		OnItem: func(index int, item batch.Item) {
			display.say(fmt.Sprintf("[%d/%d] %s: %s", index+1, count, item.Name, newsOf(item)))
		},
	}
}

func newsOf(item batch.Item) string {
	switch {
	case item.Instant && item.Problem != "":
		return "it keeps its instant result, since refining failed: " + item.Problem
	case item.Problem != "":
		return item.StatusWord() + ": " + item.Problem
	case item.Status == batch.Done && !item.Refining:
		return item.StatusWord() + " in " + roughly(time.Duration(item.Seconds*float64(time.Second)))
	}
	return item.StatusWord()
}

// reportSteps is reportBatch for a batch whose series were done by other processes, which don't write the table.
func reportSteps(cmd *cobra.Command, b *batch.Batch) error {
	if err := b.WriteTable(); err != nil {
		return err
	}
	return reportBatch(cmd, b)
}

// reportSlopes prints the verdict on the series' hand, and warns of each series whose defocus slopes the other way from the rest.
func reportSlopes(cmd *cobra.Command, items []batch.Item) {
	slopes := batch.SlopesOf(items)
	if summary := slopes.Summary(); summary != "" {
		cmd.PrintErrln(summary)
	}
	for _, item := range items {
		if difference := slopes.Difference(item); difference != "" {
			warn(cmd, item.Name+": "+difference)
		}
	}
}

// reportBatch writes the contact sheet, and fails unless every series is done.
func reportBatch(cmd *cobra.Command, b *batch.Batch) error {
	if err := viewer.WriteContactSheet(b.WithEarlier()); err != nil {
		return err
	}
	reportSlopes(cmd, b.WithEarlier().Items)
	done := len(b.Items) - b.CountDue()
	say(cmd, "%d of %d tomograms are in %s", done, len(b.Items), b.Folder)
	say(cmd, "Wrote %s", b.TablePath())
	say(cmd, "Wrote %s", b.SheetPath())
	if done == len(b.Items) {
		return nil
	}
	message := fmt.Sprintf("%d of %d series failed; mend them and run the same command again", len(b.Items)-done, len(b.Items))
	for _, item := range b.Items {
		switch {
		case !item.Due():
		case item.Problem != "":
			message += fmt.Sprintf("\n  %s: %s", item.Name, item.Problem)
		default:
			message += fmt.Sprintf("\n  %s: its job or the fit's ended early; see the logs in %s", item.Name, slurmFolder(b.Folder))
		}
	}
	return errors.New(message)
}
