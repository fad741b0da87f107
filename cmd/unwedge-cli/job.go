package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

// jobFlags holds the flags that the commands which make a tomogram or a model have in common.
type jobFlags struct {
	choices
	output outputFlags

	modelPath string
	maskPaths []string // one for each input, or none
	dryRun    bool

	wbpPath, disagreementPath, savedModelPath string

	trains bool // the job trains a network, so the checkpoint beside its output is its own
}

// register adds the named flags to a command. Its help lists them under the heading, unless that is empty.
func (f *jobFlags) register(cmd *cobra.Command, heading string, names ...string) {
	var all pflag.FlagSet
	all.StringArrayVar(&f.maskPaths, "mask", nil, "train only where the volume in this `FILE` is not 0; give one for each tomogram")
	all.StringVar(&f.modelPath, "model", "", "start training from the model in this `FILE`, which may be a checkpoint of ddw")
	all.StringVar(&f.wbpPath, "wbp-output", "", "also write the WBP to this `FILE`")
	all.StringVar(&f.savedModelPath, "save-model", "", "also write the fitted model to this `FILE`, for apply and batch")
	all.StringVar(&f.disagreementPath, "disagreement", "",
		"also write to this `FILE` a map of where estimates from parts of the data disagree")
	all.BoolVar(&f.dryRun, "dry-run", false, "check the inputs and print the expected time and memory, but do no work")
	for _, name := range names {
		cmd.Flags().AddFlag(all.Lookup(name))
	}
	setHeading(cmd, heading, names...)
}

// withOutputs returns the job with the further outputs that the flags ask for.
func (f *jobFlags) withOutputs(job recon.Job) recon.Job {
	job.Disagreement = f.disagreementPath != ""
	job.VolumeOnly = f.wbpPath == ""
	return job
}

// reservation describes the work that an input is opened for, so that its memory can be checked first. The job has no input yet.
func (f *jobFlags) reservation(job recon.Job) *recon.Reservation {
	if job.Model == nil && f.modelPath != "" {
		job.Continue, _ = recon.LoadModel(f.modelPath) // loadModel reports any error later.
	}
	return &recon.Reservation{Job: f.withOutputs(job), OnlyEstimates: f.dryRun}
}

// prepareTraining gives the jobs their masks, the model to start from, and their checkpoint.
func (f *jobFlags) prepareTraining(cmd *cobra.Command, jobs []recon.Job) error {
	if len(f.maskPaths) > 0 && len(f.maskPaths) != len(jobs) {
		return fmt.Errorf("the count of masks is %d and that of tomograms %d; give --mask once for each, in the same order",
			len(f.maskPaths), len(jobs))
	}
	start, err := f.loadModel(cmd)
	if err != nil {
		return err
	}
	for i := range jobs {
		jobs[i].Continue, jobs[i].ModelPath = start, f.modelPath
		if len(f.maskPaths) == 0 {
			continue
		}
		jobs[i].MaskPath = f.maskPaths[i]
		jobs[i].Mask, err = openMask(f.maskPaths[i], jobs)
		if err != nil {
			return err
		}
	}
	return f.useCheckpoint(cmd, jobs)
}

// openMask loads a mask, once its header shows that it fits in memory beside the jobs' inputs.
func openMask(path string, jobs []recon.Job) (*mrcio.Volume, error) {
	if err := recon.CheckVolume(path, 4, jobs...); err != nil {
		return nil, err
	}
	return recon.OpenMask(path)
}

// announce prints an estimate, and reports whether the work should go ahead.
func (f *jobFlags) announce(cmd *cobra.Command, estimate recon.Estimate) (wanted bool) {
	out := cmd.ErrOrStderr()
	if f.dryRun {
		out = cmd.OutOrStdout()
	}
	fmt.Fprintln(out, describeEstimate(estimate))
	return !f.dryRun
}

func describeEstimate(estimate recon.Estimate) string {
	words := fmt.Sprintf("Expected: about %s and %s of memory", roughly(estimate.Time), byteSize(estimate.Memory))
	if estimate.Sketched {
		words += ", once the movies are summed and aligned; a thickness that isn't given is assumed"
	}
	return words
}

// makeTomogram runs a job and writes its results, the main one to path.
func (f *jobFlags) makeTomogram(cmd *cobra.Command, job recon.Job, path string) error {
	if err := f.checkNoCheckpoint(); err != nil {
		return err
	}
	job = f.withOutputs(job)
	estimate, err := recon.EstimateJob(job)
	if err != nil {
		return naming(sourceOf(job), err)
	}
	if !f.announce(cmd, estimate) {
		return nil
	}
	display := newProgressDisplay(cmd)
	result, err := recon.Run(cmd.Context(), display.follow(job))
	display.clear()
	if err != nil {
		return f.withResumeHint(cmd, withFlagHint(naming(sourceOf(job), err)))
	}
	for _, line := range result.Record.Summary() {
		cmd.PrintErrln(line)
	}
	if heldOut := result.Record.HeldOut; heldOut != nil {
		say(cmd, "Held-out views: %v", heldOut)
	}
	// Every output is tried, so that one failure loses no other. The tomogram comes last, so its presence means that all ended.
	err = errors.Join(
		f.writeModel(cmd, result.Model),
		f.writeVolume(cmd, f.wbpPath, result.WBP, result.WBPLabel, nil),
		f.writeVolume(cmd, f.disagreementPath, result.Disagreement,
			"Unwedge "+recon.Version+": disagreement of DeepDeWedge's estimates", nil),
		f.writeVolume(cmd, path, result.Volume, result.Label, result.Record))
	if err != nil {
		return f.withResumeHint(cmd, err)
	}
	return removeCheckpoint(job.Checkpoint)
}

// loadModel returns nil if --model names none.
func (f *jobFlags) loadModel(cmd *cobra.Command) (*recon.Model, error) {
	if f.modelPath == "" {
		return nil, nil
	}
	model, err := recon.LoadModel(f.modelPath)
	if err == nil {
		sayUsing(cmd, f.modelPath, model.String())
	}
	return model, err
}

// fitModel trains one model on all the jobs, and saves it if asked to. It returns nil after a dry run.
func (f *jobFlags) fitModel(cmd *cobra.Command, jobs []recon.Job) (*recon.Model, error) {
	estimate, err := recon.EstimateFit(jobs...)
	if err != nil || !f.announce(cmd, estimate) {
		return nil, err
	}
	display := newProgressDisplay(cmd)
	for i := range jobs {
		jobs[i] = display.follow(jobs[i])
	}
	model, err := recon.Fit(cmd.Context(), jobs...)
	display.clear()
	if err != nil {
		return nil, f.withResumeHint(cmd, withFlagHint(err))
	}
	return model, f.withResumeHint(cmd, f.writeModel(cmd, model))
}

// sourceOf returns the input file that a job's errors should name.
func sourceOf(job recon.Job) string {
	if job.Series != nil {
		return job.Series.StackPath
	}
	return job.Tomograms.EvenPath
}

func inputsOf(jobs ...recon.Job) (paths []string) {
	for _, job := range jobs {
		if job.Series != nil {
			paths = append(paths, job.Series.InputPaths()...)
		} else {
			paths = append(paths, job.Tomograms.InputPaths()...)
		}
	}
	return paths
}
