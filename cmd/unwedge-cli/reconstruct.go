package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/setting"
)

func newReconstructCommand() *cobra.Command {
	var f jobFlags
	cmd := &cobra.Command{
		Use:   "reconstruct STACK [ODD_STACK] -o OUT.mrc",
		Short: "Make a tomogram from a tilt series",
		Long: `STACK is a tilt series or its folder. Its angles and its alignment are found beside it.
A series' .star file in a RELION 5 project, or its .xml file in Warp's, brings its own alignment and CTF.
Two stacks are taken to be from the even and from the odd movie frames.`,
		Example: `  unwedge-cli reconstruct TS_01.st -o TS_01_refined.mrc
  unwedge-cli reconstruct TS_01.st -o TS_01_wbp.mrc --method wbp --exclude 1,39-41`,
		Args: takes("STACK", "[ODD_STACK]"),
		RunE: f.reconstruct,
	}
	f.output.register(cmd, "the MRC `FILE` to write")
	f.register(cmd, "", "wbp-output", "save-model", "disagreement", "dry-run")
	addSettings(cmd, f.within(^setting.Tomograms)...)
	f.register(cmd, "Training", "mask", "model")
	return cmd
}

func (f *jobFlags) reconstruct(cmd *cobra.Command, stacks []string) (err error) {
	if err := f.settle(); err != nil {
		return err
	}
	jobs := []recon.Job{{Settings: f.settings}}
	outputs := []string{f.output.path}
	job := &jobs[0]
	trains := cmp.Or(job.Settings.Method, recon.MethodDeepDeWedge) == recon.MethodDeepDeWedge
	for _, flag := range []string{"model", "save-model", "mask", "disagreement"} {
		if !trains && cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s goes with --method ddw, not %s; leave out one or the other", flag, job.Settings.Method)
		}
	}
	if len(stacks) > 1 {
		if f.options.OddPath != "" {
			return errors.New("the odd frames' stack is given twice; leave out --odd")
		}
		f.options.OddPath = stacks[1]
	}
	if err := f.checkOutputs(outputs, stacks...); err != nil {
		return err
	}
	f.openFor = f.reservation(*job)
	job.Series, err = f.openSeries(cmd, stacks[0], f.output.path)
	if err != nil {
		if (errors.Is(err, recon.ErrNoAngles) || errors.Is(err, recon.ErrAngleCount)) && locate.IsTomogram(stacks[0]) {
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
