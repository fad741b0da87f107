package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

type refineFlags struct {
	jobFlags
	config configFlag
}

func newRefineCommand() *cobra.Command {
	var f refineFlags
	cmd := &cobra.Command{
		Use:   "refine (EVEN.mrc ODD.mrc | FOLDER | --config FILE) -o OUT.mrc",
		Short: "Denoise two half-set tomograms and fill their missing wedge",
		Long: `Halves are two tomograms of one specimen with independent noise, made from the even and the odd
movie frames or views. Where you have the tilt series, reconstruct gives a better result.
Warp's reconstruction folder, or a tomogram in it, stands for the halves in its even and odd.
If there are several tomograms, one model is fitted on all, and -o names a folder.`,
		Example: `  unwedge-cli refine TS_01_EVN.mrc TS_01_ODD.mrc --wedge 60 -o TS_01_refined.mrc
  unwedge-cli refine --config config.yaml -o refined.mrc`,
		Args: takes("[EVEN.mrc]", "[ODD.mrc]"),
		RunE: f.run,
	}
	f.output.register(cmd, "the MRC `FILE` to write")
	f.config.register(cmd)
	f.register(cmd, "", "save-model", "disagreement", "dry-run")
	addSettings(cmd, f.within(^setting.Series)...)
	f.register(cmd, "Training", "mask", "model")
	return cmd
}

func (f *refineFlags) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && f.config.path == "" {
		return fmt.Errorf("two half-set tomograms are needed, or --config; usage: %s", cmd.UseLine())
	}
	targetOptions := f.options
	pairs, err := f.config.read(cmd, &f.jobFlags, args)
	if err != nil {
		return err
	}
	// A configuration of ddw may name some tomograms to fit on, and others to refine.
	targets := pairs
	refinesOthers := len(args) == 0 && f.config.file.RefinesOthers()
	if refinesOthers {
		targets = f.config.file.RefinePairs
		if targetOptions.AnglesPath == "" {
			targetOptions.Wedge = cmp.Or(targetOptions.Wedge, f.config.file.RefineWedge)
		}
	}
	outputs := []string{f.output.path}
	if len(targets) > 1 {
		outputs, err = f.outputsInFolder(cmp.Or(append(args, f.config.path)...), targets)
		if err != nil {
			return err
		}
	}
	if err := f.checkOutputs(outputs, append(args, f.config.path)...); err != nil {
		return err
	}
	jobs, err := f.config.open(cmd, &f.jobFlags, f.options, pairs)
	if err != nil {
		return err
	}
	targetJobs := jobs
	if refinesOthers {
		targetJobs, err = f.config.open(cmd, &f.jobFlags, targetOptions, targets)
		if err != nil {
			return err
		}
	}
	inputs := inputsOf(slices.Concat(jobs, targetJobs)...)
	if err := errors.Join(f.checkOutputs(outputs, inputs...), f.prepareTraining(cmd, jobs)); err != nil {
		return err
	}
	if len(jobs) == 1 && !refinesOthers {
		return f.makeTomogram(cmd, jobs[0], f.output.path)
	}
	return f.refineAll(cmd, jobs, targetJobs, outputs)
}

// outputsInFolder creates the output folder, and names each result after its pair's number and even half.
func (f *refineFlags) outputsInFolder(source string, pairs []recon.DDWPair) (paths []string, err error) {
	switch {
	case strings.EqualFold(filepath.Ext(f.output.path), ".mrc"):
		return nil, fmt.Errorf("%s has %d tomograms; give -o a folder for them", source, len(pairs))
	case f.disagreementPath != "":
		return nil, fmt.Errorf("%s has %d tomograms, and --disagreement names one file; use it with apply", source, len(pairs))
	}
	f.output.path = filepath.Clean(f.output.path)
	for i, pair := range pairs {
		stem := strings.TrimSuffix(filepath.Base(pair.Even), filepath.Ext(pair.Even))
		paths = append(paths, filepath.Join(f.output.path, fmt.Sprintf("%d_%s_refined.mrc", i+1, stem)))
	}
	return paths, f.output.makeFolder()
}

// refineAll fits one model on the jobs, and applies it to each target.
func (f *refineFlags) refineAll(cmd *cobra.Command, jobs, targets []recon.Job, outputs []string) error {
	model, err := f.fitModel(cmd, jobs)
	if err != nil || f.dryRun {
		return err
	}
	modelPath := f.savedModelPath
	f.savedModelPath = ""
	for i, job := range targets {
		job = recon.Job{Tomograms: job.Tomograms, Settings: job.Settings, Model: model, ModelPath: modelPath}
		if err := f.makeTomogram(cmd, job, outputs[i]); err != nil {
			return err
		}
	}
	return removeCheckpoint(f.checkpointPath())
}
