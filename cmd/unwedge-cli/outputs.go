package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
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
		target := resolve(path)
		if seen[target] {
			return fmt.Errorf("%s: two outputs have this name; give each its own", path)
		}
		seen[target] = true
	}
	return nil
}

// resolve returns the absolute name, without links, of a file that need not exist yet.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return path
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

// writeVolume saves a volume and says so. An output with no name wasn't asked for.
func writeVolume(cmd *cobra.Command, path string, volume *mrcio.Volume, label string) error {
	if path == "" {
		return nil
	}
	if err := mrcio.Write(path, volume, label); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s (%d x %d x %d)\n", path, volume.NX, volume.NY, volume.NZ)
	return nil
}

// writeModel is as writeVolume, for a model.
func writeModel(cmd *cobra.Command, path string, model *recon.Model) error {
	if path == "" {
		return nil
	}
	if err := model.Save(path); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s (a model, after %d steps)\n", path, model.Steps())
	return nil
}
