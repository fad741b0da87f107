package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
)

// inputFlags holds the flags that say how to open and prepare a tilt series.
type inputFlags struct {
	options recon.OpenOptions
}

func (f *inputFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.options.AnglesPath, "angles", "", "`FILE` of tilt angles (default: found beside the stack)")
}

// open loads the series, and tells standard error what it used and what it warns of.
func (f *inputFlags) open(cmd *cobra.Command, path string) (*recon.Series, error) {
	options := f.options
	if ctx := cmd.Context(); ctx != nil {
		options.Interrupted = ctx.Err
	}
	series, err := recon.Open(path, options)
	if errors.Is(err, recon.ErrNoAngles) {
		return nil, fmt.Errorf("%w; name the file with --angles", err)
	}
	if err != nil {
		return nil, err
	}
	for _, source := range series.Sources {
		fmt.Fprintln(cmd.ErrOrStderr(), "Using", source)
	}
	for _, warning := range series.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
	return series, nil
}
