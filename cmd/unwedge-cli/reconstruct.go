package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
)

type reconstructFlags struct {
	jobFlags
	input inputFlags
}

func newReconstructCommand() *cobra.Command {
	var f reconstructFlags
	cmd := &cobra.Command{
		Use:   "reconstruct STACK [ODD_STACK] -o OUT.mrc",
		Short: "Make a tomogram from a tilt series",
		Long: `STACK is a tilt series or its folder. Its angles and its alignment are found beside it.
Two stacks are taken to be from the even and from the odd movie frames.`,
		Example: `  unwedge-cli reconstruct TS_01.st -o TS_01_refined.mrc
  unwedge-cli reconstruct TS_01.st -o TS_01_wbp.mrc --method wbp --exclude 1,39-41`,
		Args: takes("STACK", "[ODD_STACK]"),
		RunE: f.run,
	}
	f.output.register(cmd, "the MRC `FILE` to write")
	f.settings.registerMethod(cmd)
	f.registerWBPOutput(cmd)
	f.registerSavedModel(cmd)
	f.registerDisagreement(cmd)
	f.settings.registerHoldOut(cmd)
	f.settings.registerStrength(cmd)
	addFlags(cmd, "Geometry", f.settings.registerGeometry)
	f.registerTraining(cmd)
	addFlags(cmd, "Input", f.input.register)
	f.registerMachine(cmd)
	return cmd
}

func (f *reconstructFlags) run(cmd *cobra.Command, stacks []string) (err error) {
	jobs, outputs := make([]recon.Job, 1), []string{f.output.path}
	job := &jobs[0]
	if job.Settings, err = f.settings.settings(); err != nil {
		return err
	}
	trains := job.Settings.Method == recon.MethodDeepDeWedge
	for _, flag := range []string{"model", "save-model", "mask", "disagreement"} {
		if !trains && cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s goes with --method ddw, not %s; leave out one or the other", flag, job.Settings.Method)
		}
	}
	if len(stacks) > 1 {
		if f.input.options.OddPath != "" {
			return errors.New("the odd frames' stack is given twice; leave out --odd")
		}
		f.input.options.OddPath = stacks[1]
	}
	if err := f.checkOutputs(outputs, stacks...); err != nil {
		return err
	}
	f.input.options.For = f.purpose(*job)
	if job.Series, err = f.input.open(cmd, stacks[0]); err != nil {
		if (errors.Is(err, recon.ErrNoAngles) || errors.Is(err, recon.ErrAngleCount)) && recon.IsTomogram(stacks[0]) {
			return fmt.Errorf("%w; if it is a tomogram, use refine or apply", err)
		}
		return err
	}
	if err := f.checkOutputs(outputs, inputsOf(*job)...); err != nil {
		return err
	}
	if trains {
		if err := f.prepareTraining(cmd, jobs); err != nil {
			return err
		}
	}
	return f.makeTomogram(cmd, *job, f.output.path)
}
