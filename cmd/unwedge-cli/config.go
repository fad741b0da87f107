package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

// configFlag is --config, whose file supplies the inputs and settings that the command line doesn't give.
type configFlag struct {
	path string
	file *recon.DDWConfig // nil if there is none
}

func (f *configFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "config", "",
		"take the tomograms, masks, wedge and seed from ddw's configuration `FILE`; flags win over it")
}

// read returns the pairs to work on: those that the arguments give, or else the file's.
func (f *configFlag) read(cmd *cobra.Command, job *jobFlags, halves []string) (pairs []recon.DDWPair, err error) {
	pairs, err = pairsIn(cmd, halves)
	if err != nil || f.path == "" {
		return pairs, err
	}
	f.file, err = recon.ReadDDWConfig(f.path)
	if err != nil {
		return nil, err
	}
	if job.options.Wedge == 0 && job.options.AnglesPath == "" {
		job.options.Wedge = f.file.Wedge
	}
	f.fillSettings(cmd, &job.settings)
	if len(pairs) > 0 {
		return pairs, nil
	}
	if len(f.file.Pairs) == 0 {
		return nil, fmt.Errorf("%s: it has no tomo0_files and tomo1_files; add them, or name the two halves on the command line", f.path)
	}
	if !cmd.Flags().Changed("mask") && f.file.Pairs[0].Mask != "" {
		for _, pair := range f.file.Pairs {
			job.maskPaths = append(job.maskPaths, pair.Mask)
		}
	}
	return f.file.Pairs, nil
}

func (f *configFlag) fillSettings(cmd *cobra.Command, settings *recon.Settings) {
	file := f.file
	paper := settings.Recipe == recon.RecipePaper
	fillUnlessGiven(cmd, "seed", &settings.Seed, file.Seed)
	if paper {
		fillUnlessGiven(cmd, "channels", &settings.Channels, file.Channels)
		fillUnlessGiven(cmd, "depth", &settings.Depth, file.Depth)
		fillUnlessGiven(cmd, "patch", &settings.Patch, file.Patch)
		fillUnlessGiven(cmd, "batch-size", &settings.Batch, file.Batch)
		fillUnlessGiven(cmd, "learning-rate", &settings.LearningRate, file.LearningRate)
	}
	sayUsing(cmd, f.path, "ddw's configuration")
	if ignored := file.Ignored(paper); len(ignored) > 0 {
		message := fmt.Sprintf("%s: these keys are ignored: %s", f.path, strings.Join(ignored, ", "))
		if len(ignored) > len(file.Ignored(true)) {
			message += "; the network's and the training's apply with --recipe paper"
		}
		warn(cmd, message)
	}
}

func fillUnlessGiven[T comparable](cmd *cobra.Command, flag string, setting *T, value T) {
	if !cmd.Flags().Changed(flag) {
		*setting = value
	}
}

// open loads the pairs that read returned, as jobs with their settings.
func (f *configFlag) open(cmd *cobra.Command, job *jobFlags, options recon.OpenOptions, pairs []recon.DDWPair) ([]recon.Job, error) {
	if err := job.settle(); err != nil {
		return nil, err
	}
	settings := job.settings
	reservation := job.reservation(recon.Job{Settings: settings})
	reservation.OnlyFits = len(pairs) > 1 || cmd.Name() == "fit"
	var jobs []recon.Job
	var evens []*mrcio.Volume
	for _, pair := range pairs {
		tomograms, err := openTomograms(cmd, pair.Even, pair.Odd, options, reservation)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, recon.Job{Tomograms: tomograms})
		evens = append(evens, tomograms.Even)
	}
	if f.file != nil && settings.Recipe == recon.RecipePaper && !cmd.Flags().Changed("preset") {
		fillUnlessGiven(cmd, "steps", &settings.Steps, f.file.Steps(evens...))
	}
	for i := range jobs {
		jobs[i].Settings = settings
	}
	return jobs, nil
}
