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
	output    outputFlags
	slurm     slurmFlags
	modelPath string
	fitCount  int
	dryRun    bool
}

func newBatchCommand() *cobra.Command {
	var f batchFlags
	cmd := &cobra.Command{
		Use:   "batch FOLDER... -o DIR",
		Short: "Reconstruct every tilt series in some folders, here or on a Slurm cluster",
		Long: `Find the tilt series in the folders and below them, fit one model on a few, and apply it to all.
RELION 5's tomograms.star, or Warp's folder of .xml files, stands for its series.
DIR gets the tomograms, the model, results.csv and contact_sheet.png. A bad series doesn't stop the rest.
Run the same command again to do what failed, was interrupted, has changed or is new.`,
		Example: `  unwedge-cli batch session -o results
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
	f.slurm.register(cmd)
	namesFile := func(row setting.Setting) bool { return row.Path != nil }
	addSettings(cmd, slices.DeleteFunc(recon.Table(&f.options, &f.settings), namesFile)...)
	cmd.MarkFlagsMutuallyExclusive("model", "fit-on")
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
	plan := batch.Plan
	if f.dryRun && !f.slurm.wanted {
		plan = batch.Preview
	}
	b, err := plan(batch.Request{
		Inputs: inputs, Folder: f.output.path, Options: f.options, Settings: settings,
		ModelPath: f.modelPath, FitCount: f.fitCount, Redo: f.output.force,
	})
	switch {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%w, or replace it with --force", err)
	case errors.Is(err, batch.ErrOtherSettings):
		return fmt.Errorf("%w, or do it all again with --force", err)
	case errors.Is(err, recon.ErrNoWedge):
		return fmt.Errorf("%w with --wedge", err)
	case err != nil:
		return err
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
	due := len(b.Items) - b.Count(batch.Done)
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

func describeBatch(cmd *cobra.Command, b *batch.Batch, due int) error {
	for _, item := range b.Items {
		say(cmd, "%-11s %s -> %s", item.Status, item.Stack, item.Output)
	}
	if due == 0 {
		return nil
	}
	fit, each, err := b.Estimate(cmd.Context())
	if err != nil {
		return err
	}
	fit.Time += time.Duration(due) * each.Time
	fit.Memory = max(fit.Memory, each.Memory)
	say(cmd, "%s", describeEstimate(fit))
	return nil
}

func watchBatch(display *progressDisplay, count int) batch.Watcher {
	return batch.Watcher{
		OnProgress: display.progress, OnEpoch: display.epoch, OnWarning: display.warning,
		OnFit: func(names []string) { display.say("Fitting a model on " + strings.Join(names, ", ")) },
		OnItem: func(index int, item batch.Item) {
			news := string(item.Status)
			switch item.Status {
			case batch.Done:
				news += " in " + roughly(time.Duration(item.Seconds*float64(time.Second)))
			case batch.Failed:
				news += ": " + item.Problem
			}
			display.say(fmt.Sprintf("[%d/%d] %s: %s", index+1, count, item.Name, news))
		},
	}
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
	done := b.Count(batch.Done)
	say(cmd, "%d of %d tomograms are in %s", done, len(b.Items), b.Folder)
	say(cmd, "Wrote %s", b.TablePath())
	say(cmd, "Wrote %s", b.SheetPath())
	if done == len(b.Items) {
		return nil
	}
	message := fmt.Sprintf("%d of %d series failed; mend them and run the same command again", len(b.Items)-done, len(b.Items))
	for _, item := range b.Items {
		switch item.Status {
		case batch.Done:
		case batch.Failed, batch.Outdated:
			message += fmt.Sprintf("\n  %s: %s", item.Name, item.Problem)
		default:
			message += fmt.Sprintf("\n  %s: its job or the fit's ended early; see the logs in %s", item.Name, slurmFolder(b.Folder))
		}
	}
	return errors.New(message)
}
