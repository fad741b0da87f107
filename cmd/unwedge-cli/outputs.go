package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/recordfile"
)

// outputFlags holds -o and --force.
type outputFlags struct {
	path  string
	force bool
}

func (f *outputFlags) register(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVarP(&f.path, "output", "o", "", usage)
	cmd.Flags().BoolVar(&f.force, "force", false, "replace outputs that exist")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
}

// checkOutputs refuses, before any work, an output that can't or mustn't be written.
func checkOutputs(paths, inputs []string, force bool) error {
	seen := map[string]bool{}
	for _, path := range paths {
		if err := safefile.Check(path, inputs...); err != nil {
			return err
		}
		if _, err := os.Lstat(path); err == nil && !force {
			return fmt.Errorf("%s: this file already exists; choose another name, or replace it with --force", path)
		}
		target := safefile.Resolve(path)
		if seen[target] {
			return fmt.Errorf("%s: two outputs have this name; give each its own", path)
		}
		seen[target] = true
	}
	return nil
}

// check is checkOutputs for a command whose only output is -o.
func (f *outputFlags) check(inputs []string) error {
	return checkOutputs([]string{f.path}, inputs, f.force)
}

// makeFolder creates the folder that -o names, if it isn't there.
func (f *outputFlags) makeFolder() error {
	if err := os.MkdirAll(f.path, 0o777); err != nil {
		return fmt.Errorf("cannot make the output folder: %w; choose a place that lets you write", err)
	}
	return nil
}

// writeVolume saves a volume that has no record, and says so.
func writeVolume(cmd *cobra.Command, path string, volume *mrcio.Volume, label string) error {
	if err := recordfile.SaveTomogram(path, volume, label, nil); err != nil {
		return err
	}
	sayWrote(cmd, path, volume)
	return nil
}

func sayWrote(cmd *cobra.Command, path string, volume *mrcio.Volume) {
	say(cmd.OutOrStdout(), "Wrote %s (%d x %d x %d)", path, volume.NX, volume.NY, volume.NZ)
}
