package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/setting"
)

// openSeries opens and prepares a tilt series. It reports the files that it used, its steps and its warnings on standard error.
// The sums of any movies are kept beside the output, if there is one.
func (c *choices) openSeries(cmd *cobra.Command, path, output string) (*recon.Series, error) {
	options := c.options
	if output != "" {
		options.SumsFolder = recon.SumsBeside(output)
	}
	raw, err := recon.Open(cmd.Context(), path, options)
	if err != nil {
		return nil, withFlagHint(err)
	}
	work := recon.Work{For: c.openFor, Threads: c.settings.Threads}
	display := newProgressDisplay(cmd)
	started := time.Now()
	work.OnProgress = func(fraction float64) {
		if elapsed := time.Since(started); elapsed > time.Second && fraction > 0 {
			display.progress(recon.Progress{
				Stage: "preparing the views", Fraction: fraction, Remaining: time.Duration(float64(elapsed) * (1 - fraction) / fraction),
			})
		}
	}
	series, err := recon.Prepare(cmd.Context(), raw, work)
	display.clear()
	if err != nil {
		return nil, withFlagHint(err)
	}
	describeInput(cmd, series.Sources, series.Steps, series.Warnings)
	return series, nil
}

func describeInput(cmd *cobra.Command, sources []recon.Source, steps, warnings []string) {
	for _, source := range sources {
		cmd.PrintErrln("Using", source)
	}
	for _, step := range steps {
		cmd.PrintErrln("Prepared:", step)
	}
	for _, warning := range warnings {
		warn(cmd, warning)
	}
}

func sayUsing(cmd *cobra.Command, path, what string) {
	cmd.PrintErrln("Using", recon.Source{Path: path, Taken: what})
}

// readVolume loads a volume, if its header shows that so many bytes a voxel fit in memory beside the jobs' inputs.
func readVolume(path string, bytesAVoxel int64, jobs ...recon.Job) (*mrcio.Volume, error) {
	if err := recon.CheckVolume(path, bytesAVoxel, jobs...); err != nil {
		return nil, err
	}
	return mrcio.Read(path)
}

// withFlagHint adds to a refusal of the input the name of the flag that resolves it.
func withFlagHint(err error) error {
	for cause, hint := range map[error]string{
		recon.ErrNoAngles:      "; name the file with --angles",
		recon.ErrRadians:       ", with --angle-unit radians or --angle-unit degrees",
		recon.ErrAngleRange:    " (--tilt-offset or --angle-unit degrees)",
		recon.ErrNoTiltAxis:    "; give it with --tilt-axis",
		recon.ErrNoGain:        " with --gain, or do without it with --insist",
		recon.ErrNoDose:        "; give each view's with --dose",
		recon.ErrAngleConflict: " (--angles)",
		recon.ErrPixelSize:     " with --pixel-size",
		recon.ErrNoVoltage:     " with --voltage",
		recon.ErrNoWedge:       ", with --wedge or --angles",
	} {
		if errors.Is(err, cause) {
			return fmt.Errorf("%w%s", err, hint)
		}
	}
	return err
}

// openTomograms loads a tomogram or its halves. It reports the files that it used and its warnings on standard error.
func openTomograms(cmd *cobra.Command, even, odd string, options recon.OpenOptions, use *recon.Reservation) (*recon.Tomograms, error) {
	tomograms, err := recon.OpenTomograms(cmd.Context(), even, odd, options, use)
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
		Name: "input-kind", Group: "Input", Value: setting.Choice(k, kindAuto, kindStack, kindTomogram), Default: string(kindAuto),
		Help: "what the input is",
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
