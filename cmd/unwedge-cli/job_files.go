package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/model"
	"github.com/unwedge/unwedge/recon/record"
)

func (f *jobFlags) checkpointPath() string { return f.output.path + ".checkpoint" }

// checkOutputs checks and locks the tomograms' files and all the other outputs. It is called once before the slow read of the inputs,
// and again when all the input files are known.
func (f *jobFlags) checkOutputs(tomograms []string, inputs ...string) error {
	if i := slices.IndexFunc(tomograms, mrcio.IsZarr); i >= 0 {
		return fmt.Errorf("%s: only export and export-all write OME-Zarr; write an .mrc file, and then export that", tomograms[i])
	}
	if f.output.path == "" {
		return errors.New("the output has no name; give one after -o")
	}
	outputs := slices.Concat(tomograms, []string{f.wbpPath, f.disagreementPath, f.savedModelPath})
	outputs = slices.DeleteFunc(outputs, func(path string) bool { return path == "" })
	var records []string
	for _, path := range tomograms {
		records = append(records, record.PathFor(path))
	}
	inputs = slices.Concat(inputs, f.maskPaths, []string{f.modelPath})
	if err := checkOutputs(slices.Concat(outputs, records, []string{f.checkpointPath()}), inputs, true); err != nil {
		return err
	}
	if !f.dryRun {
		if err := f.output.claim(outputs...); err != nil {
			return err
		}
	}
	// Outputs that an interrupted run wrote may be replaced. useCheckpoint checks later that it was this job.
	interrupted := model.CheckpointOutputs(f.checkpointPath())
	outputs = slices.DeleteFunc(outputs, func(path string) bool { return slices.Contains(interrupted, safefile.IDOf(path)) })
	return checkOutputs(slices.Concat(outputs, slices.DeleteFunc(records, record.Is)), nil, f.output.force)
}

// useCheckpoint lets the jobs resume from their own checkpoint. It refuses that of another job, unless --force is given.
func (f *jobFlags) useCheckpoint(cmd *cobra.Command, jobs []recon.Job) error {
	path := f.checkpointPath()
	f.trains = true
	for i := range jobs {
		jobs[i].Checkpoint, jobs[i].Resume = path, true
	}
	if _, err := os.Lstat(path); err != nil {
		return nil
	}
	if !model.IsCheckpoint(path) {
		return fmt.Errorf("%s: training saves its progress under this name, and this file is no checkpoint of Unwedge; "+
			"move it, or choose another output", path)
	}
	switch err := recon.CheckCheckpoint(jobs...); {
	case err == nil:
		cmd.PrintErrln("Carrying on from", path)
	case !errors.Is(err, model.ErrUnusableCheckpoint):
		return err
	case !f.output.force:
		return fmt.Errorf("%w; run the job that made it, choose another output, or start afresh with --force", err)
	default:
		jobs[0].Resume = false
	}
	return nil
}

// checkNoCheckpoint keeps a job that doesn't train from taking the output name of an interrupted job.
func (f *jobFlags) checkNoCheckpoint() error {
	if f.trains || f.output.force || !model.IsCheckpoint(f.checkpointPath()) {
		return nil
	}
	return fmt.Errorf("%s: another job was interrupted while making %s; run that again, choose another output, or add --force",
		f.checkpointPath(), f.output.path)
}

// withResumeHint tells the user how to resume after an error, if there is a checkpoint to resume from. It returns the error.
func (f *jobFlags) withResumeHint(cmd *cobra.Command, err error) error {
	if err != nil && f.trains && !errors.Is(err, model.ErrUnusableCheckpoint) && model.IsCheckpoint(f.checkpointPath()) {
		cmd.PrintErrf("The training so far is in %s; run the same command again to carry on from it\n", f.checkpointPath())
	}
	return err
}

func removeCheckpoint(path string) error {
	if !model.IsCheckpoint(path) {
		return nil
	}
	return safefile.Remove(path)
}

// commit gives a finished file its name, unless another program has written a file of that name during the run.
func (f *jobFlags) commit(path string, staged safefile.Staged, rename func() error) error {
	if now := safefile.IDOf(path); now != f.output.claims[path].found && now != (safefile.ID{}) && !f.output.force {
		return fmt.Errorf("%s: another program wrote this file during the run, so it is left alone; the result is kept as %s",
			path, staged.Keep())
	}
	if f.trains {
		// If this fails and the run is then killed, resuming it will need --force.
		_ = model.NoteOutput(f.checkpointPath(), safefile.IDOf(staged.Temporary))
	}
	return rename()
}

// writeVolume saves a volume, with its record if it has one. It does nothing for an empty path, which is an output that nobody asked
// for.
func (f *jobFlags) writeVolume(cmd *cobra.Command, path string, volume *mrcio.Volume, label string, itsRecord *recon.Record) error {
	if path == "" {
		return nil
	}
	staged, err := record.StageTomogram(path, volume, label, itsRecord)
	if err != nil {
		return err
	}
	if err := f.commit(path, staged.Staged, staged.Commit); err != nil {
		return err
	}
	sayWrote(cmd, path, volume)
	return nil
}

func (f *jobFlags) writeModel(cmd *cobra.Command, model *recon.Model) error {
	path := f.savedModelPath
	if path == "" {
		return nil
	}
	staged, err := safefile.Stage(path, model.Save)
	if err != nil {
		return err
	}
	if err := f.commit(path, staged, staged.Commit); err != nil {
		return err
	}
	say(cmd, "Wrote %s (a model, after %d steps)", path, model.Steps())
	return nil
}
