package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// usualWedge is the width of the missing wedge for tilts of ±60°.
const usualWedge = 60

type applyFlags struct {
	jobFlags
	kind inputKind
	raw  bool
}

func newApplyCommand() *cobra.Command {
	var f applyFlags
	cmd := &cobra.Command{
		Use:   "apply INPUT [ODD] --model FILE -o OUT.mrc",
		Short: "Refine a tilt series or a tomogram with a fitted model",
		Long: `INPUT is a tilt series, a tomogram, or an even half followed by its odd half. Nothing is trained.
A tomogram's wedge is taken to be the model's, unless --wedge or --angles gives it.`,
		Example: `  unwedge-cli apply TS_02.st --model session.model -o TS_02_refined.mrc
  unwedge-cli apply tomo_even.mrc tomo_odd.mrc --model model.ckpt --wedge 60 -o refined.mrc`,
		Args: takes("INPUT", "[ODD]"),
		RunE: f.run,
	}
	f.output.register(cmd, "the MRC `FILE` to write")
	cmd.Flags().StringVar(&f.modelPath, "model", "", "the model's `FILE`, from fit, --save-model, batch, the window or ddw")
	cmd.Flags().BoolVar(&f.raw, "raw", false, "pass a volume through the network once, with only the model's stored normalisation")
	f.register(cmd, "", "wbp-output", "disagreement", "dry-run")
	isMethod := func(row setting.Setting) bool { return row.Name == "method" }
	addSettings(cmd, slices.DeleteFunc(f.within(^setting.Training), isMethod)...)
	f.kind.register(cmd)
	for _, flag := range []string{"wbp-output", "disagreement", "hold-out", "region", "dry-run"} {
		cmd.MarkFlagsMutuallyExclusive("raw", flag)
	}
	return cmd
}

func (f *applyFlags) run(cmd *cobra.Command, inputs []string) (err error) {
	if err := f.settle(); err != nil {
		return err
	}
	job := recon.Job{Settings: f.settings, ModelPath: f.modelPath}
	if f.modelPath == "" {
		return errors.New("there is no model to apply; name one with --model")
	}
	outputs := []string{f.output.path}
	if err := f.checkOutputs(outputs, inputs...); err != nil {
		return err
	}
	job.Model, err = f.loadModel(cmd)
	if err != nil {
		return err
	}
	if f.raw {
		return f.forward(cmd, job, inputs)
	}
	f.openFor = f.reservation(job)
	if err := f.open(cmd, &job, inputs); err != nil {
		return err
	}
	if err := f.checkOutputs(outputs, inputsOf(job)...); err != nil {
		return err
	}
	return f.makeTomogram(cmd, job, f.output.path)
}

func (f *applyFlags) open(cmd *cobra.Command, job *recon.Job, inputs []string) error {
	odd := f.options.OddPath
	if len(inputs) > 1 {
		odd = inputs[1]
	}
	isTomogram, err := f.kind.isTomogram(inputs[0], f.options)
	switch {
	case err != nil:
		return err
	case !isTomogram:
		f.options.OddPath = odd
		job.Series, err = f.openSeries(cmd, inputs[0], f.output.path)
		return err
	case f.wbpPath != "":
		return fmt.Errorf("%s: it is a tomogram, with no views to back-project; leave out --wbp-output", inputs[0])
	}
	options := f.options
	low, high := job.Model.Wedge()
	borrowed := options.Wedge == 0 && options.AnglesPath == ""
	if borrowed {
		options.Wedge = 180 - (high - low)
		if high == low {
			options.Wedge = usualWedge
		}
		warn(cmd, fmt.Sprintf("%s: its missing wedge is taken to be %.3g° wide; if it isn't, give --wedge or --angles",
			inputs[0], options.Wedge))
	}
	job.Tomograms, err = openTomograms(cmd, inputs[0], odd, options, f.openFor)
	if err == nil && borrowed && high > low {
		// The model's wedge may be asymmetric, which one width can't describe, so the record gives no width.
		job.Tomograms.WedgeLow, job.Tomograms.WedgeHigh = low, high
		job.Tomograms.Inputs.Options.Wedge = 0
	}
	return err
}

func (f *applyFlags) forward(cmd *cobra.Command, job recon.Job, inputs []string) error {
	if len(inputs) > 1 {
		return errors.New("--raw takes one volume; run it on each half")
	}
	if err := f.checkNoCheckpoint(); err != nil {
		return err
	}
	volume, err := readVolume(inputs[0], 16, job)
	if err != nil {
		return err
	}
	if count := volume.Stats().NonFinite; count > 0 {
		return fmt.Errorf("%s: %d of its voxels are NaN or infinite; leave out --raw, and they are repaired", inputs[0], count)
	}
	volume, err = job.Model.Forward(volume, job.Settings)
	err = cmp.Or(cmd.Context().Err(), err)
	if err != nil {
		return naming(inputs[0], err)
	}
	return f.writeVolume(cmd, f.output.path, volume, "Unwedge "+recon.Version+": one bare pass of a DeepDeWedge network", nil)
}
