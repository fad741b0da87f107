package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/setting"
)

type fitFlags struct {
	jobFlags
	kind   inputKind
	config configFlag
}

func newFitCommand() *cobra.Command {
	var f fitFlags
	cmd := &cobra.Command{
		Use:   "fit (STACK... | EVEN.mrc ODD.mrc... | FOLDER... | --config FILE) -o MODEL",
		Short: "Fit one model on several tilt series, or on several pairs of halves",
		Example: `  unwedge-cli fit TS_01.st TS_02.st TS_03.st -o session.model
  unwedge-cli fit a_even.mrc a_odd.mrc b_even.mrc b_odd.mrc --wedge 60 -o session.model`,
		RunE: f.run,
	}
	f.output.register(cmd, "the `FILE` to write the model to")
	f.config.register(cmd)
	f.register(cmd, "", "dry-run")
	addSettings(cmd, f.within(^(setting.Output | setting.WBP))...)
	f.register(cmd, "Training", "mask", "model")
	f.kind.register(cmd)
	return cmd
}

func (f *fitFlags) run(cmd *cobra.Command, inputs []string) error {
	if len(inputs) == 0 && f.config.path == "" {
		return fmt.Errorf("there is nothing to fit a model on; usage: %s", cmd.UseLine())
	}
	f.savedModelPath = f.output.path
	if err := f.checkOutputs(nil, append(inputs, f.config.path)...); err != nil {
		return err
	}
	jobs, err := f.open(cmd, inputs)
	if err != nil {
		return err
	}
	if err := errors.Join(f.checkOutputs(nil, inputsOf(jobs...)...), f.prepareTraining(cmd, jobs)); err != nil {
		return err
	}
	if _, err := f.fitModel(cmd, jobs); err != nil || f.dryRun {
		return err
	}
	return removeCheckpoint(f.checkpointPath())
}

// open loads the inputs as jobs. The first input decides whether all are tilt series or all are halves.
func (f *fitFlags) open(cmd *cobra.Command, inputs []string) (jobs []recon.Job, err error) {
	areHalves := f.config.path != ""
	if !areHalves {
		areHalves, err = f.kind.isTomogram(inputs[0], f.options)
		if err != nil {
			return nil, err
		}
	}
	if !areHalves && f.kind != kindStack && isFolder(inputs[0]) {
		areHalves = len(locate.FindSeries(inputs[0])) == 0 && len(halvesIn(inputs[0])) > 0
	}
	if areHalves {
		pairs, err := f.config.read(cmd, &f.jobFlags, inputs)
		if err != nil {
			return nil, err
		}
		return f.config.open(cmd, &f.jobFlags, f.options, pairs)
	}
	if err := f.settle(); err != nil {
		return nil, err
	}
	for _, flag := range []string{"odd", "align-file", "mdoc"} {
		if len(inputs) > 1 && cmd.Flags().Changed(flag) {
			return nil, fmt.Errorf("--%s names a file of one series, and there are %d; leave it out", flag, len(inputs))
		}
	}
	f.openFor = &recon.Reservation{Job: recon.Job{Settings: f.settings}, OnlyFits: true, OnlyEstimates: f.dryRun}
	for _, stack := range inputs {
		series, err := f.openSeries(cmd, stack, f.output.path)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, recon.Job{Series: series, Settings: f.settings})
	}
	return jobs, nil
}
