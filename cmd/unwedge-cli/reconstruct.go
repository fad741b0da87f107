package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
)

type reconstructFlags struct {
	input    inputFlags
	settings settingsFlags
	output   outputFlags
	wbpPath  string
}

func newReconstructCommand() *cobra.Command {
	var f reconstructFlags
	cmd := &cobra.Command{
		Use:   "reconstruct STACK -o OUT.mrc",
		Short: "Make a tomogram from a tilt series",
		Example: `  unwedge-cli reconstruct TS_01.st -o TS_01_refined.mrc
  unwedge-cli reconstruct TS_01.st -o TS_01_wbp.mrc --method wbp --exclude 1,39-41`,
		Args: takes("STACK"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.output.register(cmd, "the MRC `FILE` to write")
	cmd.Flags().StringVar(&f.wbpPath, "wbp-output", "", "also write the WBP to this `FILE`")
	f.settings.register(cmd)
	f.input.register(cmd)
	return cmd
}

func (f *reconstructFlags) run(cmd *cobra.Command, stack string) error {
	settings, err := f.settings.settings()
	if err != nil {
		return err
	}
	// Once before the slow read, and again when all the inputs are known.
	checkOutputs := func(inputs ...string) error { return f.output.check(inputs, f.wbpPath) }
	if err := checkOutputs(stack); err != nil {
		return err
	}
	series, err := f.input.open(cmd, stack)
	if err != nil {
		return err
	}
	if err := checkOutputs(series.InputPaths()...); err != nil {
		return err
	}
	result, err := runJob(cmd, recon.Job{Series: series, Settings: settings})
	if err != nil {
		return naming(stack, err)
	}
	return errors.Join(
		writeVolume(cmd, f.output.path, result.Volume, result.Label),
		writeVolume(cmd, f.wbpPath, result.WBP, result.WBPLabel))
}
