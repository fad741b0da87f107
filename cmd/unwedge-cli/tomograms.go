package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
)

func registerWedge(cmd *cobra.Command, options *recon.TomogramOptions) {
	cmd.Flags().Float64Var(&options.Wedge, "wedge", 0, "the full width in `DEGREES` of a tomogram's missing wedge: 60 for tilts of ±60°")
}

// openTomograms loads a tomogram or its halves, and tells standard error what it used and warns of.
func openTomograms(cmd *cobra.Command, even, odd string, options recon.TomogramOptions) (*recon.Tomograms, error) {
	tomograms, err := recon.OpenTomograms(even, odd, options)
	if err != nil {
		return nil, withFlagHint(err)
	}
	describeInput(cmd, tomograms.Sources, nil, tomograms.Warnings)
	return tomograms, cmd.Context().Err()
}

// eitherInputFlags serves a command that takes tilt series as well as tomograms.
type eitherInputFlags struct {
	series    inputFlags
	tomograms recon.TomogramOptions
	kind      inputKind
}

type inputKind string

const (
	kindAuto     inputKind = "auto"
	kindStack    inputKind = "stack"
	kindTomogram inputKind = "tomogram"
)

func (f *eitherInputFlags) register(cmd *cobra.Command) {
	registerWedge(cmd, &f.tomograms)
	choiceFlag(cmd, &f.kind, "input-kind", kindAuto, []inputKind{kindAuto, kindStack, kindTomogram}, "what the input is")
	f.series.register(cmd)
}

func (f *eitherInputFlags) isTomogram(path string) (bool, error) {
	switch hasWedge := f.tomograms.Wedge != 0; {
	case f.kind == kindAuto:
		return hasWedge || recon.IsTomogram(path), nil
	case f.kind == kindTomogram:
		return true, nil
	case f.kind != kindStack:
		return false, fmt.Errorf("there is no kind of input %q; choose auto, stack or tomogram", f.kind)
	case hasWedge:
		return false, fmt.Errorf("%s: a stack's wedge comes from its angles; leave out --wedge", path)
	}
	return false, nil
}

// tomogramOptions adds to the wedge what the flags for a series say of a tomogram too.
func (f *eitherInputFlags) tomogramOptions() recon.TomogramOptions {
	series := f.series.options
	return recon.TomogramOptions{
		Wedge: f.tomograms.Wedge, AnglesPath: series.AnglesPath, AngleUnit: series.AngleUnit, PixelSize: series.PixelSize,
		Insist: series.Insist, For: series.For,
	}
}
