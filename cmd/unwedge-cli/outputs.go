package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
)

// outputFlags holds -o and --force, and a command's claims on the files that it writes.
type outputFlags struct {
	path   string
	force  bool
	claims map[string]claim // by output
}

type claim struct {
	found  safefile.ID // the file that had the name when it was claimed, if any
	unlock func()
}

// register adds -o and --force to a command, and makes the command release its claims when it ends.
func (f *outputFlags) register(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVarP(&f.path, "output", "o", "", usage)
	cmd.Flags().BoolVar(&f.force, "force", false, "replace outputs that exist")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f.claims = map[string]claim{}
		defer func() {
			for _, claim := range f.claims {
				claim.unlock()
			}
		}()
		return run(cmd, args)
	}
}

// claim keeps other runs from writing some files until the command ends.
func (f *outputFlags) claim(paths ...string) error {
	for _, path := range paths {
		if _, claimed := f.claims[path]; claimed {
			continue
		}
		unlock, err := safefile.Lock(path)
		if err != nil {
			return err
		}
		f.claims[path] = claim{safefile.IDOf(path), unlock}
	}
	return nil
}

// checkOutputs refuses, before any work, an output that can't or mustn't be written.
func checkOutputs(paths, inputs []string, force bool) error {
	seen := map[string]bool{}
	for _, path := range paths {
		if err := mrcio.CheckOutput(path, inputs...); err != nil {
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

// checkAll claims a command's outputs, and checks them.
func (f *outputFlags) checkAll(paths, inputs []string) error {
	return cmp.Or(f.claim(paths...), checkOutputs(paths, inputs, f.force))
}

// check is checkAll for a command whose only output is -o.
func (f *outputFlags) check(inputs []string) error { return f.checkAll([]string{f.path}, inputs) }

// makeFolder creates the folder that -o names, if it isn't there.
func (f *outputFlags) makeFolder() error {
	if err := os.MkdirAll(f.path, 0o777); err != nil {
		return fmt.Errorf("cannot make the output folder: %w; choose a place that lets you write", err)
	}
	return nil
}

func sayWrote(cmd *cobra.Command, path string, volume *mrcio.Volume) {
	say(cmd, "Wrote %s (%d x %d x %d)", path, volume.NX, volume.NY, volume.NZ)
}
