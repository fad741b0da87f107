package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/setting"
)

// openTomograms loads a tomogram or its halves, and tells standard error what it used and warns of.
func openTomograms(cmd *cobra.Command, even, odd string, options recon.OpenOptions, reservation *recon.Reservation) (*recon.Tomograms, error) {
	tomograms, err := recon.OpenTomograms(cmd.Context(), even, odd, options, reservation)
	if err != nil {
		return nil, withFlagHint(err)
	}
	describeInput(cmd, tomograms.Sources, nil, tomograms.Warnings)
	return tomograms, nil
}

// inputKind is --input-kind, for a command that takes tilt series as well as tomograms.
type inputKind string

const (
	kindAuto     inputKind = "auto"
	kindStack    inputKind = "stack"
	kindTomogram inputKind = "tomogram"
)

func (k *inputKind) register(cmd *cobra.Command) {
	addSettings(cmd, setting.Setting{
		Name: "input-kind", Group: "Input", Value: setting.Choice(k, kindAuto, kindStack, kindTomogram), Default: string(kindAuto), Help: "what the input is",
	})
}

func (k inputKind) isTomogram(path string, options recon.OpenOptions) (bool, error) {
	switch hasWedge := options.Wedge != 0; {
	case k == kindTomogram:
		return true, nil
	case k != kindStack:
		return hasWedge || locate.IsTomogram(path), nil
	case hasWedge:
		return false, fmt.Errorf("%s: a stack's wedge comes from its angles; leave out --wedge", path)
	}
	return false, nil
}
